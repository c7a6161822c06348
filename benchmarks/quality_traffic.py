"""Prints how `Auto()` fares on real traffic's troubles: python -m benchmarks.quality_traffic [--quick]."""

import argparse

import numpy as np
from scipy.stats import gmean

import polyarm as pa
from benchmarks.quality_plain import BETA, NORMAL, SEED, Revenue, with_margin

# A deterministic index that restarts at any shift, and takes every reward as it comes.
INDEX = pa.Restarting(pa.AdaptiveUCB())
FIVE, THREE = pa.BernoulliArms([0.2, 0.21, 0.22, 0.23, 0.25]), pa.BernoulliArms([0.05, 0.055, 0.05])


class Spoiled(pa.Environment):
    """The arm's first reward from a given step on is wrong. Regret stays that of the true rewards."""

    environment: pa.Environment
    arm: int
    step: int
    value: float

    def start(self) -> pa.World:
        return SpoiledWorld(self)


class SpoiledWorld(pa.World):
    def __init__(self, spoiled: Spoiled) -> None:
        self.world = spoiled.environment.start()
        super().__init__(self.world.means.size)
        self.means[:] = self.world.means
        self.arm, self.left, self.value = spoiled.arm, spoiled.step, float(spoiled.value)

    def reward(self, arm: int, rng: pa.Random) -> float:
        reward, self.left = self.world.reward(arm, rng), self.left - 1
        if self.left < 0 and arm == self.arm:
            self.arm = -1
            return self.value
        return reward


class Whales(pa.Environment):
    """Arms convert at 5% and 10%, with orders of 1. The first is the better by 0.05, for its rare orders of `size`."""

    size: float

    def start(self) -> pa.World:
        return WhaleWorld(self.size)


class WhaleWorld(pa.World):
    def __init__(self, size: float) -> None:
        super().__init__(2)
        self.means[:], self.size = (0.15, 0.1), float(size)

    def reward(self, arm: int, rng: pa.Random) -> float:
        order = 1.0 if rng.uniform() < 0.05 * (arm + 1) else 0.0
        return order + (self.size if rng.uniform() < 0.1 / self.size and arm == 0 else 0.0)


def wave(depth: float, points: int = 100) -> list[float]:
    return (1 + depth * np.sin(2 * np.pi * np.arange(points) / points)).tolist()


def swings() -> dict[str, list[tuple[str, pa.Environment, int, int, pa.Policy]]]:
    """Each world's name, the world, its steps, the steps between updates, and the matched Thompson sampling."""
    week, twelve = [1] * 5 + [1.6] * 2, pa.BernoulliArms(np.linspace(0.02, 0.05, 12).tolist())
    days = np.outer([1, 1, 1, 1, 1.2, 1.5, 1.4], wave(0.5, 24)).ravel().tolist()
    four, normal = pa.BernoulliArms([0.1, 0.11, 0.12, 0.135]), pa.GaussianArms([2, 2.05, 2.1, 2.2])
    two, far = pa.BernoulliArms([0.3, 0.33]), pa.BernoulliArms([0.1, 0.2, 0.4])
    return {
        "Shared swings": [
            ("five rates, times 1 + 0.3 sin", pa.Swinging(FIVE, wave(0.3), 50, smooth=True), 100_000, 50, BETA),
            ("the same, rising from half", pa.Swinging(FIVE, [0.5, 1], 100_000, smooth=True), 100_000, 50, BETA),
            ("the same, falling to half", pa.Swinging(FIVE, [1, 0.5], 100_000, smooth=True), 100_000, 50, BETA),
            ("three rates, times 1.6 at weekends", pa.Swinging(THREE, week, 4000), 224_000, 4000, BETA),
        ],
        "Shared swings, unseen": [
            ("four rates, by the hour and the day", pa.Swinging(four, days, 100), 67_200, 100, BETA),
            ("twelve rates, doubled in one sale", pa.Swinging(twelve, [1, 2, 1, 1, 1, 1], 10_000), 60_000, 500, BETA),
            ("two rates, in a sawtooth", pa.Swinging(two, np.linspace(0.6, 1.4, 40).tolist(), 200), 40_000, 0, BETA),
            ("three rates far apart, times 1 + 0.4 sin", pa.Swinging(far, wave(0.4), 30), 30_000, 0, BETA),
            ("four normal arms, fading", pa.Swinging(normal, [1.5, 1, 0.8], 10_000, smooth=True), 20_000, 0, NORMAL),
        ],
    }


def short_runs() -> list[tuple[str, pa.Environment, int, int, pa.Policy]]:
    """No constant was chosen with these in view."""
    random = np.random.default_rng(SEED)
    return [
        (f"{arms} rates from Beta({a}, {b}), {steps:,} steps", pa.BernoulliArms(rates), steps, 0, BETA)
        for arms, steps in ((5, 300), (10, 500), (20, 1000))
        for a, b in ((1, 9), (9, 1))
        for rates in [random.beta(a, b, arms).tolist()]
    ]


def board(title: str, worlds: list[tuple[str, pa.Environment, int, int, pa.Policy]], runs: int) -> None:
    print(f"\n| {title} | `Auto()` | Thompson | `{INDEX!r}` | `Auto()` ÷ Thompson |\n|---|--:|--:|--:|--:|")
    ratios = []
    for name, world, steps, delay, thompson in worlds:
        rows = pa.simulate([pa.Auto(), thompson, INDEX], world, steps, runs, SEED, delay=delay).each_run()
        ratios.append(rows[0].mean() / rows[1].mean())
        print("|", " | ".join([name, *map(with_margin, rows), f"{ratios[-1]:.2f}"]), "|", flush=True)
    print(f"| geometric mean | | | | {gmean(ratios):.2f} |")


def wild_rewards(runs: int) -> None:
    print(f"\n| One wild reward: the worst case ÷ none | `Auto()` | `{INDEX!r}` |\n|---|--:|--:|")
    for name, world, usual in (
        ("rates of 5% and 10%", pa.BernoulliArms([0.05, 0.1]), 1),
        ("three normal arms", pa.GaussianArms([1, 1.2, 1.5]), 1),
        ("revenue, 5% buy", Revenue((1.5, 2, 3)), 40),
    ):
        best = world.start().means.size - 1
        cases = [
            Spoiled(world, arm, step, size * usual)
            for arm in (0, best)
            for step in (0, 20, 2000)
            for size in (1000, -1000)
        ]
        clean, *spoiled = (
            pa.simulate([pa.Auto(), INDEX], case, 20_000, runs, SEED).each_run().mean(axis=1)
            for case in (world, *cases)
        )
        print("| {} | {:.2f} | {:.2f} |".format(name, *np.max(spoiled, axis=0) / clean), flush=True)


def real_tails(runs: int) -> None:
    print(f"\n| Real tails | `Auto()` | `{INDEX!r}` | Ratio |\n|---|--:|--:|--:|")
    for name, world, steps in (
        ("rare orders of 20 times the usual", Whales(20), 20_000),
        ("of 150 times", Whales(150), 50_000),
        ("of 500 times", Whales(500), 100_000),
        ("revenue, 4% buy, σ = 2.2", Revenue((1, 1.4, 2), 0.04, 2.2), 50_000),
    ):
        rows = pa.simulate([pa.Auto(), INDEX], world, steps, runs, SEED).each_run()
        print("|", " | ".join([name, *map(with_margin, rows), f"{rows[0].mean() / rows[1].mean():.2f}"]), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a tenth of the runs")
    runs = 60 if parser.parse_args().quick else 600
    for title, worlds in swings().items():
        board(title, worlds, runs)
    board("Short runs, unseen", short_runs(), 5 * runs)
    wild_rewards(runs // 3)
    real_tails(runs)


if __name__ == "__main__":
    main()
