"""How often the verdict is wrong, and how soon it is right, under the default policy.

python -m benchmarks.service.stopping [--runs 1000] [--quick]

Each run has 20,000 decisions, with a tenth spread evenly and a look after every 100. Beside the verdict is the
usual rule, on the same data: stop when an arm's posterior chance of being best passes 95%.
"""

import argparse

import numpy as np
from scipy.special import ndtr

import polyarm as pa
from polyarm.inference.stopping import Evidence, Observations

DECISIONS, BATCH, EXPLORE = 20_000, 100, 0.1
# Each case gives the arms' rates at a share of the way through the run.
CASES = {
    "10% and 10%": lambda share: [0.1, 0.1],
    "both rising from 5% to 25%": lambda share: [0.05 + 0.2 * share] * 2,
    "10% and 15%": lambda share: [0.1, 0.15],
}


def run(rates, seed):
    """The first winner and its decision count, by the verdict and by the usual rule."""
    random, bandit, evidence = np.random.default_rng(seed), pa.Bandit(2, seed=seed), Evidence(explore=EXPLORE)
    evidence.add_arms(2)
    bandit.in_order = True
    usual = (-1, DECISIONS)
    for made in range(BATCH, DECISIONS + 1, BATCH):
        arms, propensities, weights = map(
            np.array, zip(*(bandit.draw(explore=EXPLORE) for _ in range(BATCH)), strict=True)
        )
        rewards = (random.random(BATCH) < np.array(rates(made / DECISIONS))[arms]) * 1.0
        bandit.update_many(arms, rewards, propensities=propensities)
        evidence.add(Observations(arms, rewards, propensities, weights, np.full(BATCH, 2)))
        means = (evidence.moments[:, 1] + 1) / (evidence.counts + 2)
        chance = ndtr((means[1] - means[0]) / np.sqrt((means * (1 - means) / (evidence.counts + 3)).sum()))
        if usual[0] < 0 and abs(chance - 0.5) > 0.45:
            usual = (int(chance > 0.5), made)
        comparison = evidence.compare(np.arange(2))
        if comparison.verdict == "winner":
            return (comparison.leader, made), usual
    return (-1, DECISIONS), usual


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--quick", action="store_const", const=50, dest="runs")
    runs = parser.parse_args().runs
    print(f"{runs:,} runs{'rule':>32}{'first wins':>12}{'second wins':>13}{'median decisions':>18}")
    for title, rates in CASES.items():
        results = np.array([run(rates, seed) for seed in range(runs)])
        for rule, (winners, made) in zip(("verdict", "95% best"), results.transpose(1, 2, 0), strict=True):
            shares = f"{np.mean(winners == 0):>12.1%}{np.mean(winners == 1):>13.1%}"
            print(f"{title:<30}{rule:>12}{shares}{np.median(made):>18,.0f}", flush=True)


if __name__ == "__main__":
    main()
