import warnings

import pytest

import polyarm as pa

pytestmark = pytest.mark.filterwarnings("error:This bandit has made")


@pytest.fixture
def bandit():
    return pa.Bandit(["a", "b"], pa.Uniform(), seed=0)


def play(bandit, steps, reward, context=None):
    """`reward` gives each step's, or None to leave it unreported."""
    for step in range(steps):
        arm = bandit.choose(context)
        if reward(step) is not None:
            bandit.update(arm, reward(step), context)


def one_in_ten(step):
    return None if step % 10 else 1


def test_successes_alone_get_one_warning_at_the_callers_line(bandit):
    with pytest.warns(UserWarning, match="report the failures too") as caught:
        play(bandit, 10_000, one_in_ten)
    assert [each.filename for each in caught] == [__file__]
    assert "2,001 choices, and all 201 of its rewards are 1," in str(caught[0].message)
    assert bandit.summary()["count"].sum() == 1000


def test_it_warns_once_while_contexts_and_arms_change():
    def keep_changing(bandit):
        for arm in range(2, 20):
            play(bandit, 300, lambda step: None if step % 2 else 2.5, {f"feature {arm}": 1})
            bandit.add_arm(arm)
            bandit.remove_arm(arm - 2)

    with pytest.warns(UserWarning, match="rewards are 2.5") as caught:
        keep_changing(pa.Bandit(2, pa.UCB(model=pa.Linear()), seed=0))
    assert len(caught) == 1


def test_batches_of_successes_get_the_warning(bandit):
    def day():
        bandit.update_many(bandit.decide_many(5000)[0][:100], [1] * 100)

    day(), day()
    with pytest.warns(UserWarning, match="report the failures too"):
        day()


def test_a_handler_may_use_the_bandit(bandit):
    seen = []
    with warnings.catch_warnings():
        warnings.simplefilter("always")
        warnings.showwarning = lambda *details: seen.append(bandit.values())
        play(bandit, 3000, one_in_ten)
    assert seen == [{"a": 1, "b": 1}]


REWARDS = {
    "clicks": lambda step: step % 10 == 0,
    "rare revenue": lambda step: 0 if step % 500 else 30 + step,
    "ratings that few give": lambda step: None if step % 7 else 1 + step % 5,
    "nothing fails": lambda step: 1,
    "nothing succeeds": lambda step: None if step % 10 else 0,
    "no rewards": lambda step: None,
}


@pytest.mark.parametrize("name", REWARDS)
def test_sound_rewards_get_no_warning(bandit, name):
    play(bandit, 10_000, REWARDS[name])


def test_late_rewards_get_no_warning(bandit):
    play(bandit, 20_000, lambda step: None if step < 8000 else 1)


def test_failures_may_come_later_than_successes(bandit):
    play(bandit, 1500, one_in_ten)
    play(bandit, 5000, lambda step: step % 10 == 0)


def test_a_batch_may_have_its_successes_first(bandit):
    bandit.update(bandit.choose(), 1)
    for row, arm in enumerate(bandit.choose_many(20_000)):
        bandit.update(arm, row < 2000)


def test_history_and_frozen_copies_get_no_warning(bandit):
    bandit.update_many(["a", "b"] * 2000, [1] * 4000)
    for each in bandit.greedy(), bandit:
        play(each, 5000, lambda step: None)
        each.update("a", 1)


def test_the_warning_can_be_turned_off(bandit):
    bandit.warns = False
    play(bandit, 5000, one_in_ten)
