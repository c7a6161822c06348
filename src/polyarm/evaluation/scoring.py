"""One pass over a log, fold by fold and part by part, that gathers every candidate's sums."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from polyarm.core.arrays import Ints
from polyarm.core.executors import ordered_results
from polyarm.evaluation.candidates import Candidate, Chooser
from polyarm.evaluation.folds import Folds
from polyarm.evaluation.log import Log, thinned
from polyarm.evaluation.policy_candidate import COSTLY_FITTED, COSTLY_JUDGED
from polyarm.evaluation.reward_model import Predictor, RewardModel
from polyarm.evaluation.tally import Tally

PART_ROWS = 200_000
# A costly candidate's rows take so much longer that smaller parts share them out better.
COSTLY_PART_ROWS = 25_000
PARTS_UNDER_WAY = 32


@dataclass(frozen=True)
class Part:
    """Some rows, and all that is needed to score them anywhere."""

    log: Log
    group: Ints
    choosers: list[Chooser]
    predictor: Predictor | None
    #: The arguments of an empty tally.
    blank: tuple[int, float]


def score(
    log: Log,
    folds: Folds,
    group: Ints,
    tallies: dict[Candidate, Tally],
    model: RewardModel | None,
    executor: Any,
    progress: Callable[[float], None],
) -> None:
    """Fill the tallies. The parts, and the order in which they are added up, are the same with any executor."""
    owners: deque[tuple[list[Candidate], float]] = deque()

    def parts() -> Iterator[tuple[Part]]:
        for candidates, rows, predictor, done in _plan(log, folds, list(tallies), model):
            owners.append((candidates, done))
            choosers = [candidate.chooser(rows) for candidate in candidates]
            yield (Part(log.take(rows), group[rows], choosers, predictor, tallies[candidates[0]].blank),)

    if executor is None:
        results = (score_part(part) for (part,) in parts())
    else:
        results = ordered_results(executor, score_part, parts(), ahead=PARTS_UNDER_WAY)  # type: ignore[assignment]
    for result in results:
        candidates, done = owners.popleft()
        for candidate, tally in zip(candidates, result, strict=True):
            tallies[candidate].merge(tally)
        progress(done)


def _plan(
    log: Log, folds: Folds, candidates: list[Candidate], model: RewardModel | None
) -> Iterator[tuple[list[Candidate], Ints, Predictor | None, float]]:
    """Who is judged on which rows, and the share of the log then done. Learners learn each fold after it."""
    done = 0.0
    for fold in range(folds.count):
        rows = folds.rows(fold)
        share = len(rows) / len(log)
        judged = [each for each in candidates if not each.learns or folds.judges_learners(fold)]
        predictor = model.predictor(fold) if model and judged and len(rows) else None
        for costly, size in ((False, PART_ROWS), (True, COSTLY_PART_ROWS)):
            if chosen := [candidate for candidate in judged if candidate.costly == costly]:
                used = thinned(rows, math.ceil(share * COSTLY_JUDGED)) if costly else rows
                for start in range(0, len(used), size):
                    yield chosen, used[start : start + size], predictor, done + share * start / len(used)
        done += share
        for candidate in candidates:
            if candidate.learns and fold < folds.count - 1:
                candidate.learn(thinned(rows, math.ceil(share * COSTLY_FITTED)) if candidate.costly else rows)


def score_part(part: Part) -> list[Tally]:
    log, tallies = part.log, [Tally(*part.blank) for _ in part.choosers]
    for rows in log.chunks(np.arange(len(log))):
        logged = part.group[rows], log.arm[rows], log.reward[rows], log.propensity[rows]
        predictions = part.predictor(log, rows) if part.predictor else None
        for chooser, tally in zip(part.choosers, tallies, strict=True):
            probabilities = chooser(log, rows)
            tally.add_choices(*logged, probabilities, predictions)
            tally.unseen += float(probabilities[..., log.shown :].sum()) * (len(rows) if probabilities.ndim == 1 else 1)
    return tallies
