"""An open catalogue's findings: the gain over a random choice, and the leading items. No item is a winner there."""

from typing import Any

import numpy as np
from pydantic_core import from_json

from polyarm.service.messages.replies import Interval, ItemReport, known
from polyarm.service.state.catalogue_figures import CatalogueFigures
from polyarm.service.state.item_records import EARNED, SHOWN, ItemRecords

LEADING_ITEMS = 20


def catalogue_findings(figures: CatalogueFigures) -> dict[str, Any]:
    """The fields of a `Report` that say what was found."""
    gain, relative = map(Interval.of, np.array(figures.gain.estimates()).T)
    words = _explanation(gain, relative, figures.gain.explore)
    return {
        "open": True,
        **dict.fromkeys(("verdict", "winner", "leader", "concluded")),
        "explanation": words,
        "exact": figures.gain.exact,
        "arms": [],
        "items": _leading(figures.records),
        "gain": gain,
        "relative_gain": relative,
        "compared": figures.gain.requests,
    }


def _leading(records: ItemRecords) -> list[ItemReport]:
    places, counts = records.leading(LEADING_ITEMS), records.evidence.counts
    values = np.full((3, len(counts)), np.nan)
    if counts.any():
        values[:, counts > 0] = np.array(records.evidence.values())[:, counts > 0]
    return [
        ItemReport(
            arm=from_json(records.items[place]),
            decisions=int(records.totals[place, SHOWN]),
            earned=records.totals[place, EARNED],
            count=int(counts[place]),
            value=value,
            low=low,
            high=high,
        )
        for place, (value, low, high) in zip(places, known(values[:, places].T), strict=True)
    ]


def _explanation(gain: Interval, relative: Interval, explore: float) -> str:
    if explore == 0:
        return "With no traffic spread evenly, the gain over a random choice cannot be known."
    if gain.value is None or gain.low is None or gain.high is None:
        return "The gain over a random choice is not known yet: too few decisions have settled."
    amount = f"{gain.value:+.3g} for each decision, between {gain.low:+.3g} and {gain.high:+.3g} with 95% confidence"
    if gain.low <= 0 <= gain.high:
        return f"The gain over a random choice from the same offers could still be chance: {amount}."
    share = "" if relative.value is None else f"{abs(relative.value):.0%} "
    return f"It earns {share}{'more' if gain.low > 0 else 'less'} than a random choice from the same offers: {amount}."
