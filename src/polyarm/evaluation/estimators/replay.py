"""How a policy would have learned: it runs along the log, and sees a reward only where it agrees with it.

After Li, Chu, Langford and Wang (2011). For a log that is not uniform, an agreeing row is shown to the learner
with a chance in proportion to its weight, as in Dudík, Erhan, Langford and Li (2012), so that what it sees is
what it would have met. Every agreeing row counts toward the value, by its weight.
"""

import numpy as np
from numpy.typing import NDArray

from polyarm.core.arrays import Floats, Ints
from polyarm.core.errors import InputError
from polyarm.core.jit.memory import Memory
from polyarm.core.numerics.random import Random, seed_word
from polyarm.core.problem import MOST_CONTEXTS, Problem
from polyarm.core.state import State
from polyarm.evaluation.candidates.policy import COSTLY_JUDGED, PolicyCandidate
from polyarm.evaluation.estimators.sums import WeightedSums
from polyarm.evaluation.log.log import thinned
from polyarm.features.encoder import Encoder
from polyarm.features.keys import Keys
from polyarm.rules.base.learner import Learner

# Matching the very smallest propensity would leave the learner next to no rows. So this share of the rows,
# those with the smallest, are shown to it less often than they should be.
UNDERSHOWN = 0.01


class Replay(State):
    def __init__(self, learner: Learner, problem: Problem, bar: float, seed: np.uint64) -> None:
        self.learner, self.rng = learner, Random(seed)
        self.weighted, self.bar, self.steps = bool(learner.weighted), bar, 0
        self._arms = np.zeros(problem.arms, np.int64)

    def run(
        self,
        contexts: Floats,
        eligible: NDArray[np.bool_],
        arms: Ints,
        rewards: Floats,
        propensities: Floats,
        weights: Floats,
    ) -> None:
        for row in range(arms.size):
            size = 0
            for arm in range(self._arms.size):
                self._arms[size] = arm
                size += eligible[row, arm]
            x, chance = contexts[row], 0.0
            if self.weighted:
                chosen, chance = self.learner.decide(x, self._arms[:size], self.rng)
            else:
                chosen = self.learner.choose(x, self._arms[:size], self.rng)
            if chosen == arms[row]:
                weights[row] = 1.0 / propensities[row]
                if self.rng.uniform() * propensities[row] < self.bar:
                    self.learner.chosen(x, arms[row])
                    self.learner.update(x, arms[row], rewards[row], chance)
                    self.learner.review(x)
                    self.steps += 1


def replay(candidate: PolicyCandidate, group: Ints, sums: WeightedSums) -> int:
    """Run a policy along its log and into the sums. Returns how many steps it learned from."""
    log, policy = candidate.log, candidate.policy
    log.check_narrow("Replay", "Use 'dr'.")
    if log.featured:
        raise InputError("Replay cannot use the arms' features. Use 'dr'.")
    rows = np.arange(len(log))
    if candidate.costly:
        rows = thinned(rows, COSTLY_JUDGED)
    encoder, distinct = Keys() if policy.keyed else Encoder(), 1
    if policy.keyed and log.context is not None:
        distinct = len(np.unique(log.context.hash_rows()))
        if distinct > MOST_CONTEXTS:
            raise InputError(f"PerContext holds {MOST_CONTEXTS:,} contexts, and the log has {distinct:,}.")
    elif candidate.contextual:
        for chunk in log.chunks(rows):
            encoder.learn_many(log.contexts(chunk))

    # A policy that names an arm outside the log is replayed on the arms that the log shows.
    problem = Problem(
        tuple(candidate.seat.names[: log.shown]),
        encoder.width,
        contexts=1 << distinct.bit_length(),
        first_names=tuple(candidate.names),
    )
    bar = float(np.quantile(log.propensity, UNDERSHOWN, method="lower"))
    memory = Memory(Replay(policy.resolve(problem).start(problem), problem, bar, seed_word(candidate.seed)))
    table, numbers = np.zeros((1, 1)), np.zeros(1)
    run = memory.method("run", table, table > 0, numbers.astype(np.int64), numbers, numbers, numbers, long=True)
    for chunk in log.chunks(rows, every_arm=True):
        x = encoder.encode_many(log.contexts(chunk)) if candidate.contextual else np.zeros((len(chunk), 0))
        eligible = log.eligible(chunk)
        mask = np.ones((len(chunk), log.shown), bool) if eligible is None else eligible[:, : log.shown].copy()
        weights, rewards = np.zeros(len(chunk)), log.reward[chunk]
        run(np.array(x, order="C"), mask, log.arm[chunk].astype(np.int64), rewards, log.propensity[chunk], weights)
        sums.add(group[chunk], weights, rewards)
    return int(memory.state.steps)
