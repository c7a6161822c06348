"""Reading each row's offer, and the features of the arms."""

import contextlib
from array import array
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from polyarm.core.errors import InputError, listed, shown
from polyarm.evaluation.log.log import MOST_ARMS, Codes, Log, arm_text
from polyarm.evaluation.log.offers import Offers, parse_offer
from polyarm.features.hashed.hashing import named_features
from polyarm.features.hashed.offers import ARM_COLUMN, RequestEncoder
from polyarm.tables.reader import read_table
from polyarm.tables.table import Table, plain_name

# A log is wide if it has more arms than this, and its rows offer less than this share of them on average.
MOST_NARROW, WIDE_SHARE = 100, 0.25


def with_arm_features(log: Log, features: dict[str, dict[Any, Any]]) -> Log:
    lacking = [arm for arm in log.arms[: log.shown] if arm not in features]
    if len(lacking) == log.shown:
        raise InputError(
            f"The arms' features are for {listed(features) or 'no arm'}, and {log.name} shows none of those: "
            f"its arms are {listed(lacking)}. Spell the names alike."
        )
    notes = [f"The arms' features leave out {listed(lacking)}."] if lacking else []
    return replace(log, arm_features=features, notes=(*log.notes, *notes))


def with_offers(log: Log, table: Table, column: str, checker: RequestEncoder) -> Log:
    arms = dict(log.places)
    if (offers := _read_offers(table, column, arms, log.arm, checker)) is None:
        return log
    place = _places_in_offers(table, offers, list(arms), log.arm)
    offered, usual = len(np.unique(offers.arms)), offers.sizes(np.arange(len(log))).mean()
    wide = offered > min(max(MOST_NARROW, usual / WIDE_SHARE), MOST_ARMS)
    return replace(log, arms=tuple(arms), offers=offers, place=place if wide else None, described=any(offers.texts))


def _read_offers(table: Table, column: str, arms: dict[str, int], arm: Codes, checker: RequestEncoder) -> Offers | None:
    """The offers in a column whose empty cells mean every arm. Arms that only it names are added to `arms`.

    Features pass through the `checker`, so that one that no bandit would take is refused with its row.
    """
    cells = table.text(column, missing=True)
    distinct = cells.drop_nulls().unique(maintain_order=True)
    if distinct.is_empty():
        return None
    of_row = cells.cast(pl.Enum(distinct)).to_physical().cast(pl.Int32).fill_null(len(distinct)).to_numpy()
    padded = table.is_struct(column) or table.cells.schema[table.find(column)] == pl.Struct
    padded = padded or _were_structs(distinct, of_row, list(arms), arm)

    members, starts, texts = array("i"), [0], np.full(len(distinct) + 1, None, object)
    for index, text in enumerate(distinct):
        try:
            offer = {text: None} if text in arms else parse_offer(text, padded)
            for name, features in offer.items():
                members.append(arms.setdefault(name, len(arms)))
                if features not in (None, {}):
                    checker.arm(name, features)
                    texts[index] = text
        except InputError as error:
            where = table.where(int(np.argmax(of_row == index)))
            raise InputError(f"{where}: column {shown(column)} has {shown(text)}. {error}") from None
        starts.append(len(members))
    members.extend(range(len(arms) * cells.has_nulls()))
    return Offers(np.array([*starts, len(members)]), np.array(members, np.int32), of_row, texts, padded)


def _were_structs(distinct: pl.Series, of_row: Codes, names: list[str], arm: Codes) -> bool:
    """Structs stay padded when a frame turns them into dicts or JSON, where null may also mean "no features".

    They all have the same keys, and an arm that was chosen is never null.
    """
    if not distinct.str.starts_with("{").all() or not distinct.str.contains(r":\s*(null|None)").any():
        return False
    chosen = pl.DataFrame({"offer": of_row, "arm": arm}).unique().group_by("offer").agg("arm").sort("offer")["arm"]
    with contextlib.suppress(InputError):
        keys = parse_offer(distinct[0]).keys()
        return all(
            offer.keys() == keys and all(offer.get(names[each]) is not None for each in arms)
            for offer, arms in zip(map(parse_offer, distinct), chosen, strict=False)
        )
    return False


def _places_in_offers(table: Table, offers: Offers, names: list[str], arm: Codes) -> Codes:
    """Where each row's arm stands in its offer. It must be there."""
    owner, place, members = offers.cells(np.arange(len(offers.texts)))
    keys, wanted = np.r_[owner * len(names) + members, -1], offers.of_row.astype(np.int64) * len(names) + arm
    order = np.argsort(keys)
    found = order[np.searchsorted(keys[order], wanted, side="right") - 1]
    if (absent := keys[found] != wanted).any():
        row = int(absent.argmax())
        offer = [names[each] for each in offers.of(row)]
        raise InputError(
            f"{table.where(row)}: the arm {shown(names[arm[row]])} is not among the eligible ones, "
            f"[{listed(offer)}]. Expected each row's arm to be one that it could be given."
        )
    return np.asarray(place[found], np.int32)


def read_arm_features(
    source: object, arm_column: str, encoding: str | None, checker: RequestEncoder
) -> dict[str, dict[Any, Any]]:
    """From a dict by name, or from a table whose names are under `arm` or under what the log calls its arms."""
    titles, found = list(dict.fromkeys([ARM_COLUMN, plain_name(arm_column)])), dict[str, dict[Any, Any]]()
    if isinstance(source, Mapping) and not _has_column_of_names(source, titles):
        rows, table = list(source.items()), None
    else:
        table = read_table(source, encoding=encoding)
        column = next((name for title in titles for name in table.columns if plain_name(name) == title), None)
        if column is None:
            other = f" or {shown(arm_column)}" * (len(titles) > 1)
            raise InputError(
                f"{table.name} needs a column of the arms' names, called 'arm'{other}, "
                f"but its columns are {listed(table.columns, 30)}."
            )
        if len(table.columns) == 1:
            raise InputError(f"{table.name} has only the arms' names. Expected a column for each feature too.")
        features = table.features(name for name in table.columns if name != column)
        rows = list(zip(table.text(column), features.to_dicts(), strict=True))
    for row, (arm, each) in enumerate(rows):
        try:
            if arm_text(arm) in found:
                raise InputError(f"The arm {shown(arm)} is repeated.")
            checker.arm(arm_text(arm), each)
        except InputError as error:
            raise InputError(f"{'arm_features' if table is None else table.where(row)}: {error}") from None
        found[arm_text(arm)] = named_features(each)
    return found


def _has_column_of_names(source: Mapping[Any, Any], titles: list[str]) -> bool:
    return any(plain_name(str(key)) in titles and not isinstance(each, Mapping) for key, each in source.items())
