"""The same algorithms in each library, behind one loop: choose, then update."""

from collections.abc import Callable, Sequence
from typing import Any

import gittins
import numpy as np
import pymab.policies as pymab
import river.bandit
import river.proba
from mabwiser.mab import MAB, LearningPolicy
from vowpalwabbit import Workspace

import polyarm as pa

# Takes a context, and a list with each arm's reward, and makes one choice and its update.
Step = Callable[[Any, Sequence[float]], object]

OURS = {
    "ε-greedy": pa.EpsilonGreedy(0.1),
    "UCB": pa.UCB(c=2),
    "Beta Thompson": pa.Thompson(pa.Beta()),
    "normal Thompson": pa.Thompson(pa.Normal(0, 1, 1)),
    "discounted Thompson": pa.Thompson(pa.Beta(discount=0.999)),
    "windowed UCB": pa.UCB(2, pa.Beta(window=500)),
    "softmax": pa.Softmax(0.2),
    "gradient": pa.Gradient(0.1),
    "KL-UCB": pa.KLUCB(),
    "Exp3": pa.Exp3(0.1),
    "LinUCB": pa.UCB(c=1, model=pa.Linear()),
    "LinUCB with a ridge": pa.UCB(c=1, model=pa.Linear(ridge=1)),
    "linear Thompson": pa.Thompson(pa.Linear()),
    "logistic ε-greedy": pa.EpsilonGreedy(0.05, pa.Logistic()),
    "SquareCB": pa.SquareCB(),
}
PYMAB: dict[str, Callable[..., Any]] = {
    "ε-greedy": pymab.EpsilonGreedyPolicy,
    "UCB": pymab.UCBPolicy,
    "Beta Thompson": pymab.BernoulliThompsonSamplingPolicy,
    "normal Thompson": pymab.GaussianThompsonSamplingPolicy,
    "discounted Thompson": lambda n_arms: pymab.DiscountedBernoulliThompsonSamplingPolicy(
        n_arms=n_arms, discount_factor=0.999
    ),
    "windowed UCB": lambda n_arms: pymab.SlidingWindowUCBPolicy(n_arms=n_arms, window_size=500),
    "softmax": lambda n_arms: pymab.SoftmaxPolicy(n_arms=n_arms, temperature=0.2),
    "gradient": pymab.GradientBanditPolicy,
    "KL-UCB": pymab.KLUCBPolicy,
    "Exp3": lambda n_arms: pymab.EXP3Policy(n_arms=n_arms, gamma=0.1),
    "LinUCB": pymab.LinUCBPolicy,
    "linear Thompson": pymab.LinearThompsonSamplingPolicy,
    "logistic ε-greedy": pymab.LogisticContextualBanditPolicy,
}
# Its Exp3 is left out: the weights overflow before a timing ends.
RIVER: dict[str, Callable[[], Any]] = {
    "ε-greedy": lambda: river.bandit.EpsilonGreedy(0.1, seed=0),
    "UCB": lambda: river.bandit.UCB(2, seed=0),
    "Beta Thompson": lambda: river.bandit.ThompsonSampling(river.proba.Beta(), seed=0),
}
MABWISER = {
    "ε-greedy": LearningPolicy.EpsilonGreedy(0.1),
    "UCB": LearningPolicy.UCB1(2),
    "Beta Thompson": LearningPolicy.ThompsonSampling(),
    "softmax": LearningPolicy.Softmax(0.2),
    "LinUCB": LearningPolicy.LinUCB(1),
    "LinUCB with a ridge": LearningPolicy.LinUCB(1),
    "linear Thompson": LearningPolicy.LinTS(1),
}


def ours(policy: pa.Policy, arms: int, tried: bool = False) -> Step:
    bandit = pa.Bandit(arms, policy, seed=0)
    for arm in range(arms if tried else 0):
        bandit.update(arm, arm % 2)

    def step(context: Any, rewards: Sequence[float]) -> None:
        arm = bandit.choose(context)
        bandit.update(arm, rewards[arm], context)

    return step


def with_pymab(name: str, arms: int, features: int, tried: bool = False) -> Step:
    policy = PYMAB[name](n_arms=arms, **({"n_features": features} if features else {}))
    for arm in range(arms if tried else 0):
        policy.update(action=arm, reward=arm % 2)
    rng = np.random.default_rng(0)

    def step(context: Any, rewards: Sequence[float]) -> None:
        arm = policy.select_action(rng=rng, context=context)
        policy.update(action=arm, reward=rewards[arm], context=context)

    return step


def with_river(name: str, arms: int) -> Step:
    policy, names = RIVER[name](), list(range(arms))

    def step(context: Any, rewards: Sequence[float]) -> None:
        arm = policy.pull(names)
        policy.update(arm, rewards[arm])

    return step


def with_mabwiser(name: str, arms: int, features: int) -> Step:
    bandit = MAB(list(range(arms)), MABWISER[name])
    bandit.fit(np.arange(arms), np.zeros(arms), np.zeros((arms, features)) if features else None)

    def step(context: Any, rewards: Sequence[float]) -> None:
        arm = bandit.predict(context)
        bandit.partial_fit([arm], [rewards[arm]], context)

    return step


def with_gittins(arms: int) -> Step:
    state, candidates = gittins.create(bits=12, horizon=3600.0), [(str(arm), {}) for arm in range(arms)]

    def step(context: Any, rewards: Sequence[float]) -> None:
        record = gittins.decide(state, context, candidates, 0.0, "salt")
        gittins.learn(state, record.decision_id, rewards[record.chosen], 0.0)

    return step


def with_vowpal_wabbit(arms: int, options: str = "") -> Step:
    """Given its text format ready made, and spared the drawing of an arm."""
    learner, actions = Workspace(f"--cb_explore_adf -q sa --quiet {options}"), [f"|a a{arm}" for arm in range(arms)]

    def step(context: str, rewards: Sequence[float]) -> None:
        lines = [context, *actions]
        chances = learner.predict(lines)
        arm = chances.index(max(chances))
        lines[1 + arm] = f"0:{-rewards[arm]}:{chances[arm]} {actions[arm]}"
        learner.learn(lines)

    return step
