from pathlib import Path

import pytest

import polyarm as pa


def test_the_command_gives_what_the_library_does(polyarm):
    done = polyarm(
        "simulate", "--env", "GaussianArms(10)", "--policy", "UCB(c=2)", "--policy", "EpsilonGreedy",
        "--steps", 50, "--runs", 20, "--delay", 5, "--seed", 3, "--json", "--plot", "curves.png",
    )  # fmt: skip
    result = pa.simulate([pa.UCB(c=2), pa.EpsilonGreedy()], pa.GaussianArms(10), 50, 20, seed=3, delay=5)
    assert done.rows == result.summary().to_dicts()
    assert Path("curves.png").read_bytes().startswith(b"\x89PNG")


def test_counts_show_the_gain_over_an_even_split(polyarm):
    file = "arm,views,clicks\ngood,2500,1500\nbad,5000,1000\ngood,2500,1500\n"
    done = polyarm("simulate", "--counts", "data.csv", "--policy", "Always('good')", "--seed", 0, "--json", file=file)
    even, always = done.rows
    assert (even["policy"], even["gain"]) == ("Uniform()", 0)
    # Half of 10,000 trials move from a rate of 20% to one of 60%.
    assert always["gain"] == pytest.approx(2000, rel=0.01)
    assert 1800 < always["gain_low"] < 2000 < always["gain_high"] < 2200
    assert "10,000 steps" in done.err
    assert "summed" in done.err


def test_identical_arms_promise_no_gain(polyarm):
    # These clicks were drawn at one rate, 2%.
    file = "arm,views,clicks\n" + "".join(f"a{clicks},2000,{clicks}\n" for clicks in (33, 48, 39, 44, 36))
    rows = polyarm("simulate", "--counts", "data.csv", "--runs", 200, "--seed", 0, "--json", file=file).rows
    assert len(rows) == 5
    assert all(row["gain_low"] <= 0 <= row["gain_high"] for row in rows)


def test_the_example_counts_print_as_a_table(polyarm, examples):
    lines = polyarm("simulate", "--counts", examples / "headlines.csv", "--runs", 20, "--seed", 0).out.splitlines()
    assert lines[0].split()[:4] == ["policy", "gain", "gain_low", "gain_high"]
    assert lines[-1].startswith("Auto()")


def test_a_labelled_table_is_learned(polyarm, examples):
    table = examples / "flowers.csv"
    blind, *_, auto = polyarm("simulate", "--table", table, "--label", "kind", "--runs", 5, "--seed", 0, "--json").rows
    assert blind["reward"] < 0.45
    assert auto["reward"] > 0.8


@pytest.mark.parametrize(("smooth", "regret"), [([], 1 + 1 + 3 + 3), (["--swing-smooth"], 1 + 2 + 3 + 2)])
def test_a_swing_multiplies_the_means(polyarm, smooth, regret):
    arguments = ["--env", "GaussianArms([1, 2], sd=0)", "--policy", "Always(0)", "--swing", "1,3", "--swing-every", 2]
    assert polyarm("simulate", *arguments, *smooth, "--steps", 4, "--json").rows[0]["regret"] == regret
    shown = polyarm("simulate", *arguments, *smooth, "--steps", 2).out.split()
    assert (shown[6], shown[-1], shown[-3]) == ("wrong_pick", "100.0%", "3" if smooth else "2")


def test_counts_that_swing_still_show_their_gain(polyarm):
    arguments = ["--counts", "data.csv", "--policy", "Always('good')", "--swing", "0.5", "--swing-every", 1, "--json"]
    rows = polyarm("simulate", *arguments, "--seed", 0, file="arm,views,clicks\ngood,5000,3000\nbad,5000,1000\n").rows
    assert rows[1]["gain"] == pytest.approx(1000, rel=0.01)


def test_ratings_are_replayed_and_each_columns_use_is_told(polyarm):
    file = "Who,film,stars,age,kind,at\n1,a,5,30,x,1\n1,b,3,30,y,2\n2,a,5,41,x,3\n2,b,4,41,y,4\n"
    arguments = ["--ratings", "data.csv", "--user", "who", "--item", "film", "--reward", "stars", "--json", "--runs", 2]
    done = polyarm("simulate", *arguments, "--liked", 5, "--policy", "Always('b')", file=file)
    assert (done.rows[0]["reward"], done.rows[0]["regret"]) == (0, 4)
    assert "Users' features: 'age'.\nItems' features: 'kind'.\nLeft out, unless listed in --features: 'at'." in done.err
    done = polyarm("simulate", *arguments, "--features", "at,kind", "--offered", 1)
    assert [(row["policy"], row["regret"]) for row in done.rows] == [("Uniform()", 0), ("Thompson()", 0), ("Auto()", 0)]
    assert "together: 'at'" in done.err
    text = "Ratings('data.csv', 'who', 'film', 'stars', features=[])"
    assert polyarm("simulate", "--env", text, "--policy", "Always('a')", "--json").rows[0]["reward"] == 5


def test_one_run_has_no_interval(polyarm):
    arguments = ["simulate", "--env", "GaussianArms(10)", "--policy", "UCB(c=2)", "--runs", 1]
    assert polyarm(*arguments, "--json").rows[0]["regret_low"] is None
    assert polyarm(*arguments).code == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "exactly one of"),
        (["--env", "GaussianArms(2)", "--counts", "a.csv"], "exactly one of"),
        (["--env", "GaussianArms(2)", "--label", "a"], "--label names"),
        (["--env", "GaussianArms(2)", "--arm", "a"], "columns of --counts"),
        (["--env", "GaussianArms(2)", "--offered", 5], "--offered describes --ratings"),
        (["--env", "Gaussian(2)"], "Did you mean GaussianArms"),
        (["--env", "GaussianArms(2)", "--policy", "EpsilonGreedy(1.5)"], "epsilon"),
        (["--env", "GaussianArms(2)", "--policy", "__import__('os')"], "Unknown name"),
        (["--env", "GaussianArms(2)", "--steps", 0], "steps"),
        (["--env", "GaussianArms(2)", "--runs", -1], "runs"),
        (["--env", "GaussianArms(2)", "--seed", -1], "seed"),
        (["--env", "GaussianArms(2)", "--swing", "1,2"], "needs --swing-every"),
        (["--env", "GaussianArms(2)", "--swing-smooth"], "describe --swing"),
        (["--env", "GaussianArms(2)", "--swing", "1,x", "--swing-every", 1], "numbers above 0"),
        (["--env", "GaussianArms(2)", "--swing", "1,0", "--swing-every", 1], "numbers above 0"),
        (["--env", "GaussianArms(2)", "--swing", "1", "--swing-every", 0], "--swing-every is 0"),
    ],
)
def test_bad_arguments_get_a_message_and_no_result(polyarm, arguments, message):
    done = polyarm("simulate", *arguments)
    assert (done.code, done.out) == (1, "")
    assert message in done.err


def test_a_scheduler_gives_the_same_result(polyarm, local_cluster):
    arguments = ["simulate", "--env", "GaussianArms(10)", "--policy", "UCB(c=2)", "--runs", 9, "--seed", 1, "--json"]
    with local_cluster(n_workers=1, processes=False, protocol="tcp") as cluster:
        assert polyarm(*arguments, "--scheduler", cluster.scheduler_address).rows == polyarm(*arguments).rows


def test_unknown_regret_is_left_out_with_a_note(polyarm):
    arguments = ["simulate", "--env", "GymnasiumArms('CartPole-v1')", "--policy", "Uniform", "--steps", 5, "--runs", 2]
    shown = polyarm(*arguments)
    assert shown.out.split()[:4] == ["policy", "reward", "reward_low", "reward_high"]
    assert shown.out.split()[-4:] == ["Uniform()", "1", "1", "1"]
    assert "does not tell its expected rewards" in shown.err
    assert polyarm(*arguments, "--json").rows[0]["regret"] is None


def test_a_split_is_read_from_its_text(polyarm):
    file, split = "arm,views,clicks\nold,5000,1000\nnew,5000,3000\n", 'Split({"old": 90, "new": 10})'
    done = polyarm("simulate", "--counts", "data.csv", "--policy", split, "--seed", 0, "--json", file=file)
    # Against an even split, 4,000 of 10,000 trials move from a rate of 60% to one of 20%.
    assert done.rows[1]["gain"] == pytest.approx(-1600, rel=0.02)
