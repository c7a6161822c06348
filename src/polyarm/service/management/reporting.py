"""An experiment's report: the figures, the verdict in plain words, and the alarms."""

from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np

from polyarm.core.arrays import Ints
from polyarm.core.errors import listed, shown
from polyarm.inference.stopping import Comparison
from polyarm.service import clock
from polyarm.service.commits.group_committer import GroupCommitter
from polyarm.service.management.catalogue_report import catalogue_findings
from polyarm.service.messages.replies import Alarm, ArmReport, Interval, Period, Report, known
from polyarm.service.state.experiment_state import ExperimentState
from polyarm.service.state.settled_rewards import ANSWERED, SETTLED, SILENT

# An arm is silent when this many rewards were due and none came: e⁻²⁵ by chance, and unlikely even if its
# rate has merely halved.
_REWARDS_MISSED = 25
_NEVER_ANSWERED = 2_000


def report(committer: GroupCommitter, name: str) -> Report:
    with committer.transaction_on(name) as (head, state):
        state.update_figures(committer.writer, head)
        latest = committer.writer.run(
            "SELECT time FROM polyarm_decisions WHERE experiment = ? AND number > ? ORDER BY number DESC LIMIT 1",
            head.key,
            head.settled,
        )
        # With many arms the rest is slow, so it is done on a copy, for which no commit waits.
        rewards, catalogue = deepcopy((state.rewards, state.catalogue))
        state = replace(state, rewards=rewards, catalogue=catalogue, traffic=state.traffic.copied())
    return _report(name, state, latest[0][0] if latest else None)


def _report(name: str, state: ExperimentState, latest_waiting: int | None) -> Report:
    starts, traffic = state.traffic.table(len(state.roster.arms) or 1)
    if state.catalogue:
        findings = catalogue_findings(state.catalogue)
        findings["alarms"] = _alarms(state, [])
    else:
        findings = _findings(state, traffic.sum(axis=0))
    if not findings["exact"]:
        findings["explanation"] += " With no reward_range, the confidence is asymptotic: it holds as the samples grow."
    return Report(
        name=name,
        policy=repr(state.learner.bandit.policy),
        **state.settings.model_dump(),
        context=state.form,
        **findings,
        decisions=int(traffic.sum()),
        settled=state.rewards.settled,
        waiting=int(traffic.sum()) - state.rewards.settled,
        waiting_until=None if latest_waiting is None else clock.moment(latest_waiting + state.wait_microseconds),
        period=state.traffic.width / clock.SECOND,
        traffic=[
            Period(start=clock.moment(start), decisions=row)
            for start, row in zip(starts, traffic.tolist(), strict=True)
        ],
    )


def _findings(state: ExperimentState, decisions: Ints) -> dict[str, Any]:
    """The fields of a `Report` that say what was found among listed arms."""
    settings, roster, evidence = state.settings, state.roster, state.rewards.evidence
    active = np.array(roster.active)
    # With no range promised, a run of zeros says nothing of how large a reward can be.
    scale_known = settings.reward_range is not None or evidence.squared_deviations > 0
    comparison = evidence.compare(active, settings.margin if scale_known else None)
    mismatched = evidence.mismatched(active)
    alarms = _alarms(state, mismatched)
    if mismatched:
        comparison = comparison._replace(verdict="running")

    figures = np.full((6, len(roster.arms)), np.nan)
    figures[:3], figures[3:, active] = evidence.values(), comparison.gaps
    figures[:3, evidence.counts == 0] = np.nan
    columns = "arm", "status", "decisions", "count", "value", "low", "high", "gap", "gap_low", "gap_high"
    counts = decisions.tolist(), evidence.counts.astype(int).tolist()
    rows = zip(roster.arms, roster.statuses, *counts, *known(figures), strict=True)
    leader = None if comparison.leader is None else roster.arms[comparison.leader]
    return {
        "verdict": comparison.verdict,
        "winner": leader if comparison.verdict == "winner" else None,
        "leader": leader,
        "concluded": None if roster.concluded is None else roster.arms[roster.concluded],
        "explanation": _explanation(state, comparison, alarms),
        "exact": evidence.exact,
        "alarms": alarms,
        "arms": [ArmReport.model_validate(dict(zip(columns, row, strict=True))) for row in rows],
        "gain": Interval.of(np.ravel(evidence.gain() or [np.nan] * 3)),
        "compared": evidence.contest_count,
    }


def _explanation(state: ExperimentState, comparison: Comparison, alarms: list[Alarm]) -> str:
    roster, evidence = state.roster, state.rewards.evidence
    if any(alarm.kind == "sample_ratio" for alarm in alarms):
        return "No verdict can be given while the arms' samples do not match their shares of traffic."
    if len(roster.active) < 2:
        return "Only one arm is active, so there is nothing to compare."
    if comparison.leader is None:
        if evidence.counts.sum() > 1 and not evidence.contest_count:
            return (
                "No verdict yet. It rests on decisions that every active arm had a chance to win, "
                "and none of those has settled since the last arm joined."
            )
        return "No verdict yet: too few decisions have settled."
    leader = shown(roster.arms[comparison.leader])
    if comparison.verdict == "winner":
        words = f"{leader} beats every other active arm, with 95% confidence."
        words += " But look into the alarm before acting on it." if alarms else " It is safe to stop."
    elif comparison.verdict == "equivalent":
        words = f"The arms are within {state.settings.margin:g} of each other, with 95% confidence. Any will do."
    elif comparison.gaps.value.any():
        words = f"{leader} is ahead, but that could still be chance. Keep it running."
    else:
        words = "No arm is ahead so far. Keep it running."
    if state.rewards.below_top:
        words += " Arms are compared at the top of their slates."
    return words


def _alarms(state: ExperimentState, mismatched: list[int]) -> list[Alarm]:
    roster, answers, alarms = state.roster, state.rewards.answers, []
    if mismatched:
        message = (
            f"The samples of {listed([roster.arms[index] for index in mismatched])} do not match the traffic "
            "sent to them. Check that rewards are reported in the same way for every arm."
        )
        alarms.append(Alarm(kind="sample_ratio", message=message))
    # Each rate is understated by a few rewards, since one lucky early reward promises little.
    rates = np.maximum(answers[:, ANSWERED] - 4, 0) / np.maximum(answers[:, SETTLED] - answers[:, SILENT], 1)
    missed = rates * answers[:, SILENT]
    silent = [index for index in roster.active or [0] if missed[index] > _REWARDS_MISSED]
    if silent:
        whose = "" if roster.open else f" for {listed([roster.arms[index] for index in silent])}"
        message = (
            f"Rewards have stopped coming{whose}: none for "
            f"the last {answers[silent, SILENT].sum():,} settled decisions. Check the code that sends them."
        )
        alarms.append(Alarm(kind="rewards_stopped", message=message))
    elif not answers[:, ANSWERED].any() and answers[:, SETTLED].sum() >= _NEVER_ANSWERED:
        message = (
            f"No reward has come in time for any of {answers[:, SETTLED].sum():,} settled decisions. "
            "Check that rewards are sent with the decision's id, before the wait ends."
        )
        alarms.append(Alarm(kind="rewards_stopped", message=message))
    if state.learner.refused:
        message = (
            f"The policy could not learn from {state.learner.refused:,} decisions, though they are logged and "
            f"counted. The last was refused thus: {state.learner.refusal}"
        )
        alarms.append(Alarm(kind="not_learned", message=message))
    return alarms
