"""One pass over a log, fold by fold and part by part, that gathers every candidate's sums."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from polyarm.core.arrays import Ints
from polyarm.core.executors import ordered_results
from polyarm.evaluation.candidates.candidate import Candidate, TargetPolicy
from polyarm.evaluation.candidates.policy import COSTLY_FITTED, COSTLY_JUDGED, PolicyCandidate, train
from polyarm.evaluation.estimators.reward_model import Predictor, RewardModel
from polyarm.evaluation.estimators.sums import WeightedSums
from polyarm.evaluation.log.folds import Folds
from polyarm.evaluation.log.log import Log, thinned

# The most rows and candidates in a part. Costly candidates take so much longer that smaller parts share them out.
PART_SIZE = 200_000, 128
COSTLY_PART_SIZE = 25_000, 4
# With these, what is on its way to and from an executor stays near a gigabyte, however wide the log.
PART_CELLS = 4_000_000
PARTS_UNDER_WAY = 32


@dataclass(frozen=True)
class Part:
    """Some rows, and all that is needed to score them anywhere."""

    log: Log
    group: Ints
    targets: list[TargetPolicy]
    predictor: Predictor | None
    new_sums: Callable[[], WeightedSums]


def score(
    log: Log,
    folds: Folds,
    group: Ints,
    candidates: list[Candidate],
    new_sums: Callable[[], WeightedSums],
    model: RewardModel | None,
    executor: Any,
    progress: Callable[[float], None],
) -> dict[Candidate, WeightedSums]:
    """The parts, and the order in which they are added up, are the same with any executor."""
    totals = {candidate: new_sums() for candidate in candidates}
    learners = [each for each in candidates if isinstance(each, PolicyCandidate) and each.learns]
    owners: deque[tuple[list[Candidate], float]] = deque()

    def parts() -> Iterator[tuple[Part]]:
        done = 0.0
        for fold in range(folds.count):
            rows = folds.rows(fold)
            share = len(rows) / len(log)
            judged = [each for each in candidates if not each.learns or folds.judges_learners(fold)]
            predictor = model.predictor(fold) if model and judged and len(rows) else None
            plan = list(_divided(log, rows, judged))
            for index, (together, some) in enumerate(plan, 1):
                owners.append((together, done + share * index / len(plan)))
                targets = [candidate.target_policy(some) for candidate in together]
                yield (Part(log.take(some), group[some], targets, predictor, new_sums),)
            done += share
            if fold < folds.count - 1:
                _train(learners, log, rows, executor)

    for result in ordered_results(executor, score_part, parts(), ahead=PARTS_UNDER_WAY):
        together, done = owners.popleft()
        for candidate, sums in zip(together, result, strict=True):
            totals[candidate].merge(sums)
        progress(done)
    return totals


def _divided(log: Log, rows: Ints, candidates: list[Candidate]) -> Iterator[tuple[list[Candidate], Ints]]:
    """Who is judged on which of a fold's rows, part by part."""
    for costly, (most_rows, together) in (False, PART_SIZE), (True, COSTLY_PART_SIZE):
        if chosen := [candidate for candidate in candidates if candidate.costly == costly]:
            used = _share_of(COSTLY_JUDGED, rows, log) if costly else rows
            size = min(most_rows, PART_CELLS // max(log.features, 1))
            for start in range(0, len(used), size):
                for first in range(0, len(chosen), together):
                    yield chosen[first : first + together], used[start : start + size]


def _train(learners: list[PolicyCandidate], log: Log, rows: Ints, executor: Any) -> None:
    """Each learner learns a fold. A cheap one does so here, in less time than the fold would take to travel."""
    for learner in learners:
        if not learner.costly:
            learner.advance(train(learner.policy, learner.bandit, learner.seat, log, rows))
    if costly := [learner for learner in learners if learner.costly]:
        sample = log.take(_share_of(COSTLY_FITTED, rows, log))
        calls = ((learner.policy, learner.bandit, learner.seat, sample, np.arange(len(sample))) for learner in costly)
        bandits = ordered_results(executor, train, calls, ahead=PARTS_UNDER_WAY)
        for learner, bandit in zip(costly, bandits, strict=True):
            learner.advance(bandit)


def _share_of(most: int, rows: Ints, log: Log) -> Ints:
    """A fold's part of a sample of the whole log."""
    return thinned(rows, math.ceil(len(rows) / len(log) * most))


def score_part(part: Part) -> list[WeightedSums]:
    log, totals = part.log, [part.new_sums() for _ in part.targets]
    for rows in log.chunks(np.arange(len(log))):
        logged = part.group[rows], log.column(rows), log.reward[rows], log.propensity[rows]
        predictions = part.predictor(log, rows) if part.predictor else None
        for target, sums in zip(part.targets, totals, strict=True):
            probabilities = target(log, rows) if callable(target) else target
            sums.add_choices(*logged, probabilities, predictions)
            if not log.changing:
                repeats = len(rows) if probabilities.ndim == 1 else 1
                sums.unseen += float(probabilities[..., log.shown :].sum()) * repeats
    return totals
