"""From a log's features, of which there may be millions, to a few fields: numbers, categories, tags and vectors."""

from collections import Counter, defaultdict
from typing import Any

from polyarm.tables.formats.vowpal.decision import CATEGORY, NUMBER, TAG, VECTOR, Feature, Features

# Every field of the context is paired with every field of the actions. These keep the pairs within a bandit's limit.
MOST_NAMED, MOST_NAMESPACES = 80, 24
# A namespace with more numbers than this that are nearly always there, such as an embedding, is one vector.
MOST_APART = 32
MOST_ITEMS, LONGEST_VECTOR, LONGEST_NAME = 4096, 8192, 200
# When there are more names than this to count, the rarer half is forgotten.
MOST_COUNTED = 500_000
OTHER = "other"

Key = tuple[str, str, str]


class Census:
    """How often each feature is used by one side of a log: its contexts, or its actions."""

    def __init__(self) -> None:
        self.counts: Counter[Key] = Counter()
        self.namespaces: Counter[str] = Counter()
        self.lengths: dict[Key, int] = {}
        #: Categories that have several values at once.
        self.repeated: set[Key] = set()

    def add(self, features: Features) -> None:
        keys = [feature[:3] for feature in features if feature.kind != TAG]
        distinct = dict.fromkeys(keys)
        self.counts.update(iter(distinct))
        self.namespaces.update(iter(dict.fromkeys(feature.namespace for feature in features)))
        if len(distinct) < len(keys):
            self.repeated.update(key for key, count in Counter(keys).items() if count > 1 and key[2] == CATEGORY)
        for feature in features:
            if feature.kind == VECTOR:
                self.lengths[feature[:3]] = max(self.lengths.get(feature[:3], 0), len(feature.value))
        if len(self.counts) > MOST_COUNTED:
            self.counts = Counter(dict(self.counts.most_common(MOST_COUNTED // 2)))


class Fields:
    """The commonest numbers, categories and vectors get a field each. All else is a tag of its namespace."""

    def __init__(self, census: Census) -> None:
        #: Each field's kind, by name.
        self.kinds: dict[str, str] = {}
        #: Whether some numbers count only by being there.
        self.lost_numbers = False
        self._lengths: dict[str, int] = {}
        # A feature's field, and its place if that is a vector of named numbers.
        self._places: dict[Key, tuple[str, int]] = {}
        for namespace, keys in _runs_of_numbers(census).items():
            field = self._add(namespace or "numbers", VECTOR)
            self._lengths[field] = len(keys)
            self._places |= {key: (field, place) for place, key in enumerate(keys)}
        left = [key for key, _ in census.counts.most_common() if key not in self._places]
        for key in left[:MOST_NAMED]:
            field = self._add(".".join(filter(None, key[:2])) or "numbers", TAG if key in census.repeated else key[2])
            self._places[key] = field, 0
            if key in census.lengths:
                self._lengths[field] = min(census.lengths[key], LONGEST_VECTOR)
        self._tags = {
            namespace: self._add(namespace or "tags", TAG)
            for namespace, _ in census.namespaces.most_common(MOST_NAMESPACES)
        }
        self._other = self._add(OTHER, TAG)

    def _add(self, name: str, kind: str) -> str:
        name = name[:LONGEST_NAME]
        while name in self.kinds:
            name += "_"
        self.kinds[name] = kind
        return name

    def values(self, features: Features) -> dict[str, Any]:
        """One context's or action's features, by field. A number that is given twice is added up."""
        found: dict[str, Any] = {}
        for feature in features:
            field, place = self._places.get(feature[:3]) or self._as_tag(feature)
            kind, value = self.kinds[field], feature.value
            if kind == TAG:
                if len(tags := found.setdefault(field, [])) < MOST_ITEMS:
                    tags.append(value if place == 0 else _spelled(feature, field == self._other))
            elif kind == VECTOR:
                vector = found.get(field) or found.setdefault(field, [0.0] * self._lengths[field])
                for at, number in enumerate(value[: len(vector)] if feature.kind == VECTOR else [value], place):
                    vector[at] += number
            else:
                found[field] = found.get(field, 0.0) + value if kind == NUMBER else value
        return found

    def _as_tag(self, feature: Feature) -> tuple[str, int]:
        self.lost_numbers |= feature.kind in (NUMBER, VECTOR) and feature.value != 1
        return self._tags.get(feature.namespace, self._other), -1


def _spelled(feature: Feature, with_namespace: bool) -> str:
    word = f"{feature.name}={feature.value}" if feature.kind == CATEGORY else feature.name
    return f"{feature.namespace}.{word}" if with_namespace else word


def _runs_of_numbers(census: Census) -> dict[str, list[Key]]:
    usual: defaultdict[str, list[Key]] = defaultdict(list)
    for key, count in census.counts.items():
        if key[2] == NUMBER and 2 * count > census.namespaces[key[0]]:
            usual[key[0]].append(key)
    common = [namespace for namespace, _ in census.namespaces.most_common() if len(usual[namespace]) > MOST_APART]
    return {namespace: usual[namespace][:LONGEST_VECTOR] for namespace in common[:MOST_NAMESPACES]}
