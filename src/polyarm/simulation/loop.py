"""The compiled loop in which a learner meets a world."""

import numpy as np
from numpy.typing import NDArray

from polyarm.core.arrays import Floats, Ints
from polyarm.core.options import outlined
from polyarm.core.random import Random
from polyarm.core.state import State
from polyarm.core.vectors import copy, largest
from polyarm.environments.environment import World
from polyarm.rules.learner import Learner

# The columns of a curve are the sums over runs of these three, and then of their squares.
REWARD, REGRET, OPTIMAL = range(3)
FINE, BAD_ARM, BAD_REWARD = range(3)
Words = NDArray[np.uint64]


class Loop(State):
    def __init__(
        self,
        learner: Learner,
        world: World,
        steps: int,
        bin_size: int,
        unscored: int,
        delay: int,
        reward_range: tuple[float, float],
        seed: np.uint64,
    ) -> None:
        self.learner, self.world = learner, world
        self.arms = np.arange(world.means.size)
        self.steps, self.bin_size, self.unscored, self.delay, self.seed = (
            steps,
            bin_size,
            unscored,
            delay,
            seed,
        )
        self.lowest, self.highest = map(float, reward_range)
        # The problem and the luck have streams of their own, so that every policy meets the same ones.
        self.problem, self.luck, self.choices = Random(), Random(), Random()
        self.held = 0
        self.held_arms = np.zeros(delay, np.int64)
        self.held_rewards, self.held_propensities = np.zeros(delay), np.zeros(delay)
        self.held_contexts = np.zeros((delay, world.x.size))
        self.step = self.bin = self.bin_start = 0
        self.best = self.reward = self.regret = self.optimal = self.reward_before = self.optimal_before = 0.0
        self.fault, self.culprit = FINE, 0.0

    def advance(
        self, live: Words, fresh: Words, done: int, budget: int, totals: Floats, curve: Floats, first: int
    ) -> int:
        """Go on for `budget` steps, from `done` steps into the runs that start at number `first`.

        `live` is this state's own memory, and `fresh` a copy of it from before any run.
        """
        end = min(done + budget, totals.shape[0] * self.steps)
        while done < end:
            run, step = divmod(done, self.steps)
            if step == 0:
                for i in range(live.size):
                    live[i] = fresh[i]
                self._begin(first + run)
            stop = min(self.steps if step >= self.unscored else self.unscored, step + end - done)
            self._play(stop, curve)
            if self.fault != FINE:
                break
            done += stop - step
            if stop == self.unscored or stop == self.steps:
                sign = 1.0 if stop == self.steps else -1.0
                totals[run, REWARD] += sign * self.reward
                totals[run, REGRET] += sign * self.regret
                totals[run, OPTIMAL] += sign * self.optimal
        return done

    def _begin(self, run: int) -> None:
        self.problem.restart(self.seed, 3 * run)
        self.luck.restart(self.seed, 3 * run + 1)
        self.choices.restart(self.seed, 3 * run + 2)
        self.world.reset(self.problem)
        self.best = largest(self.world.means, self.arms.size)

    def _play(self, stop: int, curve: Floats) -> None:
        learner, world, x, arms = self.learner, self.world, self.world.x, self.arms
        best, rewards, regret, optimal = self.best, self.reward, self.regret, self.optimal
        for step in range(self.step + 1, stop + 1):
            if world.moves:
                world.step(self.problem)
                best = largest(world.means, arms.size)
            arm, propensity = self._choose(x, arms)
            if not 0 <= arm < arms.size:
                self.fault, self.culprit = BAD_ARM, float(arm)
                return
            learner.chosen(x, arm)
            reward = float(world.reward(arm, self.luck))
            if not self.lowest <= reward <= self.highest:
                self.fault, self.culprit = BAD_REWARD, reward
                return
            if self.delay == 0:
                learner.update(x, arm, reward, propensity)
            else:
                self._hold(arm, reward, propensity)
            rewards += reward
            regret += best - world.means[arm]
            optimal += 1.0 if world.means[arm] == best else 0.0
            if self.bin_size == 1:
                self._record(curve[step - 1], reward, regret, 1.0 if world.means[arm] == best else 0.0)
            elif step == self.bin_start + self.bin_size or step == self.steps:
                self._close_bin(curve, step, rewards, regret, optimal)
        self.step, self.best, self.reward, self.regret, self.optimal = stop, best, rewards, regret, optimal

    def _choose(self, x: Floats, arms: Ints) -> tuple[int, float]:
        return self.learner.choose(x, arms, self.choices), 0.0

    @outlined
    def _hold(self, arm: int, reward: float, propensity: float) -> None:
        i = self.held
        self.held_arms[i], self.held_rewards[i], self.held_propensities[i] = arm, reward, propensity
        copy(self.world.x, self.held_contexts[i])
        self.held = (i + 1) % self.delay
        if self.held == 0:
            for i in range(self.delay):
                self.learner.update(
                    self.held_contexts[i], self.held_arms[i], self.held_rewards[i], self.held_propensities[i]
                )

    def _close_bin(self, curve: Floats, step: int, rewards: float, regret: float, optimal: float) -> None:
        size = step - self.bin_start
        self._record(
            curve[self.bin],
            (rewards - self.reward_before) / size,
            regret,
            (optimal - self.optimal_before) / size,
        )
        self.bin, self.bin_start, self.reward_before, self.optimal_before = (
            self.bin + 1,
            step,
            rewards,
            optimal,
        )

    def _record(self, sums: Floats, reward: float, regret: float, optimal: float) -> None:
        sums[REWARD] += reward
        sums[REGRET] += regret
        sums[OPTIMAL] += optimal
        sums[3 + REWARD] += reward * reward
        sums[3 + REGRET] += regret * regret
        sums[3 + OPTIMAL] += optimal * optimal


class WeightedLoop(Loop):
    """For a learner that needs its propensities."""

    def _choose(self, x: Floats, arms: Ints) -> tuple[int, float]:
        return self.learner.decide(x, arms, self.choices)
