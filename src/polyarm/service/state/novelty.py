"""What a request is the first to ask of an experiment, for which every replica must make ready alike."""

from typing import Literal, NamedTuple

from polyarm.service.messages.fields import Context
from polyarm.service.state.offer import Offer

# These names are the store's format.
Use = Literal["slates", "offered_features", "long_vectors"]


class Novelty(NamedTuple):
    """The request, and its uses that are new. Its context may be the experiment's first."""

    context: Context
    offer: Offer
    n: int | None
    uses: list[Use]
