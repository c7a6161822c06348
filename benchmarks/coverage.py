"""How often `evaluate`'s intervals hold the truth, how often it calls a useless candidate better, and its error.

Every repeat is a whole call of `evaluate` on a fresh log. Run as `python -m benchmarks.coverage`.
"""

import argparse
import sys
import zlib
from functools import partial
from pathlib import Path

import numpy as np

import polyarm as pa
from benchmarks import coverage_logs as logs
from benchmarks import coverage_slates as slates

PLAIN = ("ips", "snips", "dm")
TABLES = ("pendigits", "magic", "shuttle", "letter")
LEAST_COVERAGE, MOST_ORDINARY_COVERAGE, MOST_FALSE_WINS = 0.93, 0.97, 0.05

thompson = partial(logs.adaptive, policy=pa.Floor(pa.Thompson(pa.Normal()), 0.05))
no_floor = partial(logs.adaptive, policy=pa.Thompson(pa.Normal()))
linear = pa.UCB(1, pa.Linear())
linucb = partial(logs.adaptive, policy=pa.Floor(linear, 0.1), batch=100)


def settings(data: Path) -> list[tuple[str, bool, partial]]:
    """Each setting's name, whether it is an ordinary one, and what makes its trials."""
    usual, rare, alike = logs.made_up(), logs.made_up(rate=0.005), logs.made_up(effect=0)

    def of(population, size, logger=logs.uniform, **more):
        return partial(logs.trial, population=population, size=size, logger=logger, **more)

    found = [
        ("uniform, clicks", True, of(usual, 3000)),
        ("uniform, normal rewards", True, of(usual, 3000, pay=logs.normal)),
        ("skewed, clicks", True, of(usual, 3000, partial(logs.skewed, sharpness=0.5))),
        ("10 rows a user", True, of(usual, 3000, pay=logs.normal, visits=10)),
        (
            "learners, identical arms",
            True,
            partial(logs.learner_on_noise, population=logs.made_up(10, effect=0), size=3000),
        ),
        ("heavy weights", False, of(usual, 3000, partial(logs.skewed, sharpness=2))),
        ("uniform, 0.5% clicks", False, of(rare, 6000)),
        ("skewed, 0.5% clicks", False, of(rare, 6000, logs.skewed)),
        ("uniform, revenue", False, of(usual, 6000, pay=partial(logs.revenue, sigma=1.5))),
        ("skewed, revenue", False, of(usual, 6000, logs.skewed, pay=logs.revenue)),
        ("Thompson, identical arms", False, of(alike, 2000, thompson)),
        ("Thompson, no floor", False, of(usual, 2000, no_floor)),
        ("LinUCB", False, of(usual, 2000, linucb)),
        ("slates, fixed logger", True, partial(slates.trial, offers=False)),
        ("slates of offers, fixed", True, partial(slates.trial, offers=True)),
        ("slates of offers, Auto", True, partial(slates.trial, offers=True, learner=pa.Auto())),
        ("slates, LinUCB, 10% even", True, partial(slates.trial, offers=False, learner=linear, explore=0.1)),
        ("slates, Auto", True, partial(slates.trial, offers=False, learner=pa.Auto())),
    ]
    for index, name in enumerate(TABLES):
        path = data / "labelled" / f"{name}.csv.gz"
        if not path.exists():
            print(f"{path} is missing, so its setting is left out.", file=sys.stderr)
        elif index % 2:
            found.append((f"{name}, skewed", False, of(logs.labelled(path), 2000, logs.skewed)))
        else:
            found.append((f"{name}, uniform", True, of(logs.labelled(path), 2000)))
    return found


def useless_settings() -> list[tuple[str, partial]]:
    usual, rare = logs.made_up(18, effect=0), logs.made_up(18, rate=0.005, effect=0)
    return [
        ("uniform, clicks", partial(logs.useless, population=usual, size=4000)),
        ("uniform, 0.5% clicks", partial(logs.useless, population=rare, size=8000)),
        ("skewed, revenue", partial(logs.useless, population=usual, size=6000, logger=logs.skewed, pay=logs.revenue)),
        ("Thompson", partial(logs.useless, population=usual, size=4000, logger=partial(thompson, batch=100))),
    ]


def trials(name, make, repeats):
    for repeat in range(repeats):
        yield repeat, make(np.random.default_rng([zlib.crc32(name.encode()), repeat]))


def judged(trial, seed, estimator="dr"):
    report = pa.evaluate(trial.log, trial.candidates, estimator=estimator, seed=seed, progress=False, **trial.options)
    return report.summary()[1:]


def measure(name, make, repeats, compared):
    """The coverage of values and of lifts, and each estimator's root mean squared error on the first repeats."""
    covered, errors = [], {estimator: [] for estimator in ("dr", *PLAIN)}
    for repeat, trial in trials(name, make, repeats):
        summary, values = judged(trial, repeat), np.array(trial.values)
        low, high, lift_low, lift_high = summary["low", "high", "lift_low", "lift_high"].to_numpy().T
        lifts = values - trial.logged
        covered.append([(low <= values) & (values <= high), (lift_low <= lifts) & (lifts <= lift_high)])
        for estimator in errors if repeat < compared else ():
            estimates = summary if estimator == "dr" else judged(trial, repeat, estimator)
            errors[estimator].append(estimates["value"].to_numpy() - values)
    return np.mean(covered, axis=(0, 2)), {key: np.sqrt(np.mean(np.square(each))) for key, each in errors.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[2] / "shared" / "data")
    parser.add_argument("--repeats", type=int, default=1000)
    parser.add_argument("--quick", action="store_true", help="40 repeats: too few to judge coverage by")
    parser.add_argument("--only", default="", help="only the settings whose name holds this")
    arguments = parser.parse_args()
    repeats = 40 if arguments.quick else arguments.repeats
    compared = max(repeats // 8, min(repeats, 20))

    print(f"Coverage of 95% intervals in {repeats} logs, two candidates each; error over the default's in {compared}")
    print(f"{'setting':28}{'value':>8}{'lift':>8}" + "".join(f"{name:>8}" for name in PLAIN))
    ratios = []
    for name, ordinary, make in settings(arguments.data):
        if arguments.only in name:
            coverage, errors = measure(name, make, repeats, compared)
            ratios.append([errors[estimator] / errors["dr"] for estimator in PLAIN])
            met = coverage.min() >= LEAST_COVERAGE and (not ordinary or coverage.max() <= MOST_ORDINARY_COVERAGE)
            cells = f"{coverage[0]:8.1%}{coverage[1]:8.1%}" + "".join(f"{ratio:8.2f}" for ratio in ratios[-1])
            print(f"{name + ' *' * ordinary:28}{cells}{'' if met or arguments.quick else '  MISSED'}", flush=True)
    if ratios:
        print(f"{'geometric mean':44}" + "".join(f"{ratio:8.2f}" for ratio in np.exp(np.log(ratios).mean(axis=0))))
        print(f"{'against the best in each setting':44}{np.exp(np.log(ratios).min(axis=1).mean()):8.2f}")
        print("* ordinary: at most 97% is wanted too. A ratio above 1 means that the default errs less.")

    print(f"\nShare of {repeats} logs in which any of 20 useless candidates is called better")
    for name, make in useless_settings():
        if arguments.only in f"useless: {name}":
            wins = np.mean([(judged(t, r)["verdict"] == "better").any() for r, t in trials(name, make, repeats)])
            print(f"{name:28}{wins:8.1%}{'' if wins <= MOST_FALSE_WINS or arguments.quick else '  MISSED'}", flush=True)


if __name__ == "__main__":
    main()
