"""A log of Vowpal Wabbit's as a table: arm, reward, propensity, eligible, and a column for each field of the context.

The file is read twice: once to count its features, which settles the fields, and once to fill them.
"""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import IO, Any

import numpy as np
import polars as pl

from polyarm.core.errors import InputError
from polyarm.tables import limits
from polyarm.tables.formats.frames import from_frame
from polyarm.tables.formats.vowpal.decision import CATEGORY, NUMBER, TAG, VECTOR, Action, BadLine, Decision, Records
from polyarm.tables.formats.vowpal.dsjson import read_events
from polyarm.tables.formats.vowpal.fields import Census, Fields
from polyarm.tables.formats.vowpal.recognition import is_dsjson
from polyarm.tables.formats.vowpal.text import has_blocks, read_blocks, read_lines
from polyarm.tables.table import CONTEXT_PREFIX, Table

_TYPES = {NUMBER: pl.Float64, CATEGORY: pl.String, TAG: pl.List(pl.String), VECTOR: pl.List(pl.Float64)}
_BATCH_ROWS = 10_000
# An action whose features take more characters than this is named by their hash.
_LONGEST_SPELLED = 60


def read_vowpal(text: IO[str], name: str, start: str) -> Table:
    """`start` is the first part of the text."""
    parse: Callable[[Iterable[str]], Records] = (
        read_events if is_dsjson(start) else read_blocks if has_blocks(start.splitlines()) else read_lines
    )
    try:
        contexts, actions, notes = _survey(parse(_lines(text, name)), name)
        frames, batch, lines = [], [], []
        for decision in parse(_lines(text, name)):
            if isinstance(decision, Decision):
                batch.append(_row(decision, contexts, actions))
                lines.append(decision.line)
                if len(batch) == _BATCH_ROWS:
                    frames.append(_frame(batch, contexts))
                    batch.clear()
    except BadLine as error:
        raise InputError(f"{name}, line {error.line}: {error}") from None
    frame = pl.concat([*frames, _frame(batch, contexts)], how="diagonal_relaxed", rechunk=True)
    if contexts.lost_numbers or actions.lost_numbers:
        notes.append("The log has very many numeric features, so the rarer ones count only as present or absent.")
    gaps = np.setdiff1d(np.arange(lines[-1]), np.array(lines) - 1)
    return replace(from_frame(frame, name, first_row=1), gaps=(gaps,), notes=tuple(notes), decisions=True)


def _lines(text: IO[str], name: str) -> Iterator[str]:
    text.seek(0)
    size = 0
    while line := text.readline(limits.MOST_HELD_BYTES + 1 - size):
        size += len(line)
        limits.check_size(name, size, limits.MOST_HELD_BYTES, "bytes")
        yield line


def _survey(records: Records, name: str) -> tuple[Fields, Fields, list[str]]:
    """The fields of the contexts and of the actions, and what a reader should know about the log."""
    contexts, actions, left_out, dropped = Census(), Census(), Counter[str](), set()
    described = None
    for record in records:
        if isinstance(record, str):
            left_out[record] += 1
            continue
        if described not in (None, bool(record.actions)):
            raise BadLine("some decisions list their actions in '_multi' and some do not.", record.line)
        described = bool(record.actions)
        dropped.add(record.dropped)
        contexts.add(record.context)
        for action in record.actions:
            actions.add(action.features)
    notes = [f"Records {reason} were left out: {count:,}." for reason, count in left_out.items()]
    if described is None:
        raise InputError(" ".join([f"{name} has no decision with a cost and a probability.", *notes]))
    if len(dropped) > 1:
        notes.append("The logger dropped more events at some times than at others. Values are for those it kept.")
    return Fields(contexts), Fields(actions), ["Each reward is the logged cost with its sign changed.", *notes]


def _row(decision: Decision, contexts: Fields, actions: Fields) -> dict[str, Any]:
    arm: int | str = decision.chosen
    offer: Any = decision.allowed
    if decision.actions:
        names = _names(decision.actions)
        arm = names[decision.chosen]
        offer = {name: actions.values(action.features) for name, action in zip(names, decision.actions, strict=True)}
    row = {"arm": arm, "reward": 0.0 - decision.cost, "propensity": decision.probability}
    context = {CONTEXT_PREFIX + field: value for field, value in contexts.values(decision.context).items()}
    return row | {"eligible": json.dumps(offer) if offer else None} | context


def _frame(rows: list[dict[str, Any]], contexts: Fields) -> pl.DataFrame:
    """With only the columns that these rows use."""
    types: dict[str, Any] = {CONTEXT_PREFIX + field: _TYPES[kind] for field, kind in contexts.kinds.items()}
    types["eligible"] = pl.String
    names = dict.fromkeys(name for row in rows for name in row)
    return pl.DataFrame([pl.Series(name, [row.get(name) for row in rows], types.get(name)) for name in names])


def _names(actions: tuple[Action, ...]) -> list[str]:
    """An action's place in the list is not its identity. Its tag or id is, or failing that its features.

    Tags count only if each action has one and they differ. Otherwise they name the event, and may give away the choice.
    """
    for names in [action.tag for action in actions], list(map(_id, actions)):
        if all(names) and len(set(names)) > min(len(names) - 1, 1):
            break
    else:
        names = list(map(_spelled, actions))
    # An action that is listed twice has a probability for each time.
    seen = Counter[str]()
    for place, name in enumerate(names):
        seen[name] += 1
        names[place] += f" #{seen[name]}" * (seen[name] > 1)
    return names


def _id(action: Action) -> str:
    ids = (each.value for each in action.features if each.name.lower() == "id" and each.kind in (CATEGORY, NUMBER))
    return str(next(ids, "")).removesuffix(".0")


def _spelled(action: Action) -> str:
    words = sorted(
        f"{namespace}{'.' * bool(namespace)}{name}{'' if kind == TAG else f'={value}'}"
        for namespace, name, kind, value in action.features
    )
    text = " ".join(words) or "(no features)"
    if len(text) <= _LONGEST_SPELLED:
        return text
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=8).hexdigest()
