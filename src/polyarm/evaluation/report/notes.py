"""What a reader should know about how a report was made."""

from polyarm.evaluation.candidates.candidate import Candidate
from polyarm.evaluation.candidates.policy import COSTLY_FITTED, COSTLY_JUDGED
from polyarm.evaluation.estimators.estimate import is_steady
from polyarm.evaluation.log.log import Log
from polyarm.evaluation.report.report import CandidateResult

# A row is worth a remark when it stands for this share of the log.
HEAVY_SHARE = 0.02
HEAVY_WEIGHT = 20


def method_notes(log: Log, candidates: dict[str, Candidate], estimator: str, estimated: bool) -> list[str]:
    notes = []
    if estimated:
        notes.append(
            "The propensities were estimated. The results hold only if the logged choices depended on nothing "
            "but the context named here, and on that smoothly; no interval allows for anything else."
        )
    if log.adaptive:
        notes.append(
            "The log is taken to be adaptive and in the order of time. Each row is judged with earlier rows "
            f"alone, and {'verdicts' if is_steady(log) else 'intervals and verdicts'} are more cautious."
        )
    if log.position is not None:
        notes.append(
            "Values are for one position of a slate. A learner ranks distinct arms; a fixed arm is valued as if "
            "it stood in each position in turn."
        )
    if estimator == "dm":
        notes.append("The direct method trusts its model, so its intervals and verdicts are the doubly robust ones.")
    if blind := [name for name, candidate in candidates.items() if candidate.ignores_features]:
        notes.append(f"{', '.join(blind)} cannot use the arms' features, and went by their names alone.")
    for name, candidate in candidates.items():
        if candidate.costly and len(log) > (COSTLY_FITTED if candidate.learns else COSTLY_JUDGED):
            fitted = f"fitted on at most {COSTLY_FITTED:,} rows and " if candidate.learns else ""
            notes.append(f"{name} is slow on a long log, so it was {fitted}judged on at most {COSTLY_JUDGED:,}.")
    return notes


def weight_notes(log: Log, results: list[CandidateResult]) -> list[str]:
    heaviest = max(results, key=lambda result: result.estimate.largest_weight)
    weight = heaviest.estimate.largest_weight
    if weight <= max(HEAVY_SHARE * len(log), HEAVY_WEIGHT):
        return []
    return [
        f"The largest weight is {weight:,.0f}, for {heaviest.name}: one row stands for that many of the "
        f"log's {len(log):,}."
    ]
