"""The contexts and arms of a table, encoded once in each form that some policy asks for."""

import functools
import io
from collections.abc import Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from polyarm.core.arrays import Floats, Ints
from polyarm.features.encoder import Encoder
from polyarm.features.hashed.offers import RequestEncoder

if TYPE_CHECKING:
    import polars as pl


class Parts(NamedTuple):
    """Encoded contexts or arms, end to end. Part i is `numbers[starts[i] : starts[i + 1]]`."""

    numbers: Floats
    starts: Ints

    @classmethod
    def of(cls, parts: Iterable[bytes]) -> "Parts":
        held = io.BytesIO()
        sizes = np.fromiter(map(held.write, parts), np.int64) // np.dtype(float).itemsize
        return cls(np.frombuffer(held.getvalue()), np.append(0, sizes.cumsum()))

    @property
    def sizes(self) -> Ints:
        return np.diff(self.starts)


class Requests(NamedTuple):
    """What requests are put together from. `pairs` add to an arm's features in one context, and may be none."""

    encoder: RequestEncoder
    contexts: Parts
    arms: Parts
    pairs: Parts


class TableFeatures:
    """`contexts` has a row for each `World.table_row`, `arms` one for each name, and `pairs` one for each `pair_at`.

    `users` names the contexts of a table of ratings, in which each step offers only some of the arms.
    """

    def __init__(
        self,
        contexts: "pl.DataFrame",
        names: Sequence[Hashable],
        arms: "pl.DataFrame | None" = None,
        pairs: "pl.DataFrame | None" = None,
        users: "pl.Series | None" = None,
    ) -> None:
        self.contexts, self.names, self.arms, self.pairs, self.users = contexts, names, arms, pairs, users

    @functools.cached_property
    def _dense(self) -> tuple[Floats, bool]:
        encoder = Encoder()
        rows = encoder.learn_many(self.contexts) if self.contexts.width else np.zeros((self.contexts.height, 0))
        return np.ascontiguousarray(rows), encoder.crowded

    @property
    def vectors(self) -> Floats:
        """A row for each context."""
        return self._dense[0]

    @property
    def crowded(self) -> bool:
        """Has some feature more values than a vector has columns for?"""
        return self._dense[1]

    @functools.cached_property
    def requests(self) -> Requests:
        encoder = RequestEncoder()
        contexts = Parts.of(map(encoder.context, _dicts(self.contexts, self.contexts.height)))
        arms = Parts.of(map(encoder.arm, self.names, _dicts(self.arms, len(self.names))))
        return Requests(encoder, contexts, arms, Parts.of(map(encoder.arms.encode, _dicts(self.pairs, 0))))


def _dicts(frame: "pl.DataFrame | None", rows: int) -> Iterable[Any]:
    return [None] * rows if frame is None or not frame.width else frame.iter_rows(named=True)


def shared(array: Any) -> Any:
    """A read-only view, which all the runs share and none copies."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view
