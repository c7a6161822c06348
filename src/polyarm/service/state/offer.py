"""A request's arms, once they have been checked against the experiment's own."""

from dataclasses import dataclass
from typing import Any

from pydantic_core import to_json

from polyarm.core.errors import InputError
from polyarm.service import limits
from polyarm.service.messages.replies import Arm

Described = dict[Arm, dict[str, Any]]


@dataclass(slots=True)
class Offer:
    names: list[Arm]
    # Their places in the roster, or None in an open catalogue.
    indexes: list[int] | None = None
    # What each was offered with, or None if none was offered with anything.
    features: Described | None = None
    # True if these are all the arms that the learner knows, which it then need not be told.
    whole: bool = False
    # True if they are all the active arms, so that the verdict can use the decision.
    compared: bool = False
    # The indexes as the log has them: None where the experiment's events tell them.
    listed: str | None = None
    # True if the log needs its `text` too.
    logged: bool = False
    # In a concluded experiment, the arms that fill a slate below the winner, which is the only one in `names`.
    below: "Offer | None" = None

    @property
    def size(self) -> int:
        return len(self.names) + (self.below.size if self.below else 0)

    @property
    def described(self) -> Described:
        return (self.features or {}) | (self.below.described if self.below else {})

    def at(self, position: int) -> "Offer":
        """The arms that could be drawn for a position."""
        return self.below if self.below and position > 1 else self

    def text(self) -> str | None:
        """What the log must keep of it, beyond the indexes."""
        kept = self.described or (self.names if self.indexes is None else None)
        if kept is None:
            return None
        text = to_json(kept)
        if len(text) > limits.OFFER_BYTES:
            raise InputError(
                f"These {self.size:,} arms and their features come to {len(text) / 2**20:,.1f} MiB of JSON, and the "
                f"limit is {limits.OFFER_BYTES // 2**20} MiB. Offer fewer, or round the numbers of their vectors."
            )
        return text.decode()
