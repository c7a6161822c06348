"""Each player goes through the traffic, and returns the places in each offer of the arms that it showed."""

from typing import Any

import numpy as np

import polyarm as pa
from benchmarks.candidates.traffic import Traffic

VW_SETTINGS = [
    "",
    "--epsilon 0.02 -l 0.1",
    "--squarecb",
    "--squarecb --gamma_scale 1000",
    "--squarecb --gamma_scale 100 -l 0.05",
]


def polyarm(traffic: Traffic, seed: int, policy: Any = None) -> list[Any]:
    bandit, shown, n = pa.Bandit(traffic.arms, policy, seed), [], len(traffic.seen)
    for context, offer, rewards, looks in zip(
        traffic.contexts, traffic.offers, traffic.rewards, traffic.looks(), strict=True
    ):
        names, given = list(offer), offer if traffic.arms is None else None
        slate = [arm for arm, _ in bandit.decide_slate(context, n, given)] if n > 1 else [bandit.choose(context, given)]
        for position, arm in enumerate(slate):
            shown.append(names.index(arm))
            reward = float(rewards[shown[-1]] * looks[position])
            bandit.update(arm, reward, context, features=given and given[arm], position=position + 1 if n > 1 else None)
    return shown


def ranker(traffic: Traffic, seed: int) -> Any:
    return np.argsort(-traffic.told["score"], axis=1)[:, : len(traffic.seen)]


def vw_text(features: Any, scales: dict[str, tuple[float, float]]) -> str:
    """Vowpal Wabbit does not centre numbers, so it is given them standardised, or else as categories."""
    parts = []
    for name, value in (features or {}).items():
        if isinstance(value, np.ndarray):
            parts += [f"{name}{j}:{each:.4g}" for j, each in enumerate(value.tolist())]
        elif isinstance(value, list | str):
            parts += [
                f"{name}={each}" for each in (value if isinstance(value, list) else value.replace(":", "").split())
            ]
        elif isinstance(value, int):
            parts.append(f"{name}={value // 10 if value > 1 else value}")
        elif value is not None:
            centre, scale = scales.get(name, (0.0, 1.0))
            parts.append(f"{name}:{(value - centre) / scale:.4g}")
    return " ".join(parts)


def vowpal_wabbit(options: str, traffic: Traffic, seed: int) -> list[int]:
    """A slate is a choice for each position, which it is told as a feature."""
    from vowpalwabbit import Workspace

    random, shown = np.random.default_rng([seed, 1]), []
    learner = Workspace(f"--cb_explore_adf -q UI -b 22 --quiet --random_seed {seed} {options}")
    first = [each or {} for each in traffic.offers[0].values()]
    columns = {name: [each[name] for each in first] for name, value in first[0].items() if isinstance(value, float)}
    scales, unit = {name: (np.mean(each), np.std(each)) for name, each in columns.items()}, traffic.rewards.max()
    for context, offer, rewards, looks in zip(
        traffic.contexts, traffic.offers, traffic.rewards, traffic.looks(), strict=True
    ):
        left = {place: f"|I {name} {vw_text(features, scales)}" for place, (name, features) in enumerate(offer.items())}
        lessons = []
        for position, looked in enumerate(looks):
            lines = [f"shared |U {vw_text(context, {})} |P p{position}", *left.values()]
            totals = np.cumsum(chances := learner.predict(lines))
            line = int(np.searchsorted(totals, random.random() * totals[-1]))
            shown.append(list(left)[line])
            lines[line + 1] = f"0:{-rewards[shown[-1]] * looked / unit}:{chances[line]} {left.pop(shown[-1])}"
            lessons.append(lines)
        for lines in lessons:
            learner.learn(lines)
    learner.finish()
    return shown
