"""What a bandit that takes offers knows outside its compiled state."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from polyarm.bandit.arms.names import Arms, offered_names
from polyarm.features.contexts import TAGS, TIME, VECTOR, as_value
from polyarm.features.hashed.hashing import HashingEncoder, name_entry, named_features, twin
from polyarm.features.hashed.offers import RequestEncoder
from polyarm.features.hashed.requests import ENTRY

Features = dict[Any, Any]
_NAME_BYTES = 8 * ENTRY


class Catalogue:
    """The encoder, and the features that arms were registered with, both as given and encoded."""

    def __init__(self, encoder: RequestEncoder | None = None) -> None:
        self.encoder = encoder or RequestEncoder()
        self.features: dict[Hashable, Features] = {}
        self._encoded: dict[Hashable, bytes] = {}

    @classmethod
    def of(cls, arms: Mapping[Any, Any], encoder: RequestEncoder | None = None) -> "Catalogue":
        catalogue = cls(encoder)
        for name, features in arms.items():
            catalogue.register(name, features)
        return catalogue

    def register(self, name: Hashable, features: Any) -> None:
        encoded = self.encoder.arm(name, features)
        self._encoded[name], self.features[name] = encoded, {} if features is None else _kept(features)

    def withdraw(self, name: Hashable) -> Features:
        del self._encoded[name]
        return self.features.pop(name)

    def registered(self, name: Hashable) -> Features | None:
        return self.features.get(name) or self.features.get(twin(name)) if self.features else None

    def arm(self, name: Hashable, offered: Any, registered: Features | None) -> bytes:
        """With the features of this request, which add to those that it was registered with, and override them."""
        if not registered:
            return self.encoder.arm(name, offered)
        encoded = self._encoded.get(name) or self.encoder.arm(name, registered)
        if offered is None:
            return encoded
        if type(offered) is dict and registered.keys().isdisjoint(offered):
            return encoded + self.encoder.arm(name, offered)[_NAME_BYTES:]
        return self.encoder.arm(name, registered | named_features(offered))

    def offer(self, offer: Any, known: Arms) -> tuple[list[Any], list[bytes]]:
        """The names and the encoded arms of a list of names, of a dict of features, or of all that are registered."""
        if offer is None:
            return known.required(), list(self._encoded.values())
        names, encoded = offered_names(offer), self._encoded
        described = type(offer) is dict or (type(offer) is not list and isinstance(offer, Mapping))
        if not described:
            try:
                return names, [encoded[name] for name in names]
            except KeyError:
                pass  # Some are not registered.
        if not known.open and not all(map(encoded.__contains__, names)):
            raise known.unknown(next(name for name in names if name not in encoded))
        if not described:
            return names, [
                self.arm(name, None, self.registered(name)) if encoded else name_entry(name) for name in names
            ]
        if not encoded:
            return names, self.encoder.each_arm(names, offer.values())
        return names, list(map(self.arm, names, offer.values(), map(self.registered, names)))

    def copy(self) -> "Catalogue":
        copy = Catalogue(encoder_from(encoder_fields(self.encoder)))
        copy.features, copy._encoded = dict(self.features), dict(self._encoded)
        return copy


def encoder_fields(encoder: RequestEncoder) -> list[Any]:
    return [encoder.contexts.to_list(), encoder.arms.to_list()]


def encoder_from(fields: list[Any]) -> RequestEncoder:
    return RequestEncoder(*map(HashingEncoder.from_list, fields))


def _kept(features: Any) -> Features:
    """A copy in plain types, which the caller's later changes do not reach."""
    values = {name: as_value(name, value) for name, value in named_features(features).items()}
    return {name: _plain(*value) for name, value in values.items() if value}


def _plain(kind: str, content: Any) -> Any:
    if kind == TIME:
        return np.datetime64(int(content), "s")
    return np.array(content, float) if kind == VECTOR else list(content) if kind == TAGS else content
