"""What can be asked of a `Bandit` without making a choice."""

import math
from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from polyarm.bandit.scenes import Scenes
from polyarm.bandit.slates.sampler import LONGEST_SLATE, SLATES
from polyarm.core.arrays import Floats
from polyarm.core.errors import InputError
from polyarm.core.spec import count

if TYPE_CHECKING:
    import polars as pl

_ALL_ELIGIBLE = np.zeros((0, 0), bool)


class Questions(Scenes):
    def probabilities(self, context: Any = None, arms: Any = None, position: int = 1) -> dict[Any, float]:
        """Each eligible arm's probability of being chosen now, or of being at this position of `decide_slate`.

        Below the top it is averaged over a few draws of the positions above, so it varies from call to call.
        """
        position = count("position", position, most=LONGEST_SLATE)
        with self._lock:
            x, index = self._ask(context, arms, least=position)
            eligible, out = sorted(index.values()), np.zeros((1, self._schema.size()))
            if position > 1:
                self._x[:], self._some[: len(index)] = x[0], eligible
                slates, found = np.zeros((position, SLATES), np.int64), np.zeros((position, 2))
                self._calls.draw_slate(len(index), 0.0, False, slates, found)
                out[0, eligible] = self._state._out[: len(index)]
            else:
                mask = np.zeros(out.shape, bool)
                mask[0, eligible] = True
                self._in_pieces(self._calls.probabilities, x, _ALL_ELIGIBLE if len(index) == out.size else mask, out)
            return _by_name(index, out[0])

    def probabilities_many(self, contexts: Any, eligible: Any = None) -> Floats:
        """A row for each context, and a column for each arm. `eligible` is a table of booleans of that shape."""
        with self._lock:
            if self._catalogue:
                names, size, rows = self._each_offer(self._catalogue, contexts)
                out, mask = np.zeros((size, self._schema.size())), np.zeros((size, self._schema.size()), bool)
                mask[:, : len(names)] = True if eligible is None else _mask(eligible, (size, len(names)))
                for row in rows:
                    self._calls.probabilities(self._x[None], mask[row : row + 1], out[row : row + 1])
                return out[:, : len(names)]
            x = self._schema.rows(contexts)
            out, mask = np.zeros((len(x), len(self._arms.required()))), _ALL_ELIGIBLE
            if eligible is not None:
                mask = np.empty(out.shape, bool)
                mask[:, self._arms.order()] = _mask(eligible, out.shape)
            self._in_pieces(self._calls.probabilities, x, mask, out)
            return self._in_shown_order(out)

    def values(self, context: Any = None, arms: Any = None) -> dict[Any, float]:
        """Each arm's estimated reward. It is NaN for an arm that has to be tried before it is judged."""
        with self._lock:
            x, index = self._ask(context, arms)
            return _by_name(index, self._values(x)[0])

    def values_many(self, contexts: Any) -> Floats:
        """A row for each context, and a column for each arm."""
        with self._lock:
            if self._catalogue:
                names, size, rows = self._each_offer(self._catalogue, contexts)
                return np.array([self._values(self._x[None])[0, : len(names)] for _ in rows]).reshape(size, len(names))
            self._arms.required()
            return self._in_shown_order(self._values(self._schema.rows(contexts)))

    def _values(self, x: Floats) -> Floats:
        out = np.zeros((len(x), self._schema.size()))
        self._in_pieces(self._calls.values, x, out)
        out[out == math.inf] = math.nan
        return out

    def _in_shown_order(self, table: NDArray[Any]) -> NDArray[Any]:
        return table.take(self._arms.order(), axis=1) if self._arms.shuffled else table

    def summary(self, context: Any = None, arms: Any = None) -> "pl.DataFrame":
        """Each arm's count of rewards, its value with a 95% interval, and its probability of being the best.

        A bandit that uses contexts reports on the one given or, with none, on its plain record.
        """
        from polyarm.bandit.summary import summarise

        with self._lock:
            pooled = context is None and self._schema.uses_context
            x, index = self._ask({} if pooled and not self._contexts else "" if pooled else context, arms)
            places, statistics = np.array(sorted(index.values())), self._statistics()
            if self._catalogue:
                self._calls.records(x[0], places, record := np.zeros((3, places.size)))
            else:
                record = np.array([statistics.counts, statistics.means, statistics.squares])[:, places]
            return summarise(self._schema, record, self._calls, None if pooled else x[0], index, context)


def _by_name(index: dict[Hashable, int], numbers: Floats) -> dict[Any, float]:
    return dict(zip(index, numbers[list(index.values())].tolist(), strict=True))


def _mask(eligible: Any, shape: tuple[int, ...]) -> Any:
    mask = np.asarray(eligible)
    if mask.dtype != bool or mask.shape != shape:
        raise InputError(f"eligible must be booleans of shape {shape}, but is {mask.dtype} of shape {mask.shape}.")
    if not mask.any(axis=1).all():
        raise InputError(f"Row {mask.any(axis=1).argmin()}: no arm is eligible.")
    return mask
