"""From a call's context and arms to what the state reads: a vector and arms' positions, or a request."""

from collections.abc import Hashable
from typing import Any

from polyarm.bandit.arms.catalogue import Catalogue
from polyarm.bandit.arms.names import as_name, listed_arms, offered_names
from polyarm.bandit.offering import Offering, check_enough
from polyarm.bandit.schema import BanditSchema, is_count
from polyarm.core.arrays import Floats, Ints
from polyarm.core.errors import InputError
from polyarm.features.contexts import each_row, listed_contexts
from polyarm.features.hashed.hashing import spelling
from polyarm.features.hashed.offers import as_offer, features_by_row, has_features, has_long_vector


class Scenes(Offering):
    """These methods are called with the lock held."""

    def _set_scene(self, context: Any, arms: Any, least: int = 1) -> tuple[list[Any], int]:
        """Hand the state a context and the eligible arms. Returns the names of its arms, and how many are eligible."""
        catalogue = self._catalogue
        if arms is not None:
            arms = as_offer(arms)
            catalogue = catalogue or (self._catalogue_to_use() if has_features(arms) else None)
        if not catalogue:
            every = arms is None and least <= len(self._arms.names)
            eligible = None if every else self._eligible(context, arms, least)
            if context is not None or self._schema.uses_context:
                catalogue = self._load(context, learn=False)
            elif arms is None:
                self._open()
            if not catalogue:
                if eligible:
                    self._some[: len(eligible)] = eligible
                return self._arms.names, len(eligible or self._arms.names)
        names = self._set_offer(catalogue, context, arms, least)
        return names, len(names)

    def _ask(self, context: Any, arms: Any, least: int = 1) -> tuple[Floats, dict[Hashable, int]]:
        """The same for a question: a table of one row, and the position of each eligible arm."""
        arms = None if arms is None else as_offer(arms)
        if self._catalogue or has_features(arms):
            names = self._set_offer(self._catalogue_to_use(), context, arms, least)
            return self._x[None], dict(zip(names, range(len(names)), strict=True))
        x, eligible = self._schema.row(context), self._eligible(context, arms, least)
        self._close()
        index, names = self._arms.index, self._arms.names
        if eligible and self._arms.open:  # It may hold far more than are on offer.
            return x, {names[place]: place for place in eligible}
        wanted = set(eligible or ())
        return x, {name: place for name, place in index.items() if place in wanted} if eligible else index

    def _eligible(self, context: Any, arms: Any, least: int) -> list[int] | None:
        if arms is None:
            check_enough(len(self._arms.names or self._arms.required()), least)
            return None
        if self._arms.open:
            arms = offered_names(arms)
            check_enough(len(arms), least)
            self._schema.row(context)  # Nothing is admitted for a call that will be refused.
            self._admit(arms)
        eligible = self._arms.eligible(arms)
        check_enough(len(eligible), least)
        return eligible

    def _load(self, context: Any, learn: bool) -> Catalogue | None:
        """Put one context where the state's single calls find it, unless it calls for a catalogue."""
        schema = self._schema
        if schema.uses_context and schema.encoder.write(context, self._x):
            return None
        if has_long_vector(context) and self._can_take_up_offers():
            return self._catalogue_to_use()
        if context is None or (schema.uses_context and (self._contexts or not learn)):
            row = schema.row(context)
        else:
            schema, row = schema.taught(lambda encoder: encoder.learn(context)[None], self._rewarded)
        if self._outgrown(schema):
            return self._catalogue_to_use()
        row = self._adopt(schema, row)
        self._x[:] = row
        return None

    def _outgrown(self, schema: BanditSchema) -> bool:
        """Has a feature just run out of columns for its values, while `Auto()` can still turn to hashing them?"""
        return schema.encoder.crowded and not self._schema.encoder.crowded and self._can_take_up_offers()

    def _load_many(self, n_or_contexts: Any) -> Floats | Catalogue:
        """The rows for a batch of choices."""
        if self._catalogue:
            return self._catalogue
        self._arms.required()
        if self._schema.uses_context or is_count(n_or_contexts):
            return self._adopt(self._schema, self._schema.rows(n_or_contexts))
        return self._learn_features(n_or_contexts)

    def _learn_features(self, contexts: Any, rows: int | None = None) -> Floats | Catalogue:
        """A batch's rows, of which there must be so many."""
        if type(contexts) is list and any(map(has_long_vector, contexts[:1])) and self._can_take_up_offers():
            return self._catalogue_to_use()
        schema, x = self._schema.taught(lambda encoder: encoder.learn_many(contexts), self._rewarded)
        _check_rows(x, rows, "contexts")
        return self._catalogue_to_use() if self._outgrown(schema) else self._adopt(schema, x)

    def _learn_one(
        self, arm: Any, reward: float, context: Any, propensity: float, features: Any, position: int
    ) -> bool:
        """False if a check for missing failures is due."""
        catalogue = self._catalogue
        if features is not None and not catalogue and has_features({"": features}):
            catalogue = self._catalogue_to_use()
        if not catalogue:
            try:
                held = self._arms.index[arm]
            except (KeyError, TypeError):
                self._arms.check_rewarded([arm])
                self._schema.row(context)  # Nothing is brought back for a call that will be refused.
                with self._holding([as_name(arm)]):
                    return self._learn_one(arm, reward, context, propensity, None, position)
            if context is not None or self._schema.uses_context:
                catalogue = self._load(context, learn=True)
            else:
                self._open()
            if not catalogue:
                return self._update(held, reward, propensity, position)
        return self._teach_one(catalogue, (arm, context, features), reward, propensity, position)

    def _learn_many(
        self,
        arms: Any,
        held: Ints | None,
        rewards: Floats,
        contexts: Any,
        propensities: Floats,
        features: Any,
        positions: list[int] | None,
    ) -> None:
        """`held` has the arms' positions in the state, if it holds them all. If not, `arms` is a list."""
        rows = rewards.size
        if features is not None:
            features = _check_rows(features_by_row(features, listed_arms(arms)), rows, "sets of features")
        x: Floats | Catalogue
        if self._catalogue or has_features(dict(enumerate(features or ()))):
            x = self._catalogue_to_use()
        else:
            if held is None:
                self._arms.check_rewarded(arms)
            x = self._schema.blank_rows(rows) if contexts is None else self._learn_features(contexts, rows)
        if isinstance(x, Catalogue):
            given = [None] * rows if contexts is None else _check_rows(listed_contexts(contexts), rows, "contexts")
            lessons = self._lessons(x, list(zip(listed_arms(arms), given, features or [None] * rows, strict=True)))
            for row in zip(lessons, rewards.tolist(), propensities.tolist(), positions or [0] * rows, strict=True):
                self._teach(*row)
        elif held is None:
            names = each_row(as_name, enumerate(arms), "Row")
            if self._arms.open:
                spelled = dict(zip(map(spelling, names), names, strict=True))
                names = [spelled[spelling(name)] for name in names]
            with self._holding(names):
                self._learn_rows(x, self._arms.positions(names), rewards, propensities, positions)
        else:
            self._learn_rows(x, held, rewards, propensities, positions)

    def _learn_rows(
        self, x: Floats, held: Any, rewards: Floats, propensities: Floats, positions: list[int] | None
    ) -> None:
        if positions is None:
            self._in_pieces(self._calls.update_many, x, held, rewards, propensities)
        for row, position in enumerate(positions or ()):
            self._x[:] = x[row]
            self._update(held[row], rewards[row], propensities[row], position)


def _check_rows(given: Any, rows: int | None, what: str) -> Any:
    if rows is not None and len(given) != rows:
        raise InputError(f"There are {rows:,} arms in the batch, but {len(given):,} {what}.")
    return given
