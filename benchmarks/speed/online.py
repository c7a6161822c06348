"""One choice and its update, from Python, with every check and the lock included."""

import itertools
import time
from collections.abc import Sequence
from typing import Any

import numpy as np

import polyarm as pa
from benchmarks.speed import peers
from benchmarks.speed.timing import Work, compare, heading, spelled

HEADLINE = ("ε-greedy", "UCB", "Beta Thompson")
_ROWS = 512


def stream(step: peers.Step, arms: int, contexts: Sequence[Any] = (None,)) -> Work:
    rng = np.random.default_rng(0)
    rewards = (rng.random((max(4, min(_ROWS, 10**6 // arms)), arms)) < rng.random(arms)).astype(float).tolist()
    rows = zip(itertools.cycle(contexts), itertools.cycle(rewards))

    def work(n: int) -> int:
        for context, paid in itertools.islice(rows, n):
            step(context, paid)
        return n

    return work


def python_peers(name: str, arms: int) -> dict[str, Work]:
    found = {"River": stream(peers.with_river(name, arms), arms)} if name in peers.RIVER else {}
    if name in peers.MABWISER and arms <= 10_000:  # Beyond that, it takes minutes to start.
        found["MABWiser"] = stream(peers.with_mabwiser(name, arms, 0), arms)
    return found


def plain(name: str, arms: int, target: float = 1) -> None:
    others = python_peers(name, arms) | {"pymab": stream(peers.with_pymab(name, arms, 0), arms)}
    compare(f"{name}, {arms:,} arms", stream(peers.ours(peers.OURS[name], arms), arms), others, target)


def once_each_is_tried(name: str, arms: int) -> None:
    """Among so many arms, the faster side would leave its first round of them while the other is still in it."""
    ours, theirs = peers.ours(peers.OURS[name], arms, tried=True), peers.with_pymab(name, arms, 0, tried=True)
    compare(f"{name}, {arms:,} arms, each tried", stream(ours, arms), {"pymab": stream(theirs, arms)})


def with_array(name: str, arms: int, features: int, target: float = 1) -> None:
    rows = np.random.default_rng(1).normal(size=(_ROWS, features))
    for_each_arm = [np.tile(row, (arms, 1)) for row in rows[: max(8, 10**7 // (arms * features))]]
    others = {"pymab": stream(peers.with_pymab(name, arms, features), arms, for_each_arm)}
    if name in peers.MABWISER:
        others["MABWiser"] = stream(peers.with_mabwiser(name, arms, features), arms, list(rows[:, None]))
    ours = stream(peers.ours(peers.OURS[name], arms), arms, list(rows))
    ours(3000)  # Past the first steps, in which it finds the features' scales.
    compare(f"{name}, array of {features}, {arms:,} arms", ours, others, target)


def with_dict(name: str, features: int, target: float = 1) -> None:
    rows = np.random.default_rng(1).normal(size=(_ROWS, features)).round(4).tolist()
    dicts = [{f"f{j}": value for j, value in enumerate(row)} for row in rows]
    lines = ["shared |s " + " ".join(f"{key}:{value}" for key, value in row.items()) for row in dicts]
    others = {"Vowpal Wabbit": stream(peers.with_vowpal_wabbit(10, "--squarecb" * (name == "SquareCB")), 10, lines)}
    if name != "SquareCB":
        others["gittins"] = stream(peers.with_gittins(10), 10, dicts)
    compare(f"{name}, dict of {features}, 10 arms", stream(peers.ours(peers.OURS[name], 10), 10, dicts), others, target)


def as_auto_ages() -> None:
    print("\n| `Auto()`, 20 features, 10 arms | Choose + update | Saved size |\n|---|--:|--:|")
    bandit, rng = pa.Bandit(10, seed=0), np.random.default_rng(0)
    for steps in range(50_000, 1_000_001, 50_000):
        contexts = rng.normal(size=(50_000, 20))
        paid = (np.sin(2 * contexts[:, :10]) + rng.normal(size=(50_000, 10))).tolist()
        started = time.perf_counter()
        for context, rewards in zip(contexts, paid, strict=True):
            arm = bandit.choose(context)
            bandit.update(arm, rewards[arm], context)
        if steps in (100_000, 1_000_000):
            each = spelled((time.perf_counter() - started) / 50_000)
            print(f"| at step {steps:,} | {each} | {len(bandit.to_bytes()):,} bytes |", flush=True)


def headline() -> None:
    heading("Choose + update")
    for arms, name in itertools.product((10, 1000), HEADLINE):
        plain(name, arms, target=4)
    for features in 10, 50:
        with_array("LinUCB", 10, features, target=8)
        with_dict("LinUCB", features, target=2)


def the_rest() -> None:
    heading("Choose + update: other rules and sizes")
    for name in "normal Thompson", "discounted Thompson", "windowed UCB", "softmax", "gradient", "KL-UCB", "Exp3":
        for arms in 10, 1000:
            plain(name, arms)
    for arms, name in itertools.product((2, 137, 100_000), HEADLINE):
        plain(name, arms)
    once_each_is_tried("UCB", 100_000)
    for name, arms, features in ("LinUCB", 10, 170), ("LinUCB", 10, 500), ("LinUCB", 1000, 10):
        with_array(name, arms, features)
    for name, features in itertools.product(("linear Thompson", "logistic ε-greedy"), (10, 50)):
        with_array(name, 10, features)
    with_dict("SquareCB", 20)
    rows = list(np.random.default_rng(1).normal(size=(20_000, 20)))
    for policy in pa.Auto(), pa.ProbabilityMatching(pa.Beta()), pa.TopTwoThompson():
        compare(f"`{policy!r}`, 10 arms", stream(peers.ours(policy, 10), 10), {})
    for policy in pa.Auto(), pa.UCB(model=pa.Kernel()), pa.UCB(model=pa.Neural()):
        work = stream(peers.ours(policy, 10), 10, rows)
        work(20_000)
        compare(f"`{policy!r}`, array of 20, 10 arms", work, {})
    as_auto_ages()
