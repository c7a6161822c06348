"""Simulate: what would each policy have earned on traffic like ours? The counts are made up."""

from pathlib import Path

import polyarm as pa

headlines = pa.CountArms(Path(__file__).with_name("headlines.csv"))
policies = {"even split": pa.Uniform(), "ε-greedy": pa.EpsilonGreedy(0.1), "default": pa.Auto()}
result = pa.simulate(policies, headlines, steps=20_000, runs=200, seed=0)

for policy, gain, low, high in result.gains("even split").rows()[1:]:
    print(f"{policy}: {gain:+.0f} clicks over an even split (95% of runs: {low:+.0f} to {high:+.0f})")
result.plot().savefig("simulate.png")
