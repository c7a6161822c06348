"""Prints the contextual part of docs/scoreboard.md: python -m benchmarks.quality [--quick] [--tables FOLDER]."""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from scipy.stats import gmean

from benchmarks.quality import streams
from benchmarks.quality.peers import PEERS
from benchmarks.quality.scores import AUTO, BLIND, margin, ratio, regrets
from polyarm.core.arrays import Floats

PLAYERS = [AUTO, *PEERS]
SYNTHETIC = {
    "linear": (streams.linear, 10, 10),
    "noise features": (streams.irrelevant, 10, 20),
    "shared effect": (streams.shared_effect, 4, 10),
    "revenue": (streams.revenue, 4, 10),
}


def line(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def heading(title: str) -> None:
    print(f"\n{title}\n")
    line("Problem", *PLAYERS, "Auto ÷ best peer")
    line(*["---"] * (len(PLAYERS) + 2))


def show(name: str, runs: Floats, digits: int, best: Floats | None = None) -> Floats:
    """Print a row of the board. Returns the runs of its best peer."""
    best = runs[1 + runs[1:].mean(axis=1).argmin()] if best is None else best
    line(name, *(f"{each.mean():.{digits}f} ± {margin(each):.{digits}f}" for each in runs), ratio(runs[0], best))
    return best


def score_tables(tables: dict[str, pl.DataFrame], steps: int, rates: tuple[float, float], seeds: int) -> None:
    heading(f"Share of wrong choices, with rates of {rates[0]:.0%} and {rates[1]:.0%}; {seeds} seeds")
    rows, bests = [], []
    for name, table in tables.items():
        # Clean rewards could be learned by heart, so there no row comes twice.
        length = min(steps, len(table)) if rates == streams.CLEAN else steps
        runs = regrets(PLAYERS, (streams.labelled(table, length, rates, seed) for seed in range(seeds)))
        rows.append(runs / (length * (rates[0] - rates[1])))
        bests.append(show(name, rows[-1], 3))
    show("geometric mean", gmean(np.array(rows)), 3, gmean(np.array(bests)))


def score_synthetic(steps: int, seeds: int, many_seeds: int) -> None:
    heading(f"Regret over {steps:,} steps; {seeds} seeds")
    for name, (make, arms, features) in SYNTHETIC.items():
        show(name, regrets(PLAYERS, (make(arms, features, steps, seed) for seed in range(seeds))), 0)
    seeing, blind = regrets([AUTO, BLIND], (streams.irrelevant(10, 20, steps, seed) for seed in range(many_seeds)))
    print(
        f"\nOver {many_seeds} seeds, Auto's regret is {seeing.mean():.1f} with the noise features and "
        f"{blind.mean():.1f} without: a ratio of {ratio(seeing, blind)}."
    )


def score_swings(tables: dict[str, pl.DataFrame], steps: int, seeds: int) -> None:
    """Both swings average 1, so they leave the regret of any fixed way of choosing as it was."""
    time = np.arange(steps)
    weekends = np.where(time // (steps // 28) % 7 < 5, 1, 1.6)
    shapes = [np.ones(steps), 1 + 0.3 * np.sin(2 * np.pi * time / (steps / 10)), weekends / weekends.mean()]
    print(f"\nAuto's regret on noisy clicks under a swing, over that without; {seeds} seeds\n")
    line("Table", "times 1 + 0.3 sin", "times 1.6 at weekends")
    line(*["---"] * 3)
    rows = []
    for name, table in tables.items():
        still = [streams.labelled(table, steps, streams.CLICKS, seed) for seed in range(seeds)]
        means = [regrets([AUTO], map(streams.swinging, still, [each] * seeds, range(seeds))).mean() for each in shapes]
        rows.append(np.array(means[1:]) / means[0])
        line(name, *map("{:.2f}".format, rows[-1]))
    line("geometric mean", *map("{:.2f}".format, gmean(rows)))


def score_wild_values(steps: int, seeds: int) -> None:
    print(f"\nAuto's regret on four linear arms with one wild value, over that without; {seeds} seeds\n")
    clean, places = [streams.linear(4, 3, steps, seed) for seed in range(seeds)], (0, 2, steps // 5)
    line("Wild value", *(f"at step {place + 1:,}" for place in places))
    line(*["---"] * 4)
    usual = regrets([AUTO], clean)[0]
    for name, spoil in {
        "a reward of 1,000": partial(streams.with_wild_reward, value=1000),
        "a reward of −1,000": partial(streams.with_wild_reward, value=-1000),
        "a feature of 999999": streams.with_placeholder,
    }.items():
        line(name, *(ratio(regrets([AUTO], (spoil(each, place) for each in clean))[0], usual) for place in places))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=Path, default=Path("../shared/data/labelled"), help="CSVs with a `label`")
    parser.add_argument("--quick", action="store_true", help="short runs, to see that it works")
    given = parser.parse_args()
    tables = streams.read_tables(given.tables)
    if not tables:
        parser.error(f"There are no CSV files in {given.tables}. Name their folder with --tables.")
    if given.quick:
        score_tables(tables, 500, streams.CLEAN, seeds=2)
        score_tables(tables, 1000, streams.CLICKS, seeds=2)
        score_synthetic(1000, seeds=2, many_seeds=10)
        score_swings(tables, 1000, seeds=2)
        score_wild_values(500, seeds=2)
    else:
        score_tables(tables, 5000, streams.CLEAN, seeds=5)
        score_tables(tables, 50_000, streams.CLICKS, seeds=3)
        score_synthetic(10_000, seeds=10, many_seeds=200)
        score_swings(tables, 50_000, seeds=2)
        score_wild_values(5000, seeds=10)


if __name__ == "__main__":
    main()
