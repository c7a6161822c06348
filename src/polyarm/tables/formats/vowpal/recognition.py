"""Telling these logs from other text, by their start."""

import re

# It ends in a probability, which a time of day does not.
_LABEL = r"\d+:[^\s:|]+:(0?\.\d+|1(\.0*)?|[\d.]+[eE]-\d+)(?=[\s|])"
_FIRST_IS_LABELLED = re.compile(r"\s*\d+:[^\s|,;]+[^|\r\n,;]*\||\s*(ccb|slates) shared\b")
_FIRST_HAS_BAR = re.compile(r"\s*(shared\b|[\d \t]*\S*[ \t]*\|([ \t]|\S+ ))")
_LABELLED = re.compile(rf"^[\d \t]*{_LABEL}[^|\r\n]*\|", re.MULTILINE)
_JSON_LINE = re.compile(r"\s*(\{|\[[^\r\n]*\]\s*\{)")
_EVENT = re.compile(r'"_(label_cost|outcomes)"\s*:')
_FEATURES = re.compile(r'"(c|_multi)"\s*:\s*[\[{]')


def is_dsjson(start: str) -> bool:
    return bool(_JSON_LINE.match(start) and _EVENT.search(start) and _FEATURES.search(start))


def is_text(start: str) -> bool:
    """A table whose columns are parted by bars is not: its first line has names, and no other has such a label."""
    return bool(_FIRST_IS_LABELLED.match(start) or (_FIRST_HAS_BAR.match(start) and _LABELLED.search(start)))
