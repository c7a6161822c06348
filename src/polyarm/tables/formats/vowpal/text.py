"""Vowpal Wabbit's text format: a line for each decision (--cb), or a block with a line for each action (--cb_adf)."""

import functools
import itertools
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from polyarm.core.errors import shown
from polyarm.tables.formats.vowpal.decision import (
    CATEGORY,
    NUMBER,
    TAG,
    UNLABELLED,
    VECTOR,
    Action,
    BadLine,
    Decision,
    Feature,
    Features,
    Records,
    finite,
    refuse_slots,
)

_SHARED = "shared"
# Actions recur from block to block, so this many are kept parsed.
_KEPT = 4096
_LABELLED = re.compile(r"[^|]*?\d:")


class Line(NamedTuple):
    number: int
    shared: bool
    tag: str
    #: The action's number, its cost and its probability.
    label: tuple[int, float, float] | None
    #: The actions that are named with no cost.
    others: tuple[int, ...]
    features: Features


def has_blocks(lines: list[str]) -> bool:
    """Whether these first lines are those of --cb_adf, where a decision takes several lines and labels one."""
    if any(line.lstrip().startswith(_SHARED) for line in lines):
        return True
    blocks = [list(block) for filled, block in itertools.groupby(map(str.strip, lines), bool) if filled]
    one_label = sum(len(block) > 1 and sum(bool(_LABELLED.match(line)) for line in block) <= 1 for block in blocks)
    return 2 * one_label > len(blocks)


def read_lines(text: Iterable[str]) -> Records:
    for line in filter(None, _lines(text)):
        if line.shared:
            raise BadLine("a shared line belongs to --cb_adf, but the lines above are those of --cb.", line.number)
        if line.label is None:
            yield UNLABELLED
        else:
            allowed = (line.label[0], *line.others) if line.others else ()
            yield Decision(line.number, line.features, *line.label, allowed=allowed)


def read_blocks(text: Iterable[str]) -> Records:
    for filled, block in itertools.groupby(_lines(text), bool):
        if filled:
            yield _decision(list(filter(None, block)))


def _decision(lines: list[Line]) -> Decision | str:
    context, actions = (lines[0].features, lines[1:]) if lines[0].shared else ((), lines)
    if not actions:
        raise BadLine("a shared line has no actions below it. Expected a line for each.", lines[0].number)
    labelled = [(place, line.label) for place, line in enumerate(actions) if line.label]
    if late := [line for line in actions if line.shared] or [actions[place] for place, _ in labelled[1:]]:
        what = "a shared line follows other lines" if late[0].shared else "a second action has a cost"
        raise BadLine(f"{what}, within one decision. Expected a blank line between decisions.", late[0].number)
    if not labelled:
        return UNLABELLED
    # The line that bears the label is the chosen one, whatever number the label starts with.
    chosen, (_, cost, probability) = labelled[0]
    offer = tuple(Action(line.tag, line.features) for line in actions)
    return Decision(actions[chosen].number, context, chosen, cost, probability, offer)


def _lines(text: Iterable[str]) -> Iterator[Line | None]:
    """None for a blank line."""
    for number, line in enumerate(text, 1):
        try:
            yield _line(number, line) if line.strip() else None
        except BadLine as error:
            raise BadLine(str(error), number) from None


def _line(number: int, line: str) -> Line:
    head, bar, features = line.partition("|")
    words, tag = head.split(), ""
    if not bar and words != [_SHARED]:
        raise BadLine(f"{shown(line.strip())} has no '|'. Expected a label or nothing, then '|' and features.")
    if words[:1] in (["ccb"], ["slates"]):
        raise refuse_slots()
    if words[:1] == [_SHARED]:
        return Line(number, True, "", None, (), _features(features.rstrip()))
    # A tag starts with an apostrophe, or touches the bar. A label that touches it was not meant as one.
    if words and (words[-1].startswith("'") or not (head[-1].isspace() or _is_label(words[-1]))):
        tag = words.pop().removeprefix("'")
    labels = [_label(word) for word in words if not word.isdecimal()]
    if len(labels) > 1:
        raise BadLine(f"{shown(head.strip())} has several costs. Expected that of the one action that was taken.")
    others = tuple(int(word) for word in words if word.isdecimal())
    return Line(number, False, tag, labels[0] if labels else None, others, _features(features.rstrip()))


def _is_label(word: str) -> bool:
    return word.count(":") == 2 and word.partition(":")[0].isdecimal()


def _label(word: str) -> tuple[int, float, float]:
    if not _is_label(word):
        raise BadLine(f"the label is {shown(word)}. Expected action:cost:probability, such as 2:-1:0.25.")
    action, cost, probability = word.split(":")
    return int(action), finite(cost, "the cost"), finite(probability, "the probability")


@functools.lru_cache(_KEPT)
def _features(text: str) -> Features:
    found = []
    for part in text.split("|"):
        words, namespace, scale, unnamed = part.split(), "", 1.0, []
        if words and not part[0].isspace():
            namespace, colon, weight = words.pop(0).partition(":")
            scale = finite(weight, f"the weight of the namespace {shown(namespace)}") if colon else 1.0
        for word in words:
            name, colon, value = word.partition(":")
            if not colon:
                found.append(token(namespace, word))
            elif not _is_number(value):
                found.append(Feature(namespace, name, CATEGORY, value))
            elif name:
                found.append(Feature(namespace, name, NUMBER, scale * finite(value, f"the feature {shown(name)}")))
            else:
                unnamed.append(scale * finite(value, "a feature"))
        if unnamed:
            found.append(Feature(namespace, "", VECTOR, tuple(unnamed)))
    return tuple(found)


def token(namespace: str, word: str) -> Feature:
    """A word with no number: a category if it is spelled name=value, and otherwise a tag."""
    name, _, value = word.partition("=")
    return Feature(namespace, name, CATEGORY, value) if name and value else Feature(namespace, word, TAG, None)


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return "_" not in text
