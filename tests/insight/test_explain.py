import datetime
import io

import numpy as np
import pandas as pd
import polars as pl
import pytest

import polyarm as pa

LINEAR = pa.Greedy(pa.Linear(ridge=1e-6))
ROWS = 600


def taught(contexts, policy=LINEAR, **rewards):
    """A bandit that has seen each arm's exact reward in every context."""
    bandit = pa.Bandit(list(rewards), policy, seed=0)
    for arm, reward in rewards.items():
        bandit.update_many([arm] * len(contexts), np.zeros(len(contexts)) + np.asarray(reward), contexts)
    return bandit


def found(explanation, arm):
    rows = explanation.importances().filter(arm=arm).rows()
    return {feature: (importance, effect) for _, feature, importance, effect in rows}


def conditions(explanation):
    return dict(explanation.wins()["arm", "condition"].rows())


@pytest.fixture(scope="module")
def visits():
    random = np.random.default_rng(0)
    return pl.DataFrame(
        {
            "device": random.choice(["phone", "laptop", "tablet"], ROWS),
            "age": random.integers(18, 70, ROWS),
            "member": random.random(ROWS) < 0.3,
            "noise": random.normal(size=ROWS),
        }
    )


@pytest.fixture(scope="module")
def bandit(visits):
    return taught(visits, plain=41.5, video=visits["age"] - 100 * (visits["device"] != "phone").cast(int), dud=-200)


def test_the_importance_of_a_linear_feature_is_its_weight_times_its_spread():
    x = np.array([[0.0, 10], [1, 30], [2, 20], [5, 70], [3, 0]])
    explanation = pa.explain(taught(x, a=2 * x[:, 0] - 0.5 * x[:, 1], b=1), x)
    spreads = x.std(axis=0, ddof=1)
    assert list(found(explanation, "a").items()) == [
        ("x1", (pytest.approx(0.5 * spreads[1], rel=1e-3), "falls")),
        ("x0", (pytest.approx(2 * spreads[0], rel=1e-3), "rises")),
    ]
    assert {effect for _, effect in found(explanation, "b").values()} == {"negligible"}


def test_shares_gains_and_conditions_are_those_of_the_true_rewards(bandit, visits):
    wins = pa.explain(bandit, visits).wins()
    winners = visits.filter(pl.col("age") > 41, device="phone")
    share, gain = pytest.approx(len(winners) / ROWS), pytest.approx(winners["age"].mean() - 41.5, rel=1e-3)
    assert wins["arm"].to_list() == ["plain", "video", "dud"]
    assert wins.row(1)[1:3] == (share, gain)
    assert set(wins["condition"][1].split(" and ")) == {"device = phone", "age > 41"}
    assert set(wins["condition"][0].split(" or ")) == {"device ≠ phone", "age ≤ 41"}
    assert wins["precision", "coverage"].rows() == [(1, 1), (1, 1), (None, None)]
    assert wins.row(2)[1:4] == (0, None, None)


def test_a_category_is_one_feature_and_its_best_level_is_named(bandit, visits):
    explanation = pa.explain(bandit, visits)
    effects = found(explanation, "video")
    assert list(effects)[:2] == ["device", "age"]
    assert effects["device"][0] == pytest.approx(100 * (visits["device"] == "phone").std(), rel=0.1)
    assert effects["device"][1].startswith("highest for phone")
    assert effects["noise"][1] == effects["member"][1] == "negligible"
    assert explanation.features().filter(pl.col("switches") > 0)["feature"].to_list() == ["device", "age"]


def test_a_feature_that_moves_every_arm_alike_switches_no_winner(visits):
    explanation = pa.explain(taught(visits, a=visits["age"] + visits["member"], b=visits["age"] + 0.5), visits)
    assert next(iter(found(explanation, "a"))) == "age"
    assert dict(explanation.features().rows())["age"] == 0
    assert conditions(explanation) == {"a": "member = true", "b": "member = false"}


@pytest.mark.parametrize("form", ["pandas", "dicts", "generator", "columns", "arrow", "csv", "tuples", "wider"])
def test_every_form_of_contexts_gives_the_same_answer(bandit, visits, form, tmp_path):
    visits.write_csv(tmp_path / "visits.csv")
    contexts = {
        "pandas": visits.to_pandas(),
        "dicts": visits.to_dicts(),
        "generator": visits.iter_rows(named=True),
        "columns": visits.to_dict(as_series=False),
        "arrow": visits.to_arrow(),
        "csv": tmp_path / "visits.csv",
        "tuples": list(visits.to_pandas().itertuples(index=False)),
        "wider": visits.select(pl.all().name.to_uppercase(), click=pl.col("age") > 41),
    }[form]
    assert repr(pa.explain(bandit, contexts)) == repr(pa.explain(bandit, visits))


def test_sequences_may_hold_text_and_missing_values():
    rows = [["red", 1.0], ["blue", 2.0], ["red", None], ["blue", None], ["red", 2.0], ["blue", 1.0]]
    explanation = pa.explain(taught(rows, a=[row[1] is None for row in rows], b=0.5), rows)
    assert conditions(explanation) == {"a": "x1 is missing", "b": "x1 is given"}
    assert found(explanation, "a")["x1"][1] == "higher when missing"


def test_a_category_that_is_given_is_said_to_be():
    rows = [{"member": True}, {"member": False}, {"member": None}]
    assert conditions(pa.explain(taught(rows, a=[1, 1, 0], b=0.5), rows))["a"] == "member is given"


def test_digits_in_a_file_are_categories_if_the_bandit_learned_them_so(tmp_path):
    (tmp_path / "shops.csv").write_text("shop,size\n7,1\n12,1\n")
    bandit = taught([{"shop": "7"}, {"shop": "12"}], a=[1, 0], b=0.5)
    assert conditions(pa.explain(bandit, tmp_path / "shops.csv")) == {"a": "shop = 7", "b": "shop = 12"}


@pytest.mark.parametrize("as_dicts", [False, True])
def test_a_date_is_one_feature_described_by_the_part_that_matters(as_dicts):
    hours = np.random.default_rng(0).integers(0, 24 * 98, ROWS)
    hours[0] = 12
    table = pl.DataFrame({"at": [datetime.datetime(2024, 1, 1) + datetime.timedelta(hours=int(h)) for h in hours]})
    contexts = table.to_dicts() if as_dicts else table
    weekend = pa.explain(taught(contexts, a=table["at"].dt.weekday() > 5, b=0.5), contexts)
    assert conditions(weekend)["a"] == "weekday(at) in (Sat, Sun)"
    assert found(weekend, "a")["at"][1].startswith("weekday: highest for S")
    evening = pa.explain(taught(contexts, a=np.cos((hours - 14.5) * np.pi / 12), b=0.7), contexts)
    assert set(conditions(evening)["a"].split(" and ")) == {"hour(at) > 11", "hour(at) ≤ 17"}
    assert found(evening, "a")["at"][1] in {f"hour: peaks near {hour}" for hour in range(12, 18)}
    later = pa.explain(taught(contexts, a=hours >= 24 * 31, b=0.5), contexts)
    assert (conditions(later)["a"], found(later, "a")["at"][1]) == ("at > 2024-01-31", "rises")


@pytest.mark.parametrize("as_dicts", [False, True])
def test_a_time_of_day_is_spelled_as_on_a_clock(as_dicts):
    table = pl.DataFrame({"at": [datetime.time(hour, 30) for hour in range(24)]})
    contexts = table.to_dicts() if as_dicts else table
    assert conditions(pa.explain(taught(contexts, a=np.arange(24) >= 9, b=0.5), contexts))["a"] == "at > 08:30"


def test_a_long_tail_does_not_hide_a_direction():
    prices = np.random.default_rng(0).lognormal(0, 3, (ROWS, 1))
    assert found(pa.explain(taught(prices, a=-prices[:, 0], b=-1), prices), "a")["x0"][1] == "falls"


def test_wins_that_nothing_short_describes_get_no_condition():
    users = [{"user": f"u{number}"} for number in range(300)]
    explanation = pa.explain(taught(users, pa.PerContext(pa.Greedy()), odd=np.arange(300) % 2, even=0.5), users)
    assert explanation.wins()["share", "condition"].rows() == [(0.5, None), (0.5, None)]


def test_a_pure_interaction_is_important_and_has_no_direction():
    pairs = [{"left": left, "right": right} for left in "ab" for right in "ab"] * 10
    same = [pair["left"] == pair["right"] for pair in pairs]
    explanation = pa.explain(taught(pairs, pa.PerContext(pa.Greedy()), same=same, other=0.5), pairs)
    assert found(explanation, "same")["left"] == (pytest.approx(0.5, abs=0.01), "depends on other features")
    assert explanation.wins()["precision", "coverage"].rows() == [(1, 1), (1, 1)]
    assert " or " in conditions(explanation)["same"]


@pytest.mark.parametrize("form", [list, np.array, pl.Series, pd.Series])
def test_per_context_takes_plain_values(form):
    bandit = taught(["winter", "summer"], pa.PerContext(pa.Greedy()), tea=[1, 0], ice=[0, 1])
    assert conditions(pa.explain(bandit, form(["winter", "summer"])))["tea"] == "context = winter"


def test_per_context_is_not_asked_about_contexts_that_were_not_given():
    contexts = [("a", 1), ("a", 2), ("b", 3)]
    explanation = pa.explain(taught(contexts, pa.PerContext(pa.Greedy()), one=5, two=4), contexts)
    assert found(explanation, "one") == {"x1": (0, "negligible"), "x0": (None, "unknown")}
    assert conditions(explanation)["one"] == "everywhere"


def test_ties_are_split_and_an_untried_arm_never_wins():
    bandit = taught(["x", "y"], pa.PerContext(pa.UCB()), a=1, b=1)
    bandit.add_arm("new")
    assert pa.explain(bandit, ["x", "y"]).wins()["share", "gain"].rows() == [(0.5, 0), (0.5, 0), (0, None)]


def test_a_feature_that_does_not_vary_has_no_measured_importance(bandit):
    effects = found(pa.explain(bandit, [{"device": "phone", "age": 20}, {"device": "phone", "age": 60}]), "video")
    assert (effects["device"], effects["noise"]) == ((None, "the same in every context"), (None, "never given"))


def test_a_big_table_is_sampled_by_the_seed_and_the_bandit_is_unchanged(bandit, visits):
    before = bandit.to_bytes()
    first, again, other = (pa.explain(bandit, visits.sort("age"), rows=200, seed=seed) for seed in (1, 1, 2))
    assert (first.rows, first.total) == (200, ROWS)
    assert first.importances().equals(again.importances())
    assert not first.importances().equals(other.importances())
    assert first.wins()["share"][1] == pytest.approx(0.18, abs=0.08)
    assert bandit.to_bytes() == before


def test_the_default_policys_curve_is_seen():
    x = np.random.default_rng(0).uniform(-2, 2, (ROWS, 2))
    bandit = pa.Bandit(2, seed=0)
    arms = np.arange(ROWS) % 2
    bandit.update_many(arms, np.where(arms, 1 - x[:, 0] ** 2, 0), x)
    explanation = pa.explain(bandit, x)
    assert found(explanation, 1)["x0"][1].startswith("peaks near")
    terms = sorted(term.split() for term in conditions(explanation)[1].split(" and "))
    assert [(name, sign, round(float(cut))) for name, sign, cut in terms] == [("x0", ">", -1), ("x0", "≤", 1)]


def test_users_text_stays_text():
    name, level, arm = r"$\x$", "<i>, $\\y$", r"<b>$\z$"
    table = pl.DataFrame({name: [level, "b"]})
    explanation = pa.explain(taught(table, **{arm: [1, 0], "other": 0.5}), table)
    assert conditions(explanation)[arm] == f"{name} = {level!r}"
    page = explanation._repr_html_()
    assert "&lt;b&gt;" in page
    assert "<b>" not in page
    assert "<i>" not in page
    figure = explanation.plot()
    figure.savefig(io.BytesIO())
    assert figure.axes[0].get_title("left").startswith(arm)


def test_what_cannot_be_explained_is_refused_with_the_cause(bandit, visits):
    keyed = taught(["winter", "summer"], pa.PerContext(pa.Greedy()), tea=[1, 0])
    worded = visits.with_columns(age=pl.when(pl.int_range(ROWS) == 77).then(pl.lit("old")))
    for given, contexts, message in [
        (pa.Auto(), visits, "Expected a Bandit"),
        (pa.Bandit(2), visits, "has not learned from a context"),
        (bandit, visits.drop("age"), "no column 'age'"),
        (bandit, visits.head(1), "two contexts or more"),
        (bandit, [], "two contexts or more"),
        (bandit, 5, "Expected a table"),
        (bandit, np.zeros((5, 4)), "row 0: Expected named features"),
        (bandit, [{"age": 1}, {"age": float("inf")}], "row 1: Feature 'age' is inf"),
        (bandit, worded, "row 77: Feature 'age'"),
        (bandit, [{"Age": 1}, {"Age": 2}], "none of the features"),
        (taught(np.eye(2), a=1), visits, "learned from sequences of 2"),
        (keyed, {"season": ["winter", "summer"]}, "in the form that it learned from"),
    ]:
        with pytest.raises(pa.InputError, match=message):
            pa.explain(given, contexts)
