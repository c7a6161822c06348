import itertools

import numpy as np
import pytest

import polyarm as pa

VALUES = {"a": 2.0, "b": 1.0, "c": 0.5, "d": 0.0}


def knowing(policy):
    bandit = pa.Bandit(list(VALUES), policy, seed=0)
    bandit.update_many(list(VALUES), list(VALUES.values()))
    return bandit


def test_a_sure_policy_gives_its_ranking():
    assert knowing("Greedy()").decide_slate(n=3) == [("a", 1), ("b", 1), ("c", 1)]
    assert knowing("Greedy()").decide_slate(n=2, arms=["d", "b"]) == [("b", 1), ("d", 1)]


@pytest.mark.parametrize("policy", ["EpsilonGreedy(0.2)", "Floor(Greedy(), 0.2)"])
def test_an_even_share_reaches_every_arm_at_every_position(policy):
    bandit = knowing(policy)
    for _ in range(200):
        for position, (arm, propensity) in enumerate(bandit.decide_slate(n=3)):
            assert propensity == pytest.approx(0.85 if arm == "abc"[position] else 0.05)
    assert bandit.probabilities(position=2) == pytest.approx({"a": 0.05, "b": 0.85, "c": 0.05, "d": 0.05})


def test_a_share_to_explore_adds_to_the_policys_own():
    (_, _, least), (_, _, second_least) = knowing("EpsilonGreedy(0.2)").draw_slate(n=2, explore=0.5)
    assert (least, second_least) == pytest.approx((0.6 / 4, 0.6 / 4))


@pytest.mark.parametrize("policy", ["Uniform()", "Softmax(1)", "Floor(Thompson(Normal(noise=1)), 0.2)"])
def test_weighting_by_the_propensities_counts_each_arm_once_at_each_position(policy):
    bandit, weights = knowing(policy), np.zeros((6000, 3, 4))
    for row in weights:
        slate = bandit.decide_slate(n=3)
        assert len({arm for arm, _ in slate}) == 3
        for position, (arm, propensity) in enumerate(slate):
            row[position, "abcd".index(arm)] = 1 / propensity
    errors = (weights.mean(axis=0) - 1) / (weights.std(axis=0) / np.sqrt(len(weights)))
    assert np.abs(errors).max() < 3.5


def test_without_an_even_share_the_positions_are_successive_choices():
    shares = {"a": 0.6, "b": 0.3, "c": 0.1, "d": 0}
    bandit, expected = pa.Bandit(list(shares), pa.Split(shares), seed=0), dict.fromkeys(shares, 0.0)
    for first, second in itertools.permutations("abc", 2):
        expected[second] += shares[first] * shares[second] / (1 - shares[first])
    before = bandit.to_bytes()
    asked = np.mean([list(bandit.probabilities(position=2).values()) for _ in range(1000)], axis=0)
    assert asked == pytest.approx(list(expected.values()), abs=0.01)
    assert bandit.to_bytes() == before


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda bandit: bandit.decide_slate(n=5), "slate of 5 needs as many arms, but only 4"),
        (lambda bandit: bandit.decide_slate(n=0), "n is 0"),
        (lambda bandit: bandit.update("a", 1, position=0), "position is 0"),
        (lambda bandit: bandit.update_many(["a", "b"], [1, 1], positions=[1, 1.5]), "Row 1: the position is 1.5"),
        (lambda bandit: bandit.update_many(["a", "b"], [1, 1], positions=[1]), "a position for each of 2 rows"),
    ],
)
def test_a_bad_slate_or_position_changes_nothing(call, message):
    bandit = knowing("Greedy()")
    before = bandit.to_bytes()
    with pytest.raises(pa.InputError, match=message):
        call(bandit)
    assert bandit.to_bytes() == before


RATES = np.array([0.5, 0.4, 0.3, 0.2])


def skewed_log(seen, rows=12_000):
    """The better arms are mostly at the top, which a plain mean takes for a stronger bias."""
    random = np.random.default_rng(0)
    slates = np.argsort(-RATES - random.normal(0, 0.1, (rows, 4)), axis=1)[:, :3]
    return slates.ravel(), np.tile([1, 2, 3], rows), np.tile(seen, rows), random


@pytest.mark.parametrize("seen", [(1, 0.5, 0.25), (1, 1, 1), (0.5, 1, 0.3)])
@pytest.mark.parametrize("policy", ["Auto()", "Thompson(Beta())", "Greedy(Sparse(discount=1))"])
def test_values_are_those_of_the_best_position(policy, seen):
    arms, positions, looks, random = skewed_log(seen)
    bandit = pa.Bandit(4, policy)
    bandit.update_many(arms, random.random(arms.size) < RATES[arms] * looks, positions=positions)
    assert list(bandit.values().values()) == pytest.approx(RATES, abs=0.035)


@pytest.mark.parametrize("kind", ["orders", "never 0"])
def test_other_rewards_are_corrected_too(kind):
    arms, positions, looks, random = skewed_log((1, 0.7, 0.3))
    means, bandit = RATES[arms] * looks, pa.Bandit(4, "Greedy()")
    rewards = (random.random(arms.size) < means) if kind == "orders" else means
    bandit.update_many(arms, rewards * random.uniform(20, 60, arms.size), positions=positions)
    assert list(bandit.values().values()) == pytest.approx(40 * RATES, rel=0.1)


@pytest.mark.parametrize(("nothing", "click"), [(-1, 1), (-0.1, 1), (0, -1), (1, 2)])
def test_no_click_need_not_be_0(nothing, click):
    arms, positions, looks, random = skewed_log((1, 0.5, 0.25))
    bandit = pa.Bandit(4, "Greedy()")
    bandit.update_many(
        arms, np.where(random.random(arms.size) < RATES[arms] * looks, click, nothing), positions=positions
    )
    assert (np.array(list(bandit.values().values())) - nothing) / (click - nothing) == pytest.approx(RATES, abs=0.035)


def test_auto_finds_the_best_slate_from_the_positions():
    random, lost = np.random.default_rng(0), []
    for seed in range(30):
        rates, bandit = random.uniform(0.02, 0.3, 10), pa.Bandit(10, seed=seed)
        for _ in range(3000):
            slate = [arm for arm, _ in bandit.decide_slate(n=3)]
            for position, arm in enumerate(slate):
                bandit.update(arm, random.random() < rates[arm] / 2**position, position=position + 1)
        lost.append(1 - rates[bandit.greedy().rank(n=3)] @ [4, 2, 1] / (np.sort(rates)[-3:] @ [1, 2, 4]))
    assert np.mean(lost) < 0.035
