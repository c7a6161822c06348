import numpy as np
import pytest

from polyarm.core.errors import InputError
from polyarm.tables.reader import read_table


def test_whole_floats_name_integer_arms():
    assert read_table({"arm": [1.0, 2.0]}).text("arm").to_list() == ["1", "2"]


def test_an_empty_cell_is_kept_only_when_asked(read):
    table = read("a,b\n,1\n2,1\n")
    assert table.text("a", missing=True).to_list() == [None, "2"]
    assert str(table.numbers("a", missing=True).tolist()) == "[nan, 2.0]"
    with pytest.raises(InputError, match="row 2: column 'a' is empty"):
        table.text("a")


def test_taken_rows_ignore_the_others_and_keep_their_place(read):
    table = read("x,y\n1,a\nwaiting,b\n2,c\noops,d\n")
    assert table.take(np.array([2, 0])).numbers("x").tolist() == [2, 1]
    with pytest.raises(InputError, match="row 5: column 'x' has 'oops'"):
        table.take(np.array([0, 2, 3])).take(np.array([0, 2])).numbers("x")


def test_a_list_is_text_as_json():
    cells = read_table({"arms": [["a", 'b"'], None]}).text("arms", missing=True)
    assert cells.to_list() == ['["a","b\\""]', None]
