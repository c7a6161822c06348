"""The estimators' time, intervals included, beside Open Bandit Pipeline's on the same log and predictions.

That library needs older packages, so it runs in an environment of its own:

    python3.10 -m venv obp && obp/bin/pip install obp
    python -m benchmarks.evaluation_speed --peer obp/bin/python

With no --peer, a plain NumPy bootstrap stands in.
"""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy import special

from polyarm.evaluation.estimators.estimate import MODELLED, Baseline, estimate, groups_of
from polyarm.evaluation.log.log import CHUNK_ROWS

ARMS, REPEATS = 20, 3
ESTIMATORS = ("ips", "snips", "dm", "dr")


def made_up(rows: int) -> dict[str, np.ndarray]:
    random = np.random.default_rng(0)
    scores = random.normal(size=(rows, ARMS))
    means, chances = special.expit(scores - 2), special.softmax(scores / 2, axis=1)
    arm = (chances.cumsum(axis=1)[:, :-1] < random.random((rows, 1))).sum(axis=1)
    return {
        "arm": arm,
        "reward": 1.0 * (random.random(rows) < means[np.arange(rows), arm]),
        "propensity": chances[np.arange(rows), arm],
        "probabilities": special.softmax(2 * scores, axis=1),
        "predictions": 0.9 * means + 0.02,
    }


def ours(data: dict[str, np.ndarray], estimator: str) -> tuple[float, ...]:
    """The value and its interval. The lift and its interval, which the peer does not give, are timed too."""
    group = groups_of(len(data["arm"]))
    baseline = Baseline(data["reward"], group)
    sums = baseline.sums_factory(estimator)()
    names = ["arm", "reward", "propensity", "probabilities", *(["predictions"] if estimator in MODELLED else [])]
    for start in range(0, len(group), CHUNK_ROWS):
        rows = slice(start, start + CHUNK_ROWS)
        sums.add_choices(group[rows], *(data[name][rows] for name in names))
    found = estimate(sums, baseline, estimator)
    found.lift.interval()
    return found.value.value, *found.value.interval()


def bootstrap(data: dict[str, np.ndarray], estimator: str, resamples: int) -> tuple[float, ...]:
    logged = np.arange(len(data["arm"])), data["arm"]
    weight = data["probabilities"][logged] / data["propensity"]
    if estimator in MODELLED:
        scores = np.einsum("ra,ra->r", data["probabilities"], data["predictions"])
        if estimator == "dr":
            scores += weight * (data["reward"] - data["predictions"][logged])
    else:
        scores = weight * data["reward"] / (weight.mean() if estimator == "snips" else 1)
    random = np.random.default_rng(0)
    means = [random.choice(scores, len(scores)).mean() for _ in range(resamples)]
    return scores.mean(), *np.quantile(means, [0.025, 0.975])


def timed(function, *arguments) -> list[float]:
    seconds = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        found = function(*arguments)
        seconds.append(time.perf_counter() - start)
    return [min(seconds), *found]


def peer(python: str, data: dict[str, np.ndarray], resamples: int) -> dict[str, list[float]]:
    with tempfile.TemporaryDirectory() as folder:
        np.savez(Path(folder, "log.npz"), **data)
        script = Path(__file__).with_name("evaluation_peer.py")
        command = [python, "-I", script, Path(folder, "log.npz"), str(resamples), str(REPEATS)]
        return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.splitlines()[-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--peer", metavar="PYTHON", help="an interpreter that can import obp")
    parser.add_argument("--resamples", type=int, default=100, help="the smaller of the peer's two defaults")
    parser.add_argument("--quick", action="store_true")
    arguments = parser.parse_args()
    name = "Open Bandit Pipeline" if arguments.peer else "a NumPy bootstrap (no --peer was given)"
    for rows in (10_000, 100_000) if arguments.quick else (10_000, 100_000, 1_000_000):
        data = made_up(rows)
        if arguments.peer:
            theirs = peer(arguments.peer, data, arguments.resamples)
        else:
            theirs = {each: timed(bootstrap, data, each, arguments.resamples) for each in ESTIMATORS}
        print(f"\n{rows:,} rows, {ARMS} arms: polyarm, then {name} with {arguments.resamples} resamples")
        for estimator in ESTIMATORS:
            own, other = timed(ours, data, estimator), theirs[estimator]
            cells = (f"{1000 * s:9.1f} ms  {v:.4f} ({low:.4f} to {high:.4f})" for s, v, low, high in (own, other))
            print(f"{estimator:6}{'  '.join(cells)}{other[0] / own[0]:8.1f}x")


if __name__ == "__main__":
    main()
