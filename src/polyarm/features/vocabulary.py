"""The columns of categories, tags and words: one each for the first few, and a hashed pool for the rest."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from polyarm.features.contexts import LONGEST_NAME, Name, label

# A linear model costs its width squared, so all vocabularies together get at most 384 + 4 × 32 columns.
OWN_COLUMNS, ALL_OWN_COLUMNS = 48, 384
BUCKETS, POOLS = 32, 4


@dataclass(frozen=True)
class Vocabulary:
    """One feature's categories, its tags, or the words of its text. Each of them is a term."""

    name: Name
    of_words: bool = False
    columns: dict[str, int] = field(default_factory=dict)
    pool: int | None = None

    def own_name(self, term: str) -> str:
        return f"{label(self.name)} (word {term})" if self.of_words else f"{label(self.name)}={term}"

    def bucket_name(self, bucket: int) -> str:
        return f"{label(self.name)} (other {'word ' * self.of_words}{bucket % BUCKETS})"

    def bucket(self, pool: int, term: str) -> int:
        # Python's own hash differs between processes. The product spreads CRC's regular low bits.
        text = f"{self.name}{'~' if self.of_words else '='}{term}"
        code = zlib.crc32(text.encode("utf-8", "surrogatepass")) * 0x9E3779B1 % 2**32
        return pool * BUCKETS + (code * BUCKETS >> 32)


@dataclass
class TermColumns:
    """Gives out the columns that all the vocabularies of a schema share."""

    own: int = 0
    pools: int = 0
    buckets: dict[int, int] = field(default_factory=dict)
    crowded: bool = False
    """Whether a term has been hashed for want of a column. One that is hashed for its length does not count."""

    def indicators(self, vocabulary: Vocabulary, term: str) -> list[int | None]:
        """The term's column, with a None if `add` has something to do."""
        if term in vocabulary.columns:
            return [vocabulary.columns[term]]
        is_short = len(term) <= LONGEST_NAME
        if vocabulary.pool is None or (is_short and self._has_room(vocabulary)):
            return [None]
        column = self.buckets.get(vocabulary.bucket(vocabulary.pool, term))
        return [column, None] if is_short and not self.crowded else [column]

    def add(self, vocabulary: Vocabulary, term: str, new_column: Callable[[str], int]) -> Vocabulary:
        """The vocabulary, with a column for the term."""
        if term in vocabulary.columns:
            return vocabulary
        is_short = len(term) <= LONGEST_NAME
        if is_short and self._has_room(vocabulary):
            self.own += 1
            return replace(vocabulary, columns=vocabulary.columns | {term: new_column(vocabulary.own_name(term))})
        self.crowded |= is_short
        if (pool := vocabulary.pool) is None:
            pool = self.pools % POOLS
            vocabulary = replace(vocabulary, pool=pool)
            self.pools += 1
        if (bucket := vocabulary.bucket(pool, term)) not in self.buckets:
            # A new dict, since a shallow copy of this object shares the old one.
            self.buckets = self.buckets | {bucket: new_column(vocabulary.bucket_name(bucket))}
        return vocabulary

    def _has_room(self, vocabulary: Vocabulary) -> bool:
        return len(vocabulary.columns) < OWN_COLUMNS and self.own < ALL_OWN_COLUMNS
