import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from polyarm.core.errors import InputError
from polyarm.tables.cells.column import Column
from polyarm.tables.cells.kinds import infer_kind
from polyarm.tables.cells.numbers import Notation


def test_features_take_the_kind_that_their_cells_show(read):
    table = read("n,flag,zip,land,rooms,*\n1.5,TRUE,01234,NA,1,1\nNA,false,99999,DE,4+,2\n3,,,,2,3\n")
    assert table.features(table.columns).to_dict(as_series=False) == {
        "n": [1.5, None, 3],
        "flag": [True, False, None],
        "zip": ["01234", "99999", None],
        "land": ["NA", "DE", None],
        "rooms": ["1", "4+", "2"],
        "*": [1, 2, 3],
    }


@pytest.mark.parametrize("slip", ["about 3", "#DIV/0!", "NaN"])
def test_a_slip_does_not_turn_numbers_into_categories(read, slip):
    with pytest.raises(InputError, match="row 22"):
        read("x,y\n" + "".join(f"{n},a\n" for n in range(20)) + f"{slip},a\n").features(["x"])


def test_true_and_yes_count_as_one(read):
    assert read("click,n\nTrue,1\nno,1\nYES,1\n").numbers("click").tolist() == [1, 0, 1]


def test_two_ways_to_store_an_accent_or_a_space_are_one_value(read):
    assert read("a,b\nx y,1\nx\xa0y,1\n").text("a").n_unique() == 1
    assert read("a,b\ncaf\u00e9,1\ncafe\u0301,1\n").text("a").n_unique() == 1


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["0", "7", "007", "-01", "+1", "1.", ".5", "1.234", "1e3", "nan", "inf", None])))
def test_numbers_with_a_space_to_trim_are_read_as_bare_ones_are(cells):
    def outcome(padding, notation):
        column = Column("x", str, pl.Series([cell and cell + padding for cell in cells], dtype=pl.String))
        try:
            return str(infer_kind(column, notation).to_list())
        except InputError as error:
            return str(error)

    for notation in Notation(), Notation("."), Notation(","), Notation(None, True):
        assert outcome("", notation) == outcome(" ", notation)
