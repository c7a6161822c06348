import pytest

from polyarm.core.errors import InputError
from polyarm.tables.counts import read_counts


@pytest.fixture
def read(tmp_path):
    def read(content, **columns):
        (tmp_path / "counts.csv").write_text(content, encoding="utf-8")
        counts = read_counts(tmp_path / "counts.csv", **columns)
        return counts.arms, counts.trials.tolist(), counts.successes.tolist(), counts.rows

    return read


def test_rows_of_one_arm_are_summed(read):
    content = "day,Variant,Visitors,Conversions \n1,007,10,1\n1,7,20,2\n2,007,30,3\n"
    assert read(content) == (("007", "7"), [40, 20], [4, 2], 3)


def test_an_arm_with_no_trials_is_kept(read):
    assert read("colour,views,clicks\na,10,1\nb,0,0\n") == (("a", "b"), [10, 0], [1, 0], 2)


@pytest.mark.parametrize("separator", ";\t")
@pytest.mark.parametrize("count", ["1,234", "1.234", "1 234", "1234.0"])
def test_a_count_is_whole_whatever_its_thousands_separator(read, count, separator):
    assert read(f"arm;views;clicks\na;{count};1\nb;5;2\n".replace(";", separator))[1] == [1234, 5]


def test_columns_can_be_named(read):
    assert read("x,y,z\n1,2,a\n", arm="z", trials="Y", successes="x") == (("a",), [2], [1], 1)


def test_a_row_of_totals_is_not_an_arm(read):
    assert read("arm,views,clicks\na,10,1\nb,20,2\nTotal,30,3\n")[0] == ("a", "b")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("arm,views,clicks\na,10,1\nb,5,6\n", "row 3: .* no more successes than trials"),
        ("arm,views,clicks\na,10,-1\n", "row 2: .* no negative count"),
        ("arm,views,clicks\na,10.5,1\n", "row 2: .* whole number"),
        ("arm,views,clicks\n,10,1\nb,10,1\n", "row 2: column 'arm' is empty"),
        ("arm,views,clicks,orders\na,10,2,1\n", "'clicks', 'orders'. Name it with --successes"),
        ("day,views,clicks\n2024-01-01,10,2\n", "Name it with --arm"),
        ("arm,views,clicks\nTotal,30,3\na,10,1\nb,20,2\n", "row 2: 'Total' looks like a total"),
    ],
)
def test_impossible_or_unclear_counts_are_refused(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)
