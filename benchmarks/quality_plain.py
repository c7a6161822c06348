"""Prints the scoreboard without context: python -m benchmarks.quality_plain [--quick] [--upworthy FILE]."""

import argparse
import math
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.stats import gmean

import polyarm as pa

BETA, NORMAL = pa.Thompson(pa.Beta()), pa.Thompson(pa.Normal(mean=0, sd=1, noise=1))
SEED = 2027


class Revenue(pa.Environment):
    """A share `buy` of visitors spend a log-normal amount."""

    means: tuple[float, ...]
    buy: float = 0.05
    sigma: float = 1.0

    def start(self) -> pa.World:
        return RevenueWorld(self)


class RevenueWorld(pa.World):
    def __init__(self, revenue: Revenue) -> None:
        super().__init__(len(revenue.means))
        self.means[:], self.buy, self.sigma = revenue.means, revenue.buy, revenue.sigma

    def reward(self, arm: int, rng: pa.Random) -> float:
        spend = self.means[arm] / self.buy * math.exp(self.sigma * rng.normal() - self.sigma**2 / 2)
        return spend if rng.uniform() < self.buy else 0.0


class Rescaled(pa.Environment):
    """Pays in other units. Regret stays in the original ones."""

    environment: pa.Environment
    factor: float
    shift: float

    def start(self) -> pa.World:
        return RescaledWorld(self)


class RescaledWorld(pa.World):
    def __init__(self, units: Rescaled) -> None:
        self.world, self.factor, self.shift = units.environment.start(), float(units.factor), float(units.shift)
        super().__init__(self.world.means.size)

    def reset(self, rng: pa.Random) -> None:
        self.world.reset(rng)
        for arm in range(self.means.size):
            self.means[arm] = self.world.means[arm]

    def reward(self, arm: int, rng: pa.Random) -> float:
        return self.world.reward(arm, rng) * self.factor + self.shift


class Case(NamedTuple):
    """Regret is averaged over the worlds, each of which has its own number of steps."""

    name: str
    worlds: list[tuple[pa.Environment, int]]
    runs: int
    thompson: pa.Policy = BETA
    scale: float = 1.0

    def regrets(
        self, policies: list[pa.Policy], delay: int = 0, units: tuple[float, float] | None = None
    ) -> np.ndarray:
        results = (
            pa.simulate(policies, Rescaled(world, *units) if units else world, steps, self.runs, SEED + i, delay=delay)
            for i, (world, steps) in enumerate(self.worlds)
        )
        return np.mean([result.each_run() for result in results], axis=0)


def revenue(name: str, world: Revenue, steps: int, runs: int) -> Case:
    noise = np.array(world.means) * math.sqrt(math.exp(world.sigma**2) / world.buy - 1)
    return Case(name, [(world, steps)], runs, pa.Thompson(pa.Normal(0, 100, noise)), noise.mean())


def headlines(path: Path, first: int, runs: int) -> list[Case]:
    if not path.exists():
        print(f"Left out: the Upworthy tests, as there is no {path}.")
        return []
    rates = (pl.col("clicks") / pl.col("impressions")).alias("rates")
    tests = pl.read_csv(path).group_by("test_id", maintain_order=True).agg(rates, pl.col("impressions").sum())
    worlds = [(pa.BernoulliArms(rates), steps) for _, rates, steps in tests.slice(first, 300).rows()]
    return [Case(f"Upworthy tests {first + 1:,} to {first + 300:,}", worlds, runs)]


def standard(upworthy: Path) -> list[Case]:
    return [
        Case("the testbed", [(pa.GaussianArms(10), 1000)], 4000, NORMAL),
        Case("10 rates from U(0, 1)", [(pa.BernoulliArms(10), 2000)], 4000),
        Case("0.5 against nine of 0.4", [(pa.BernoulliArms([0.5] + [0.4] * 9), 20_000)], 600),
        Case("0.5 against 99 of 0.4", [(pa.BernoulliArms([0.5] + [0.4] * 99), 20_000)], 200),
        revenue("revenue, 5% buy", Revenue((2, 2.2, 2.4, 2.6, 3)), 20_000, 1000),
        *headlines(upworthy, 0, 8),
    ]


def unseen(upworthy: Path) -> list[Case]:
    """No constant was chosen with these in view."""
    return [
        Case("3 normal arms", [(pa.GaussianArms(3), 300)], 8000, NORMAL),
        Case("200 normal arms", [(pa.GaussianArms(200), 5000)], 200, NORMAL),
        Case("0.99 against 0.97 and 0.9", [(pa.BernoulliArms([0.99, 0.97, 0.9]), 10_000)], 1000),
        Case("rates of 0.1% to 0.4%", [(pa.BernoulliArms([0.001, 0.002, 0.003, 0.004]), 100_000)], 200),
        Case("0.7 and 0.65 among 48 of 0.1", [(pa.BernoulliArms([0.7, 0.65] + [0.1] * 48), 20_000)], 200),
        revenue("revenue, 2% buy, σ = 1.5", Revenue((1, 1.3, 1.8), 0.02, 1.5), 50_000, 400),
        *headlines(upworthy, 1000, 8),
    ]


def with_margin(runs: np.ndarray) -> str:
    return f"{runs.mean():,.1f} ± {1.96 * runs.std(ddof=1) / math.sqrt(runs.size):,.1f}"


def board(title: str, cases: list[Case], rescale: bool) -> None:
    print(f"\n| {title} | `Auto()` | Matched Thompson | UCB1 | Ratio | Ratio, delay 100 |\n|---|--:|--:|--:|--:|--:|")
    ratios, moved = [], []
    for case in cases:
        rows = case.regrets([pa.Auto(), case.thompson, pa.UCB(math.sqrt(2) * case.scale)])
        late = case.regrets([pa.Auto(), case.thompson], delay=100)
        ratios.append([each[0].mean() / each[1].mean() for each in (rows, late)])
        print("|", " | ".join([case.name, *map(with_margin, rows), *map("{:.2f}".format, ratios[-1])]), "|", flush=True)
        for units in ((0.001, 0), (1000, 0), (1, 100)) if rescale else ():
            moved.append((abs(case.regrets([pa.Auto()], units=units).mean() / rows[0].mean() - 1), case.name, units))
    print("| geometric mean | | | | {:.2f} | {:.2f} |".format(*gmean(ratios)))
    if rescale:
        print(
            "\nIn other units, Auto's regret moves most, by {:.1%}, on {} with (factor, shift) {}.".format(*max(moved))
        )


def risks(share: float) -> None:
    print("\n| Risk | `Auto()` | Thompson | Ratio |\n|---|--:|--:|--:|")
    two = Case("", [(pa.BernoulliArms([0.5, 0.4]), 20_000)], int(100_000 * share))
    auto, thompson = np.quantile(two.regrets([pa.Auto(), BETA]), 0.999, axis=1)
    print(f"| lock-in: 99.9th percentile of {two.runs:,} runs | {auto:.0f} | {thompson:.0f} | {auto / thompson:.2f} |")
    rates = [0.1, 0.2, 0.3, 0.4, 0.5]
    reversing = pa.Switching([pa.BernoulliArms(rates), pa.BernoulliArms(rates[::-1])], every=5000)
    for case in (
        Case("five rates, reversed every 5,000 steps", [(reversing, 50_000)], int(200 * share)),
        Case("ten drifting arms", [(pa.GaussianArms([0] * 10, drift=0.01), 50_000)], int(200 * share), NORMAL),
    ):
        auto, thompson = case.regrets([pa.Auto(), case.thompson])
        print(f"| {case.name} | {with_margin(auto)} | {with_margin(thompson)} | {auto.mean() / thompson.mean():.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--upworthy", type=Path, default=Path("../shared/data/upworthy.csv.gz"))
    parser.add_argument("--quick", action="store_true", help="a tenth of the runs")
    given = parser.parse_args()
    share = 0.1 if given.quick else 1.0
    for title, cases in ("Regret", standard), ("Regret, unseen problems", unseen):
        fewer = [case._replace(runs=max(2, int(case.runs * share))) for case in cases(given.upworthy)]
        board(title, fewer, rescale=cases is standard)
    risks(share)


if __name__ == "__main__":
    main()
