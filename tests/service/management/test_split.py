"""A live experiment with fixed shares."""

import pytest

import polyarm as pa

SPLIT = pa.Split({"old": 0.9, "new": 0.1})


def shares(experiment):
    return {each.arm: round(each.propensity, 9) for each in experiment.decide_many(300)}


def test_traffic_keeps_to_the_shares_as_arms_change(store):
    experiment = store.create("e", ["old", "new"], SPLIT)
    experiment.add_arm("next")
    assert shares(experiment) == {"old": 0.9, "new": 0.1}
    with pytest.raises(pa.InputError, match="names the arm 'nxet'"):
        experiment.set_policy("Split({'old': 1, 'nxet': 1})")
    experiment.set_policy("Split({'old': 2, 'new': 1, 'next': 1})")
    assert shares(experiment) == {"old": 0.5, "new": 0.25, "next": 0.25}
    experiment.retire_arm("old")
    assert shares(experiment) == {"new": 0.5, "next": 0.5}


def test_only_an_explore_that_was_asked_for_moves_the_shares(embedded):
    assert shares(embedded.create("asked", ["old", "new"], SPLIT, explore=0.1)) == {"old": 0.86, "new": 0.14}
    assert shares(embedded.create("saved", bandit=pa.Bandit(["old", "new"], SPLIT))) == {"old": 0.9, "new": 0.1}
    assert embedded.create("other", ["old", "new"], pa.Uniform()).report().explore == 0.1


def test_the_arm_with_the_small_share_can_win(embedded, feed):
    experiment = embedded.create("e", ["old", "new"], SPLIT)
    feed(experiment, {"old": 0.1, "new": 0.5}, rounds=20)
    report = experiment.report()
    assert (report.winner, report.alarms) == ("new", [])
    assert [arm.value for arm in report.arms] == pytest.approx([0.1, 0.5], abs=0.1)


def test_over_plain_http(http):
    settings = {"name": "s", "arms": ["old", "new"], "policy": 'Split({"old": 100, "new": -1})'}
    refused = http.post("/v1/experiments", json=settings)
    assert (refused.status_code, "share of 'new' is -1" in refused.text) == (422, True)
    http.post("/v1/experiments", json=settings | {"policy": 'Split({"old": 100, "new": 0})'}).raise_for_status()
    decision = http.post("/v1/experiments/s/decisions").json()
    assert (decision["arm"], decision["propensity"]) == ("old", 1)
