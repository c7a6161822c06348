"""Which columns each feature of a context has, and how they are added as new values appear.

A number or a vector becomes amounts in its feature's columns. Any value may have indicators: columns that it adds 1 to.
`Number.amount` and `Schema.indicators` say which, for single contexts and tables alike.

A row that was learned before a column existed counts as 0 in it. Every encoding here makes that true:
encoding an old row again gives the old vector, padded with zeros.
"""

import copy
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from polyarm.core.errors import InputError, shown
from polyarm.features.contexts import NUMBER, TAGS, TEXT, TIME, VECTOR, Name, Value, as_value, label, words
from polyarm.features.kinds import Number, Tags, Text, Vector, check_vector_length
from polyarm.features.times import Time
from polyarm.features.vocabulary import TermColumns, Vocabulary

MOST_FEATURES = 2048

Feature = Number | Time | Text | Tags


class Schema:
    """The features learned so far. Learning makes a new one, so it can be shared and never half changes."""

    def __init__(self, counts_words: bool = True) -> None:
        self.counts_words = counts_words
        self.features: dict[Name, Feature] = {}
        self.column_names: list[str] = []
        self.length: int | None = None
        """How long each context is, if they are sequences."""
        self.history: list[list[tuple[Name, Value]]] = []
        """For the first context, and each later one that added columns, the values that added them."""
        self.terms = TermColumns()
        self._counted = 0
        """The features so far, with a vector as many as its numbers."""

    def value(self, name: Name, given: Any) -> Value:
        """What was given for a feature, if it is of the feature's kind."""
        value, feature = as_value(name, given), self.features.get(name)
        if value and feature and value[0] != feature.kind:
            if value[0] == NUMBER and isinstance(feature, Text) and feature.numbered and not isinstance(given, bool):
                return TEXT, feature.category(given)
            if value[0] == TEXT and isinstance(feature, Tags):
                return TAGS, (value[1],)
            self.check_kind(name, value[0], given)
        if value and isinstance(feature, Vector):
            check_vector_length(name, feature.first.size, value[1].size)
        return value

    def check_kind(self, name: Name, kind: str, value: object) -> None:
        feature = self.features.get(name)
        if feature and feature.kind != kind:
            raise kind_clash(name, feature.kind, kind, value)

    def check_form(self, length: int | None, filled: bool) -> None:
        """Contexts are all named, or all sequences of one length. `{}` is all missing, for both."""
        if length is not None and length > MOST_FEATURES:
            raise InputError(f"A context has {length:,} values. The limit is {MOST_FEATURES:,}.")
        if length != self.length and (self.features or self.length) and (filled or length == 0):
            given, expected = (
                "named features" if n is None else f"a sequence of {n} values" for n in (length, self.length)
            )
            raise InputError(f"Expected {expected}, like the earlier contexts, but got {given}.")

    def indicators(self, name: Name, content: Any) -> list[int | None]:
        """The columns that a known feature's value adds 1 to. None stands for one that learning it would add."""
        feature = self.features[name]
        if isinstance(feature, Number):
            return [feature.indicator] if feature.late == (content is not None) else []
        if content is None:
            return []
        if isinstance(feature, Time):
            return list(map(feature.columns.get, feature.indicator_names(content)))
        if isinstance(feature, Tags):
            return self._term_indicators(feature.tags, content)
        found = self.terms.indicators(feature.categories, content)
        if feature.words and (terms := words(name, content)):
            found += self._term_indicators(feature.words, terms)
        return found

    def _term_indicators(self, vocabulary: Vocabulary, terms: Iterable[str]) -> list[int | None]:
        return [column for term in terms for column in self.terms.indicators(vocabulary, term)]

    def learned(self, rows: Iterable[Iterable[tuple[Name, Value]]], length: int | None = None) -> "Schema":
        """With columns for these rows' values, which have been checked. An absent name is not missing."""
        new = Schema()
        vars(new).update({name: copy.copy(value) for name, value in vars(self).items()})
        new.length = self.length or length or None
        for row in rows:
            # A vector may be the caller's own array, which the caller is free to change.
            kept = ((name, (VECTOR, value[1].copy()) if value and value[0] == VECTOR else value) for name, value in row)
            added = [(name, value) for name, value in sorted(kept) if new._add(name, value)]
            if added or not new.history:
                new.history.append(added)
        return new

    def _add(self, name: Name, value: Value) -> bool:
        """False if the value has all its columns already."""
        content: Any = value and value[1]
        is_new = name not in self.features
        if is_new:
            if value is None:
                return False
            self.features[name] = self._new_feature(name, *value)
        if None not in self.indicators(name, content):
            return is_new
        feature = self.features[name]
        if isinstance(feature, Number):
            column = self._new_column(f"{label(name)} ({'present' if feature.late else 'missing'})")
            self.features[name] = replace(feature, indicator=column)
        elif isinstance(feature, Text):
            categories = self._with_terms(feature.categories, [content])
            self.features[name] = Text(
                categories, feature.words and self._with_terms(feature.words, words(name, content))
            )
        elif isinstance(feature, Tags):
            self.features[name] = Tags(self._with_terms(feature.tags, content))
        else:
            lacking = [each for each in feature.indicator_names(content) if each not in feature.columns]
            columns = {each: self._new_column(f"{label(name)} ({each})") for each in lacking}
            self.features[name] = replace(feature, columns=feature.columns | columns)
        return True

    def _new_feature(self, name: Name, kind: str, content: Any) -> Feature:
        self._counted += content.size if kind == VECTOR else 1
        if self._counted > MOST_FEATURES:
            raise self._too_many(name, kind, content)
        late = bool(self.history)
        if kind == NUMBER:
            return Number(self._new_column(label(name)), content, late)
        if kind == VECTOR:
            columns = [self._new_column(f"{label(name)}[{at}]") for at in range(content.size)]
            return Vector(columns[0], content, late)
        if kind == TIME:
            return Time(content)
        if kind == TAGS:
            return Tags(Vocabulary(name))
        return Text(Vocabulary(name), Vocabulary(name, of_words=True) if self.counts_words else None)

    def _too_many(self, name: Name, kind: str, content: Any) -> InputError:
        if self._counted == len(self.features) + 1:
            return InputError(
                f"Feature {shown(name)} would be one more than the limit of {MOST_FEATURES:,}. "
                "Give a category as a value, like {'user': 'u17'}, and not as a name."
            )
        size = f", a vector of {content.size:,} numbers," if kind == VECTOR else ""
        return InputError(
            f"Feature {shown(name)}{size} would make {self._counted:,} features, and the limit is {MOST_FEATURES:,}. "
            "Each number of a vector counts as one. Give shorter vectors, such as their first principal components."
        )

    def _with_terms(self, vocabulary: Vocabulary, terms: Iterable[str]) -> Vocabulary:
        for term in terms:
            vocabulary = self.terms.add(vocabulary, term, self._new_column)
        return vocabulary

    def _new_column(self, name: str) -> int:
        self.column_names.append(name)
        return len(self.column_names) - 1


def kind_clash(name: Name, known: str, kind: str, value: object) -> InputError:
    return InputError(
        f"Feature {shown(name)} has been of the kind {known}, but {shown(value)} is of the kind {kind}. "
        "Keep each feature to one kind, with None for a missing value."
    )
