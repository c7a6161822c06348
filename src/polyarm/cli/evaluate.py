"""`polyarm evaluate`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from polyarm.cli import options
from polyarm.cli.output import note, save, show
from polyarm.core.errors import InputError, shown

if TYPE_CHECKING:
    from polyarm.evaluation.report.report import Report

_MOST_REASONS = 6


def _column(help: str) -> Any:
    return typer.Option(metavar="COLUMN", help=help)


def _file(name: str, help: str, exists: bool = False) -> Any:
    return typer.Option(name, metavar="FILE", dir_okay=False, exists=exists, help=help)


def evaluate(
    log: Annotated[
        Path, typer.Argument(metavar="LOG", help="A table with a row for each past decision, or a Vowpal Wabbit log.")
    ],
    arm: options.Arm = None,
    reward: Annotated[str | None, _column("What each decision earned.")] = None,
    propensity: Annotated[
        str | None, _column("The chance that the logged arm had. Or one number, such as 1/3, or 'estimate'.")
    ] = None,
    context: Annotated[list[str] | None, _column("Known before the decision. Repeat it, or use commas.")] = None,
    unit: Annotated[str | None, _column("The user, where one has several rows.")] = None,
    position: Annotated[str | None, _column("The place in a slate.")] = None,
    slate: Annotated[str | None, _column("What the rows of one slate share, if they are not in order.")] = None,
    eligible: Annotated[str | None, _column("The arms on offer in each row, with or without features.")] = None,
    arm_features: Annotated[
        Path | None, _file("--arm-features", "A table of the arms' features, with an 'arm' column.", True)
    ] = None,
    encoding: options.Encoding = None,
    policy: options.Policies = None,
    bandit: Annotated[list[Path] | None, _file("--bandit", "A saved bandit, as a candidate.", True)] = None,
    probabilities: Annotated[
        list[Path] | None, _file("--probabilities", "A candidate's probabilities: a column for each arm.", True)
    ] = None,
    estimator: Annotated[str, typer.Option(metavar="NAME", help="dr, ips, snips, dm or replay.")] = "dr",
    adaptive: Annotated[
        bool | None, typer.Option(help="Whether a learning policy wrote the log. [default: the propensities tell]")
    ] = None,
    seed: options.Seed = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
    plot: options.Plot = None,
    page: Annotated[Path | None, _file("--report", "Write one HTML page to send on.")] = None,
    winner: Annotated[Path | None, _file("--save", "Save the winner as a bandit. Fails if there is none.")] = None,
) -> None:
    """Estimate what other policies would have earned on a log of past decisions.

    With no candidate, each fixed arm and the usual learners are tried, and ranked.
    """
    inputs = [log, *(bandit or ()), *(probabilities or ()), *filter(None, [arm_features])]
    _check_outputs([path for path in (plot, page, winner) if path], inputs)

    import polyarm as pa
    from polyarm.core import executors

    candidates: dict[str, object] = {repr(each): each for each in map(pa.parse_policy, policy or ())}
    candidates |= {str(path): pa.Bandit.load(path) for path in bandit or ()}
    candidates |= {str(path): path for path in probabilities or ()}
    with executors.scheduler(scheduler) as executor:
        report = pa.evaluate(
            log,
            candidates or None,
            arm=arm,
            reward=reward,
            propensity=_propensity(propensity),
            context=options.split_names(context),
            unit=unit,
            position=position,
            slate=slate,
            eligible=eligible,
            arm_features=arm_features,
            encoding=encoding,
            estimator=estimator,
            adaptive=adaptive,
            seed=seed,
            executor=executor,
        )

    summary = report.summary() if candidates else report.ranking()
    note(report.title)
    show(summary if as_json else summary.with_columns(summary["effective_rows"].round()), as_json)
    _explain(report, summary["policy"].to_list())
    if plot:
        save(report.plot(), plot)
    if page:
        page.write_text(report.to_html(), encoding="utf-8")
        note(f"Wrote {page}")
    if winner:
        if report.best is None:
            raise InputError(f"No policy or bandit is better than the logged policy, so {winner} was not written.")
        report.best.save(winner)
        note(f"Saved {report.best.policy!r} as {winner}")


def _check_outputs(outputs: list[Path], inputs: list[Path]) -> None:
    """Refuse now what would fail, or destroy a file, after a long run."""
    taken = {path.resolve() for path in inputs}
    for path in outputs:
        if not path.parent.is_dir():
            raise InputError(f"Cannot write {shown(str(path))}: there is no folder {shown(str(path.parent))}.")
        if path.resolve() in taken:
            raise InputError(f"{shown(str(path))} is named twice, and would be overwritten. Choose another name.")
        taken.add(path.resolve())


def _propensity(text: str | None) -> str | float | None:
    found = re.fullmatch(r"(-?[0-9]*\.?[0-9]+(?:[eE]-?[0-9]+)?)(?:/([1-9][0-9]*))?", text or "")
    return float(found[1]) / float(found[2] or 1) if found else text


def _explain(report: "Report", order: list[str]) -> None:
    note(report.conclusion)
    for text in report.notes:
        note(text)
    reason_of = dict(report.diagnostics()["policy", "reason"].drop_nulls().rows())
    names_by_reason: dict[str, list[str]] = {}
    for name in order:
        if name in reason_of and reason_of[name] not in report.notes:
            names_by_reason.setdefault(reason_of[name], []).append(name)
    reasons = list(names_by_reason.items())
    for reason, names in reasons[:_MOST_REASONS]:
        others = f" and {len(names) - 1} more" if len(names) > 1 else ""
        note(f"{names[0]}{others}: {reason}")
    if left := sum(len(names) for _, names in reasons[_MOST_REASONS:]):
        note(f"--report FILE gives the reasons for the other {left}.")
