"""Prints "With offers" of docs/scoreboard.md: python -m benchmarks.candidates [problem ...]."""

import argparse
import hashlib
import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from benchmarks.candidates import made_up, movielens, players, told
from benchmarks.candidates.traffic import Traffic, with_noise
from benchmarks.quality.scores import margin
from polyarm.core.arrays import Floats

Player = Callable[[Traffic, int], Any]


def reward(traffic: Traffic, shown: Any) -> float:
    return traffic.earned(shown).mean()


def lost(traffic: Traffic, shown: Any, share: float = 1.0) -> float:
    """The share of the best reward that was lost, in this last share of the requests."""
    last = int(share * len(traffic.means))
    return 1 - traffic.earned(shown)[-last:].mean() / traffic.best()[-last:].mean()


def right_at_the_end(traffic: Traffic, shown: Any) -> float:
    return (traffic.earned(shown) == traffic.best())[-5000:].mean()


@dataclass(frozen=True)
class Problem:
    title: str
    make: Callable[..., Traffic]
    measure: Callable[[Traffic, Any], float]
    seeds: int
    peers: dict[str, Player] = field(default_factory=dict)
    lower_is_better: bool = False


def films(title: str, rates: tuple[float, float], seeds: int, steps: int = 30_000, **options: Any) -> Problem:
    return Problem(
        f"MovieLens, {title}: mean reward", partial(movielens.movielens, rates, steps, **options), reward, seeds
    )


PROBLEMS = {
    "clean": films("clean", movielens.CLEAN, 4),
    "noisy": films("noisy", movielens.NOISY, 12),
    "unseen": films("clean, the unseen half of the users", movielens.CLEAN, 4, 15_000, users=slice(1, None, 2)),
    "field": Problem("One field of 1,000 values: right choices at the end", made_up.one_field, right_at_the_end, 2, {"told": told.per_context}),
    "fields": Problem("30 fields of thousands of values: mean reward", made_up.many_fields, reward, 3, {"told": told.field_ucb}),
    "slates": Problem("Slates of 3 among 20: clicks lost in the last fifth", made_up.slates, partial(lost, share=0.2), 40, {"told": told.biased_thompson}, True),
    "ranker": Problem("50 of 500 changing items, with a score: clicks a slate", made_up.ranked, reward, 3, {"told": told.score_ucb, "the ranker": players.ranker}),
    "prices": Problem("20 prices: revenue lost", made_up.prices, lost, 16, {"told": told.demand_thompson}, True),
    "vectors": Problem("100 items, vectors of 32 × 32: mean reward", made_up.vectors, reward, 2),
}  # fmt: skip


def scores(problem: Problem, player: Player, seeds: int, make: Callable[[int], Traffic] | None = None) -> Floats:
    traffics = map(make or problem.make, range(seeds))
    return np.array([problem.measure(traffic, player(traffic, seed)) for seed, traffic in enumerate(traffics)])


def kept(problem: Problem, name: str, player: Player, seeds: int) -> Floats:
    """A peer's scores, which are worked out again only when the benchmark's code has changed."""
    code = "".join(map(inspect.getsource, (made_up, movielens, players, told)))
    path = movielens.CACHE / f"{hashlib.sha256(f'{code}{problem.title}{name}{seeds}'.encode()).hexdigest()[:20]}.npy"
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        np.save(path, scores(problem, player, seeds))
    return np.load(path)


def best_vowpal_wabbit(problem: Problem) -> Floats:
    """The setting is chosen on the first seeds, and so with hindsight."""
    settings = {options: partial(players.vowpal_wabbit, options) for options in players.VW_SETTINGS}
    first = {
        options: kept(problem, options, player, 1 + problem.seeds // 8).mean() for options, player in settings.items()
    }
    best = (min if problem.lower_is_better else max)(first, key=first.__getitem__)
    return kept(problem, best, settings[best], problem.seeds)


def cell(runs: Any) -> str:
    return f"{np.mean(runs):#.3g} ± {margin(np.asarray(runs)):.1g}"


def row(problem: Problem) -> str:
    seeds, first = problem.seeds, problem.make(0)
    changes = [None, partial(problem.make, more=True), lambda seed: with_noise(problem.make(seed), seed)]
    ours = [cell(scores(problem, players.polyarm, seeds, make)) for make in changes]
    peers = [f"{name} {cell(kept(problem, name, player, seeds))}" for name, player in problem.peers.items()]
    limits = f"{first.random().mean():#.3g}; {first.best().mean():#.3g}" if problem.measure is reward else ""
    cells = problem.title, *ours, cell(best_vowpal_wabbit(problem)), "; ".join(peers), limits
    return f"| {' | '.join(cells)} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Score Auto() on offers, beside its peers.")
    parser.add_argument("problems", nargs="*", metavar="problem", help=f"any of {', '.join(PROBLEMS)}; all by default")
    names = parser.parse_args().problems or PROBLEMS
    print("| Problem | `Auto()` | With a true feature | With noise | Vowpal Wabbit | Other peers | Random; best |")
    print("|---|--:|--:|--:|--:|---|--:|")
    for name in names:
        print(row(PROBLEMS[name]), flush=True)
