"""The compiled loop in which a learner meets a world."""

import numpy as np

from polyarm.core.arrays import Floats, Ints
from polyarm.core.options import outlined
from polyarm.core.random import Random
from polyarm.core.state import Copies, State
from polyarm.core.vectors import copy, largest
from polyarm.environments.environment import World
from polyarm.rules.learner import Learner

# The columns of a curve are the sums over runs of these three, and then of their squares.
REWARD, REGRET, OPTIMAL = range(3)
FINE, BAD_ARM, BAD_REWARD = range(3)


class Mark(State):
    """A run's totals at the start of a bin."""

    def __init__(self) -> None:
        self.reward = self.optimal = 0.0


class Run(State):
    def __init__(self, learner: Learner, world: World, delay: int, reward_range: tuple[float, float]) -> None:
        self.learner, self.world = learner, world
        self.lowest, self.highest = map(float, reward_range)
        # The problem and the luck have streams of their own, so that every policy meets the same ones.
        self.problem, self.luck, self.choices = Random(), Random(), Random()
        self.arm, self.propensity, self.latest = 0, 0.0, 0.0
        self.best = self.reward = self.regret = self.optimal = 0.0
        self.fine, self.coarse = Mark(), Mark()
        self.held = 0
        self.held_arms = np.zeros(delay, np.int64)
        self.held_rewards, self.held_propensities = np.zeros(delay), np.zeros(delay)
        self.held_contexts = np.zeros((delay, world.x.size))

    @outlined
    def begin(self, seed: np.uint64, number: int) -> None:
        self.problem.restart(seed, 3 * number)
        self.luck.restart(seed, 3 * number + 1)
        self.choices.restart(seed, 3 * number + 2)
        self.world.reset(self.problem)
        self.best = largest(self.world.means, self.world.means.size)

    def look(self) -> None:
        if self.world.moves:
            self.world.step(self.problem)
            self.best = largest(self.world.means, self.world.means.size)

    def choose(self, arms: Ints) -> None:
        self.arm = self.learner.choose(self.world.x, arms, self.choices)

    def play(self) -> int:
        arm, world = self.arm, self.world
        if not 0 <= arm < world.means.size:
            return BAD_ARM
        self.learner.chosen(world.x, arm)
        self.latest = reward = 1.0 * world.reward(arm, self.luck)
        if not self.lowest <= reward <= self.highest:
            return BAD_REWARD
        self.reward += reward
        self.regret += self.best - world.means[arm]
        self.optimal += 1.0 if world.means[arm] == self.best else 0.0
        if self.held_arms.size == 0:
            self.learner.update(world.x, arm, reward, self.propensity)
            self.learner.review(world.x)
        else:
            self._hold()
        return FINE

    @outlined
    def _hold(self) -> None:
        i, contexts = self.held, self.held_contexts
        self.held_arms[i], self.held_rewards[i], self.held_propensities[i] = self.arm, self.latest, self.propensity
        copy(self.world.x, contexts[i])
        self.held = (i + 1) % self.held_arms.size
        if self.held == 0:
            for i in range(self.held_arms.size):
                self.learner.update(contexts[i], self.held_arms[i], self.held_rewards[i], self.held_propensities[i])
                self.learner.review(contexts[i])


class WeightedRun(Run):
    """For a learner that needs its propensities."""

    def choose(self, arms: Ints) -> None:
        self.arm, self.propensity = self.learner.decide(self.world.x, arms, self.choices)


class Loop(State):
    """Takes several runs forward in turn. A step must wait for the one before, but not for another run's.

    A curve has a row for each bin of the first size, and then for each of the second: a band about a mean over
    many steps cannot be worked out from the bands of the single steps.
    """

    def __init__(self, run: Run, lanes: int, steps: int, bins: tuple[int, int], unscored: int, seed: np.uint64) -> None:
        self.runs = Copies(run, lanes + 1)  # The last stays as it is, for each new run to start from.
        self.arms = np.arange(run.world.means.size)
        self.lanes, self.steps, self.unscored, self.seed = lanes, steps, unscored, seed
        self.bin_size, self.coarse_size = bins
        self.fault, self.faulty = FINE, 0

    def advance(self, done: int, budget: int, totals: Floats, curve: Floats, first: int) -> int:
        """Go on for `budget` turns, from `done` turns into the runs that start at number `first`."""
        end = min(done + budget, -(-totals.shape[0] // self.lanes) * self.steps)
        while done < end:
            row, step = done // self.steps * self.lanes, done % self.steps
            lanes = min(self.lanes, totals.shape[0] - row)
            for lane in range(lanes if step == 0 else 0):
                self.runs.overwrite(lane, self.lanes)
                self.runs[lane].begin(self.seed, first + row + lane)
            coarse = step // self.coarse_size
            coarse_end = min((coarse + 1) * self.coarse_size, self.steps)
            stop = min(coarse_end, self.steps if step >= self.unscored else self.unscored, step + end - done)
            self._play(lanes, step, stop, curve)
            if self.fault != FINE:
                break
            done += stop - step
            if stop == coarse_end:
                sums = curve[-(-self.steps // self.bin_size) + coarse]
                self._close_bin(lanes, sums, 1.0 / (stop - coarse * self.coarse_size), True)
            for lane in range(lanes if stop == self.unscored or stop == self.steps else 0):
                run, sign = self.runs[lane], 1.0 if stop == self.steps else -1.0
                totals[row + lane, REWARD] += sign * run.reward
                totals[row + lane, REGRET] += sign * run.regret
                totals[row + lane, OPTIMAL] += sign * run.optimal
        return done

    @outlined
    def _play(self, lanes: int, start: int, stop: int, curve: Floats) -> None:
        index = start // self.bin_size
        bin_end = min((index + 1) * self.bin_size, self.steps)
        for step in range(start + 1, stop + 1):
            for lane in range(lanes):
                self.runs[lane].look()
                self.runs[lane].choose(self.arms)
            for lane in range(lanes):
                fault = self.runs[lane].play()
                if fault != FINE:
                    self.fault, self.faulty = fault, lane
                    return
            if step == bin_end:
                self._close_bin(lanes, curve[index], 1.0 / (step - index * self.bin_size), False)
                index, bin_end = index + 1, min(step + self.bin_size, self.steps)

    def _close_bin(self, lanes: int, sums: Floats, share: float, coarse: bool) -> None:
        rewards = regrets = optimals = reward_squares = regret_squares = optimal_squares = 0.0
        for lane in range(lanes):
            run = self.runs[lane]
            mark = run.coarse if coarse else run.fine
            reward, optimal = run.reward - mark.reward, run.optimal - mark.optimal
            mark.reward, mark.optimal = run.reward, run.optimal
            rewards, reward_squares = rewards + reward, reward_squares + reward * reward
            regrets, regret_squares = regrets + run.regret, regret_squares + run.regret * run.regret
            optimals, optimal_squares = optimals + optimal, optimal_squares + optimal * optimal
        sums[REWARD] += rewards * share
        sums[REGRET] += regrets
        sums[OPTIMAL] += optimals * share
        sums[3 + REWARD] += reward_squares * share * share
        sums[3 + REGRET] += regret_squares
        sums[3 + OPTIMAL] += optimal_squares * share * share
