from pathlib import Path
from xml.etree import ElementTree

import pytest
from matplotlib import rc_context

HEADER = "arm,views,clicks\n"


def test_shares_match_probabilities_with_a_tenth_spread_evenly(polyarm):
    first, second = polyarm("allocate", "data.csv", "--json", file=HEADER + "a,1,1\nb,1,0\n").rows
    assert list(first) == ["arm", "trials", "successes", "rate", "low", "high", "probability_best", "share"]
    assert first["probability_best"] == pytest.approx(5 / 6, abs=1e-4)
    assert (first["share"], second["share"]) == pytest.approx((0.8, 0.2), abs=1e-4)
    assert (first["rate"], first["low"], first["high"]) == pytest.approx((1, 0.025**0.5, 1))


def test_an_arm_with_no_trials_keeps_its_prior(polyarm):
    new = polyarm("allocate", "data.csv", "--json", file=HEADER + "a,98,9\nnew,0,0\n").rows[1]
    assert (new["rate"], new["low"], new["high"]) == pytest.approx((0.5, 0.025, 0.975))
    assert new["probability_best"] == pytest.approx(0.9, abs=1e-4)


def test_a_billion_trials_are_told_apart(polyarm):
    file = HEADER + "a,1000000000,10000000\nb,1000000000,10004450\n"
    # The difference is one standard error.
    best = polyarm("allocate", "data.csv", "--json", file=file).rows[1]["probability_best"]
    assert best == pytest.approx(0.8413, abs=0.002)


def test_summed_rows_are_reported(polyarm):
    done = polyarm("allocate", "data.csv", "--json", file=HEADER + "a,5,1\nb,5,1\na,5,2\n")
    assert (done.rows[0]["trials"], done.rows[0]["successes"]) == (10, 3)
    assert "summed: 3 rows gave 2 arms" in done.err


def test_names_are_shown_as_typed(polyarm):
    names = ["007", "7", "NA", "=1+1", "$5 or $10", "[bold]", "[/x]", "<b>", ":smile:", r"$\frac$"]
    with rc_context({"svg.fonttype": "none"}):
        done = polyarm("allocate", "data.csv", "--plot", "a.svg", file=HEADER + "".join(f"{n},9,1\n" for n in names))
    assert [line.split("  ")[0] for line in done.out.splitlines()[2:]] == names
    assert set(names) <= set(ElementTree.parse(Path("a.svg")).getroot().itertext())


def test_a_name_cannot_command_the_terminal(polyarm):
    out = polyarm("allocate", "data.csv", file=HEADER + "a\x1b[2J" + "a" * 200 + ",9,1\nb,9,1\n").out
    assert "a\\x1b[2J" in out


def test_a_narrow_terminal_cuts_no_number(polyarm, monkeypatch):
    monkeypatch.setenv("COLUMNS", "30")
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    out = polyarm("allocate", "data.csv", file=HEADER + "a long headline in many words,123456789,1234567\nb,9,1\n").out
    assert "123,456,789" in out
    assert "…" not in out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["data.csv"], "data.csv, row 3"),
        (["absent.csv"], "Cannot read 'absent.csv'"),
        (["data.csv", "--arm", "name"], "no column 'name'"),
        (["data.csv", "--explore", "nan"], "not from 0 to 1"),
        (["data.csv", "--plot", "a.txt"], "must end in one of .png"),
        (["data.csv", "--plot", "absent/a.png"], "no folder 'absent'"),
    ],
)
def test_bad_input_gets_a_message_and_no_result(polyarm, arguments, message):
    done = polyarm("allocate", *arguments, file=HEADER + "a,5,1\nb,5,6\n")
    assert done.code
    assert not done.out
    assert message in done.err


def test_names_that_differ_only_in_case_are_kept_apart_and_reported(polyarm):
    done = polyarm("allocate", "data.csv", "--json", file=HEADER + "Red,5,1\nred,5,1\n")
    assert len(done.rows) == 2
    assert "'Red' and 'red' are taken as two arms" in done.err
