"""Notices a changed world behind rewards that vary with the context."""

from polyarm.core.state import State
from polyarm.policies.change.cusum import Cusum


class RewardDrop(State):
    """Rings when rewards have fallen, and have fallen short of predictions too.

    Neither sign will do alone. Rewards move with the mix of contexts, and errors as a model learns.
    """

    def __init__(self, arms: int) -> None:
        self.rewards = Cusum(arms, rises=False)
        self.errors = Cusum(arms, rises=False)

    def watch(self, arm: int, reward: float, expected: float) -> None:
        self.rewards.update(arm, reward)
        self.errors.update(arm, reward - expected)

    def review(self) -> bool:
        return self.rewards.review() & self.errors.review()


class RewardDropDetector(State):
    """A setback for any one arm, or for all together, which shows sooner when every arm has changed."""

    axes = {"pooled": "pooled"}

    def __init__(self, arms: int) -> None:
        self.each, self.pooled = RewardDrop(arms), RewardDrop(1)
        self.started = False

    def watch(self, arm: int, reward: float, expected: float) -> None:
        if self.started:  # Before any reward, a model does not even know their size.
            self.each.watch(arm, reward, expected)
            self.pooled.watch(0, reward, expected)
        self.started = True

    def review(self) -> bool:
        return self.each.review() | self.pooled.review()
