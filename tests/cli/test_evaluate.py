from pathlib import Path

import pytest

import polyarm as pa

NAMES = ["--arm", "variant", "--reward", "click", "--propensity", "p", "--seed", "0"]
WORKED = "arm,reward,propensity\nA,1,0.5\nB,0,0.5\nA,0,0.25\nB,1,0.75\n"
ALWAYS = ["--policy", "Always('A')", "--estimator", "ips", "--json"]


def test_the_command_gives_what_python_gives(polyarm, examples):
    policies = ["Always('plain')", "Greedy(Linear())"]
    given = [word for policy in policies for word in ("--policy", policy)]
    done = polyarm("evaluate", examples / "log.csv", *NAMES, "--context", "device, age", *given, "--json")
    names = {"arm": "variant", "reward": "click", "propensity": "p", "context": ["device", "age"]}
    assert done.rows == pa.evaluate(examples / "log.csv", policies, seed=0, **names).summary().to_dicts()


def test_with_no_policy_it_ranks_the_arms_and_learners_and_writes_what_is_asked(polyarm, examples):
    outputs = ["--plot", "lift.svg", "--report", "report.html", "--save", "best.polyarm"]
    done = polyarm("evaluate", examples / "log.csv", *NAMES, "--context", "device", "--context", "age", *outputs)
    names = [line.split()[0] for line in done.out.splitlines()[2:]]
    assert (done.code, names[0], names[-1]) == (0, "logged", "Always('plain')")
    assert set(names[1:3]) == {"Auto()", "Greedy(model=Linear())"}
    assert "more rows would show" in done.err
    assert "<svg" in Path("lift.svg").read_text()
    assert "Which policy" in Path("report.html").read_text(encoding="utf-8")
    assert pa.Bandit.load("best.polyarm").greedy().choose({"device": "phone", "age": 30}) == "video"


@pytest.mark.parametrize(
    ("text", "value"), [("propensity", 0.5), ("0.25", 1), ("2.5E-1", 1), ("1/3", 0.75), ("estimate", 0.5)]
)
def test_the_propensity_is_a_column_a_number_or_an_estimate(polyarm, text, value):
    assert polyarm("evaluate", "data.csv", "--propensity", text, *ALWAYS, file=WORKED).rows[1]["value"] == value


def test_saved_bandits_and_tables_are_candidates(polyarm):
    pa.Bandit(["A", "B"], pa.Always("A")).save("a.polyarm")
    Path("plan.csv").write_text("A,B\n" + "1,0\n" * 4)
    done = polyarm("evaluate", "data.csv", "--bandit", "a.polyarm", "--probabilities", "plan.csv", *ALWAYS, file=WORKED)
    assert [(row["policy"], row["value"]) for row in done.rows[2:]] == [("a.polyarm", 0.5), ("plan.csv", 0.5)]


def test_the_arms_features_come_from_a_file(polyarm):
    Path("items.csv").write_text("arm,price\nA,3\n")
    done = polyarm("evaluate", "data.csv", "--arm-features", "items.csv", *ALWAYS, file=WORKED)
    assert done.rows[1]["value"] == 0.5
    assert "The arms' features leave out 'B'." in done.err


def test_a_log_of_vowpal_wabbits_needs_no_names(polyarm):
    log = "shared | s\n0:-1:0.5 'A | x\n'B | y\n\nshared | t\n0:0:0.5 'B | y\n'A | x\n"
    assert polyarm("evaluate", "data.csv", *ALWAYS, file=log).rows[1]["value"] == 1
    done = polyarm("evaluate", "data.csv", file=log + "\n0:1:7 | x\n")
    assert done.code == 1
    assert "data.csv, line 9: the probability is 7" in done.err


def test_awkward_arms_are_shown_as_typed(polyarm):
    arms = ["007", "7", "NA", "=1+1", "$5 or $10", "[bold]", "<b>"]
    log = "arm,reward\n" + "".join(f"{arm},1\n{arm},0\n" for arm in arms)
    done = polyarm("evaluate", "data.csv", "--propensity", "1/7", "--plot", "lift.png", file=log)
    assert all(f"Always('{arm}')" in done.out for arm in arms)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--save", "best.polyarm"], "best.polyarm was not written"),
        (["--report", "data.csv"], "would be overwritten"),
        (["--report", "nowhere/report.html"], "no folder"),
        (["--propensity", "1.5"], "above 0 and at most 1"),
        (["--reward", "click"], "no column 'click'"),
        (["--policy", "Best"], "Best"),
        (["--bandit", "data.csv"], "data.csv"),
    ],
)
def test_a_refusal_is_a_message_and_writes_nothing(polyarm, arguments, message):
    done = polyarm("evaluate", "data.csv", *arguments, file=WORKED)
    assert done.code == 1
    assert message in done.err.splitlines()[-1]
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("data.csv", WORKED)]
