"""Everything that a bandit knows, and how it grows as arms, features and contexts appear."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np

from polyarm.bandit.arms import Arms
from polyarm.bandit.engine import Engine
from polyarm.core.arrays import Floats, Ints
from polyarm.core.errors import InputError, shown
from polyarm.core.problem import MOST_CONTEXTS, Problem
from polyarm.core.spec import count
from polyarm.features.encoder import Encoder
from polyarm.features.keys import Keys
from polyarm.rules.base.rule import Policy

_MOST_ROWS = 10**9
_FLOAT = np.dtype(np.float64)


@dataclasses.dataclass(slots=True)
class Mind:
    """Not safe for threads: `Bandit` holds the lock. A method that raises has changed nothing."""

    policy: Policy
    engine: Engine
    encoder: Encoder | Keys
    arm_encoder: Encoder | None = None
    uses_context: bool = False
    # The shape of an array that needs no encoding, once the encoder has passed one through unchanged.
    plain_shape: tuple[int, ...] | None = None

    @property
    def arms(self) -> Arms:
        return self.engine.arms

    @classmethod
    def start(cls, given: Any, policy: Policy) -> "Mind":
        arms, encoder = Arms(given), Encoder()
        if isinstance(given, Mapping):
            return cls._on(arms, policy, encoder, _described(encoder, given))
        return cls._on(arms, policy, None, None)

    def untrained(self, policy: Policy) -> "Mind":
        return self._on(self.arms, policy, self.arm_encoder, self.engine.problem.arm_features)

    @classmethod
    def _on(cls, arms: Arms, policy: Policy, arm_encoder: Encoder | None, described: Floats | None) -> "Mind":
        problem = Problem(arms.names, Keys.width if policy.keyed else 0, 16, arms.names, described)
        if described is not None and (policy.keyed or not policy.resolve(problem).contextual):
            raise InputError(f"{policy!r} cannot use the arms' features. Use Auto(), or model=Linear().")
        engine = Engine(policy.resolve(problem), problem, arms)
        return cls(policy, engine, Keys() if policy.keyed else Encoder(), arm_encoder, policy.keyed)

    def load(self, context: Any, learn: bool) -> None:
        """Put one context where the engine's single calls find it."""
        plain = type(context) is np.ndarray and context.shape == self.plain_shape and context.dtype is _FLOAT
        if plain and self.engine.take(context):
            return
        if self.uses_context and self.encoder.write(context, self.engine.x):
            self.plain_shape = context.shape if type(context) is np.ndarray else self.plain_shape
            return
        self.plain_shape = None
        if context is None:
            raise _no_context()
        if not self.uses_context:
            self._check_contextual()
            self._adopt(lambda encoder: encoder.learn(context)[None])
        encoder = self.encoder.copy() if learn else self.encoder
        x = encoder.learn(context) if learn else encoder.encode(context)
        if x.size != self.engine.x.size or type(encoder) is Keys:
            self._fit(x[None])
        self.encoder = encoder
        self.engine.x[:] = x

    def read(self, contexts: Any) -> Floats:
        """The rows for a question, which changes nothing. A count stands for that many without a context."""
        if _is_count(contexts):
            return self.blank(count("The number of rows", contexts, least=0, most=_MOST_ROWS))
        self._check_contextual()
        rows = self.encoder.encode_many(contexts)
        return np.ascontiguousarray(rows[:, : self.engine.x.size], float)

    def read_one(self, context: Any) -> Floats:
        if context is None:
            return self.blank(1)
        self._check_contextual()
        return np.array(self.encoder.encode(context)[None, : self.engine.x.size])

    def blank(self, rows: int) -> Floats:
        if self.uses_context:
            raise _no_context()
        return np.zeros((rows, 0))

    def take(self, contexts: Any, rows: int | None = None) -> Floats:
        """The rows for a batch of choices or, given how many `rows` there must be, of updates."""
        if rows is None and (self.uses_context or _is_count(contexts)):
            found = self.read(contexts)
            self._fit(found)
            return found
        self._check_contextual()
        found = self._adopt(lambda encoder: encoder.learn_many(contexts), rows)
        return np.ascontiguousarray(found, float)

    def _adopt(self, teach: Any, rows: int | None = None) -> Floats:
        """Teach a copy of the encoder, and keep it only if all goes well."""
        self.engine.close()
        encoder, self.plain_shape = self.encoder.copy(), None
        if not self.uses_context and self.engine.agent.record.counts.any():
            encoder.learn({})  # The rewards so far came with everything missing.
        found: Floats = teach(encoder)
        if rows is not None and len(found) != rows:
            raise InputError(f"There are {rows:,} arms in the batch, but {len(found):,} contexts.")
        if len(found):
            self._fit(found)
            self.encoder, self.uses_context = encoder, True
        return found

    def _check_contextual(self) -> None:
        if not self.uses_context and not self.policy.contextual:
            raise InputError(
                f"{self.policy!r} cannot use a context. Use Auto(), a rule with model=Linear(), or PerContext(...)."
            )

    def _fit(self, rows: Floats) -> None:
        """Make room for these contexts."""
        problem = self.engine.problem
        if isinstance(self.encoder, Keys):
            used = int(self.engine.contexts_used)
            if used + len(rows) > problem.contexts:
                needed = used + len(np.unique(rows, axis=0))
                if needed > MOST_CONTEXTS:
                    raise InputError(f"PerContext holds {MOST_CONTEXTS:,} contexts at most. Use Auto() for more.")
                if needed > problem.contexts:
                    self._reshape(self.arms, contexts=1 << (needed - 1).bit_length())
        elif rows.shape[1] > problem.features:
            self._reshape(self.arms, features=rows.shape[1])

    def add_arm(self, arm: Any, features: Any) -> None:
        arms = Arms([*self.arms.names, arm])
        if (features is None) != (self.arm_encoder is None):
            raise InputError(
                f"The other arms have features, so {shown(arm)} needs them too ({{}} means all missing)."
                if features is None
                else f"The other arms have no features, so {shown(arm)} cannot have any."
            )
        known, encoder = self.engine.problem.arm_features, self.arm_encoder and self.arm_encoder.copy()
        if known is not None and encoder is not None:
            row = _described(encoder, {arm: features})
            known = np.vstack([np.pad(known, ((0, 0), (0, row.size - known.shape[1]))), row])
        self._reshape(arms, arm_features=known)
        self.arm_encoder = encoder

    def remove_arm(self, arm: Any) -> None:
        kept = np.delete(np.arange(len(self.arms.names)), self.arms.position(arm))
        if not kept.size:
            raise InputError(f"{shown(arm)} is the only arm, and a bandit needs one. Add another first.")
        arms, known = Arms(self.arms.names[i] for i in kept), self.engine.problem.arm_features
        self._reshape(arms, kept, arm_features=None if known is None else known[kept])

    def _reshape(self, arms: Arms, kept: Ints | None = None, **changes: Any) -> None:
        old = self.engine.problem
        new = dataclasses.replace(old, names=arms.names, **changes)
        if old.arm_features is not None and new.arm_features is not None:
            size = old.arm_features.shape[1], old.features
            if size != (new.arm_features.shape[1], new.features):
                new = dataclasses.replace(new, growth=(*old.growth, size))
        self.engine = self.engine.reshaped(self.policy, new, arms, kept)


def _is_count(value: Any) -> bool:
    return isinstance(value, int | float | np.number)


def _no_context() -> InputError:
    return InputError("This bandit uses a context, and none was given. ({} means that all of it is missing.)")


def _described(encoder: Encoder, arms: Mapping[Any, Any]) -> Floats:
    try:
        return encoder.learn_many(list(arms.values()))
    except InputError as error:
        raise InputError(f"In the arms' features: {error}") from None
