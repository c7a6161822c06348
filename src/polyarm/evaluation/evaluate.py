"""`evaluate`: what would other policies have earned on a log of past decisions?"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from polyarm.bandit.bandit import Bandit
from polyarm.core.errors import InputError, listed, shown
from polyarm.core.numerics.random import seed_word
from polyarm.evaluation.candidates.bandit import BanditCandidate
from polyarm.evaluation.candidates.candidate import Candidate, TableCandidate
from polyarm.evaluation.candidates.entries import Entry, arms_of, read_entries, usual_entries
from polyarm.evaluation.candidates.policy import PolicyCandidate, check_rewards
from polyarm.evaluation.estimators.estimate import ESTIMATORS, MODELLED, Baseline, estimate, groups_of, is_steady
from polyarm.evaluation.estimators.replay import replay
from polyarm.evaluation.estimators.reward_model import RewardModel
from polyarm.evaluation.estimators.scoring import score
from polyarm.evaluation.estimators.sums import WeightedSums
from polyarm.evaluation.log.diagnostics import examine
from polyarm.evaluation.log.folds import split
from polyarm.evaluation.log.log import Log
from polyarm.evaluation.log.order import looks_adaptive
from polyarm.evaluation.log.reading import ESTIMATE, Columns, read_log
from polyarm.evaluation.report.notes import method_notes, weight_notes
from polyarm.evaluation.report.report import CandidateResult, Report
from polyarm.evaluation.report.verdicts import judge
from polyarm.models.model import Model
from polyarm.simulation.progress import progress_bar
from polyarm.tables.table import Table


def evaluate(
    log: object,
    policies: object = None,
    *,
    arm: str | None = None,
    reward: str | None = None,
    propensity: str | float | None = None,
    context: str | Iterable[str] | None = None,
    unit: str | None = None,
    position: str | None = None,
    slate: str | None = None,
    eligible: str | None = None,
    arm_features: object = None,
    encoding: str | None = None,
    estimator: str = "dr",
    model: Model | None = None,
    adaptive: bool | None = None,
    seed: int | None = None,
    executor: object = None,
    progress: bool | None = None,
) -> Report:
    """Estimate what each candidate would have earned on the log's decisions, and whether that beats the log.

    A candidate is a policy (or its text), a fitted `Bandit` that has not seen the log, or a table of
    probabilities. Give a list of them, a dict by name, or none for each fixed arm and the usual learners.

    `arm`, `reward` and `propensity` name columns, and default to those names. `propensity` may also be one
    number, or "estimate". `context` names what was known before each decision, `unit` the user behind repeated
    rows, `position` the place in a slate, `slate` what its rows share, and `eligible` the arms on offer, with or
    without their features. `arm_features` is a dict by name, or a table with an `arm` column. The log of an
    experiment, of Vowpal Wabbit or of Azure Personalizer needs no names.
    `encoding` is that of the files, if they are text; left out, it is guessed.

    `estimator` is "dr", "ips", "snips", "dm" or "replay". `model` predicts rewards for "dr" and "dm": `Linear()` with a
    context and `Sparse(discount=1)` with offers, unless given. `adaptive` says whether a learning policy wrote the log,
    in the order of its rows; left out, the propensities tell. `seed` fixes the folds. An `executor` (a Dask client, or
    one from `concurrent.futures`) scores parts of the log and fits slow learners, with the same result.

    >>> import polyarm as pa
    >>> log = {"arm": ["a", "b", "a", "b"], "reward": [1, 0, 0, 1], "propensity": [0.5, 0.5, 0.25, 0.75]}
    >>> evaluate(log, [pa.Always("a")], estimator="ips").summary()["policy", "value", "verdict"].rows()
    [('logged', 0.5, None), ("Always('a')", 0.5, 'cannot tell')]
    """
    _check_options(estimator, model, adaptive)
    # Every candidate gets the same seed, so that none depends on the others in the call.
    fold_seed, own_seed = np.random.default_rng(int(seed_word(seed))).integers(2**62, size=2).tolist()
    entries = None if policies is None else read_entries(policies, encoding)
    if context is not None:
        context = list(context) if isinstance(context, Iterable) and not isinstance(context, str) else [context]
    columns = Columns(arm, reward, propensity, context, unit, position, eligible, encoding, slate, arm_features)
    given = read_log(log, columns, [name for entry in (entries or {}).values() for name in arms_of(entry)])
    if estimator == "replay" and given.position is not None:
        raise InputError("Replay follows one choice at a time, not a slate. Use 'dr', or one position's rows.")
    if model is not None:
        check_rewards(model, model.reward_range, given)

    estimated = isinstance(propensity, str) and propensity == ESTIMATE
    if estimated:
        from polyarm.evaluation.log.propensities import estimate_propensities

        given = replace(given, propensity=estimate_propensities(given))
    if adaptive is None:
        adaptive = given.adaptive or (not estimated and looks_adaptive(given))
    given = replace(given, adaptive=adaptive)
    findings = examine(given)
    clean = given.without(findings.leaks)
    candidates = {
        name: _candidate(entry, given, clean, own_seed, estimator)
        for name, entry in (entries or usual_entries(clean)).items()
    }
    notes = [*findings.notes, *method_notes(clean, candidates, estimator, estimated)]

    group = groups_of(len(clean), clean.unit)
    baseline = Baseline(clean.reward, group, adaptive, is_steady(clean))
    new_sums = baseline.sums_factory(estimator)
    sums: dict[Candidate, WeightedSums] = {}
    for name, candidate in candidates.items():
        if estimator == "replay" and isinstance(candidate, PolicyCandidate) and candidate.learns:
            sums[candidate] = new_sums()
            steps = replay(candidate, group, sums[candidate])
            notes.append(f"The value of {name} is its mean over its first {steps:,} steps, from knowing nothing.")
    folds = split(clean, fold_seed)
    reward_model = RewardModel(clean, folds, baseline, model) if estimator in MODELLED else None
    with progress_bar("Evaluating", progress) as show:
        left = [candidate for candidate in candidates.values() if candidate not in sums]
        sums |= score(clean, folds, group, left, new_sums, reward_model, executor, show)

    results = []
    for name, candidate in candidates.items():
        objection = findings.objection
        if isinstance(candidate, BanditCandidate) and candidate.contextual and findings.leaks:
            objection = objection or f"It was shown {listed(findings.leaks)}, which gives away the reward."
        found = estimate(sums[candidate], baseline, estimator, candidate.learns)
        verdict = judge(found, baseline, len(candidates), objection)
        results.append(CandidateResult(name, found, verdict, candidate.as_bandit))
    title = f"{clean.name}: {len(clean):,} decisions among {clean.shown:,} arms; {ESTIMATORS[estimator]}"
    return Report(title, clean.reward_name, baseline, results, notes + weight_notes(clean, results))


def _check_options(estimator: object, model: object, adaptive: object) -> None:
    if not isinstance(estimator, str) or estimator not in ESTIMATORS:
        raise InputError(f"The estimator is {shown(estimator)}. Expected one of {listed(ESTIMATORS)}.")
    if model is not None and not isinstance(model, Model):
        raise InputError(f"The model is {shown(model)}. Expected a model, such as Linear(), or None.")
    if model is not None and estimator not in MODELLED:
        raise InputError(f"The estimator {estimator!r} uses no model. Leave the model out, or use 'dr'.")
    if adaptive is not None and not isinstance(adaptive, bool):
        raise InputError(f"adaptive is {shown(adaptive)}. Expected True, False or None.")


def _candidate(entry: Entry, given: Log, clean: Log, seed: int, estimator: str) -> Candidate:
    if isinstance(entry, Table):
        return TableCandidate(entry, clean)
    if isinstance(entry, Bandit):
        return BanditCandidate(entry, given)
    return PolicyCandidate(entry, clean, seed, explores=estimator == "replay")
