"""Simulated steps, on all cores."""

import itertools

import numpy as np
import pymab

import polyarm as pa
from benchmarks.speed import numpy_peer, online, peers
from benchmarks.speed.timing import Work, compare, heading, repeated

_NUMPY = {"ε-greedy": "epsilon", "UCB": "ucb", "Beta Thompson": "thompson"}


def with_pymab(name: str, arms: int, steps: int, features: int = 0) -> Work:
    """Its own simulator, which is written in Rust."""
    rng = np.random.default_rng(0)
    if features:
        contexts = pymab.GaussianContextProvider(arms, features)
        world = pymab.LinearContextualEnvironment(rng.normal(size=(arms, features)) / features**0.5, contexts)
    else:
        world = pymab.BanditEnvironment(rng.random(arms), pymab.BernoulliReward())
    policies = {name: peers.PYMAB[name](n_arms=arms, **({"n_features": features} if features else {}))}

    def work(n: int) -> int:
        config = pymab.ExperimentConfig(horizon=steps, n_replicates=n, seed=0)
        pymab.Experiment(environment=world, policies=policies, config=config).run()
        return n * steps

    return work


def ours(name: str, world: pa.Environment, steps: int, runs: int) -> Work:
    return repeated(lambda: pa.simulate(peers.OURS[name], world, steps, runs, seed=0), steps * runs)


def plain(name: str, arms: int, steps: int, runs: int, target: float = 1, clicks: bool = False) -> None:
    label = f"{name}{' on clicks' * clicks}, {arms:,} arms, {runs:,} × {steps:,}"
    clicks |= name in ("Beta Thompson", "discounted Thompson", "windowed UCB", "KL-UCB", "Exp3")
    # The peers that go a step at a time get a shorter run: their time for each step is the same.
    others = {"pymab": with_pymab(name, arms, min(steps, 1000))} | online.python_peers(name, arms)
    if name in _NUMPY:
        length = min(steps, 5000)
        others["NumPy"] = repeated(lambda: numpy_peer.simulate(_NUMPY[name], arms, length, runs, clicks), length * runs)
    world = pa.BernoulliArms(arms) if clicks else pa.GaussianArms(arms)
    compare(label, ours(name, world, steps, runs), others, target)


def headline() -> None:
    heading("Simulate, a step (runs × steps)")
    for name in online.HEADLINE:
        plain(name, 10, 1000, 2000, target=10)
    for name in online.HEADLINE:
        plain(name, 1000, 5000, 8 if name == "Beta Thompson" else 200, target=10)
    for features in 10, 50:
        work = ours("LinUCB", pa.LinearArms(10, features), 2000, 40)
        compare(f"LinUCB, {features} features", work, {"pymab": with_pymab("LinUCB", 10, 2000, features)}, 20)


def the_rest() -> None:
    heading("Simulate: other rules and sizes")
    for name in "normal Thompson", "discounted Thompson", "softmax", "gradient", "KL-UCB", "Exp3":
        plain(name, 10, 1000, 200)
    for name, (arms, steps, runs) in itertools.product(("ε-greedy", "UCB"), [(10, 1000, 2000), (1000, 5000, 200)]):
        plain(name, arms, steps, runs, clicks=True)
    sizes = [(2, 3000, 700), (137, 2500, 90), (100_000, 100, 4), (10, 1_000_000, 1), (10, 20, 100_000), (10, 100, 10)]
    for (arms, steps, runs), name in itertools.product(sizes, online.HEADLINE):
        plain(name, arms, steps, runs)
