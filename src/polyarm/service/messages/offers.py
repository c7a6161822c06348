"""The arms that a request offers: names, names with their features, or the rows of a table."""

from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, PlainSerializer

from polyarm.core.errors import shown
from polyarm.features.hashed.offers import ARM_COLUMN
from polyarm.service import limits
from polyarm.service.messages.fields import Features, Identifier, Label, Value

Arms = Annotated[list[Label], Field(min_length=1, max_length=limits.ARMS, fail_fast=True)]
_Described = Annotated[dict[Label, Features | None], Field(min_length=1, max_length=limits.ARMS)]
_Rows = Annotated[
    list[dict[Identifier, Value]],
    Field(min_length=1, max_length=limits.ARMS, description="A table: each row has `arm`, and that arm's features."),
]


def _from_rows(offer: Any) -> Any:
    if type(offer) is not list or not offer or type(offer[0]) is not dict:
        return offer
    described = {}
    for number, row in enumerate(offer):
        name = row.get(ARM_COLUMN) if type(row) is dict else None
        if type(name) not in (str, int):
            raise ValueError(f"row {number} needs '{ARM_COLUMN}', with the arm's name")
        if name in described:
            raise ValueError(f"the arm {shown(name)} is on offer more than once")
        described[name] = {feature: value for feature, value in row.items() if feature != ARM_COLUMN}
    return described


def _fits_rows(offer: Any) -> Any:
    if type(offer) is dict and any(ARM_COLUMN in features for features in offer.values() if features):
        raise ValueError(f"a feature cannot be called '{ARM_COLUMN}', which stands for the arm's name")
    return offer


def _as_json(offer: Any) -> Any:
    """The keys of a JSON object are text, so names that are numbers travel as rows."""
    if type(offer) is dict and int in map(type, offer):
        return [{ARM_COLUMN: name, **(features or {})} for name, features in offer.items()]
    return offer


OfferedArms = Annotated[
    Arms | _Described,
    BeforeValidator(_from_rows, json_schema_input_type=Arms | _Described | _Rows),
    AfterValidator(_fits_rows),
    PlainSerializer(_as_json, when_used="json"),
]
