"""Files saved by each format version must keep opening, and hold what they held.

To add the samples of a new version, or of a new policy: python -m tests.bandit.test_saved_samples
Files that exist are never written again.
"""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

import polyarm as pa
from polyarm.bandit.saving.file import VERSION

FOLDER = Path(__file__).with_name("saved")
NAMES, DESCRIBED = ["a", "007", 7], {"a": {"size": 1, "kind": "x"}, "007": {"size": 2}, 7: {"size": 4, "kind": "y"}}
PLAIN = {
    "auto": "Auto()",
    "always": "Floor(Always('a'))",
    "uniform": "Uniform()",
    "split": "Split({'a': 0.7, 7: 0.3})",
    "epsilon": "EpsilonGreedy(LinearDecay(1, 0.1, 99), Average(InverseDecay(1, 0.7), 1))",
    "ucb": "UCB()",
    "softmax": "Softmax(ExponentialDecay(1, 0.99))",
    "gradient": "Gradient()",
    "exp3": "Exp3()",
    "klucb": "KLUCB()",
    "thompson": "Thompson(Beta(window=9))",
    "matching": "ProbabilityMatching(Normal(discount=0.9))",
    "top-two": "TopTwoThompson()",
}
CONTEXTUAL = {
    "auto-context": "Auto()",
    "per-context": "PerContext(Exploit(Greedy()))",
    "squarecb": "SquareCB(model=Linear(window=30))",
    "ridge": "UCB(1, Linear(ridge=2))",
    "kernel": "Thompson(Kernel(budget=16, window=25))",
    "logistic": "Thompson(Logistic())",
    "neural": "UCB(1, Neural(hidden=4, budget=16))",
    "sparse": "Floor(Thompson(Sparse(discount=0.99)))",
    "sparse-in-columns": "AdaptiveUCB(Sparse(slots=1024))",
    "regressor": "Greedy(Regressor(Ridge(), budget=50))",
}


def context(step):
    return {"age": step % 3 * 10, "city": "xy"[step % 2], "member": step % 5 == 0 or None}


def teach(bandit, steps, contextual):
    for step in steps:
        reward, propensity = float(step * step % 7 < 2), 0.2 + step % 4 / 10
        bandit.update(NAMES[step * 5 % 7 % 3], reward, context(step) if contextual else None, propensity)


def observe(bandit):
    """What it believes as it opens, and after it has learned more."""
    contextual, seen = bandit.features is not None, []
    for steps in range(0), range(60, 70):
        teach(bandit, steps, contextual)
        asked = [context(step) for step in range(3)] if contextual else 1
        seen.append([bandit.values_many(asked).tolist(), bandit.probabilities_many(asked).tolist()])
    return seen


def teach_catalogue(bandit, steps):
    for step in steps:
        name, features = [("a", None), ("gone", None), (step, {"tags": ["x", "yz"[step % 2]], "size": step / 7})][
            step % 3
        ]
        bandit.update(name, step * step % 7 * 2.5, context(step), features=features, position=1 + step % 2)


def observe_catalogue(bandit):
    offer, seen = {"a": None, "gone": None, 5: None, "new": {"tags": ["y"], "title": "red hat"}}, []
    for steps in range(0), range(60, 70):
        teach_catalogue(bandit, steps)
        seen.append(list(bandit.values(context(1), offer).values()))
    return seen


def write(path, bandit, observe):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as sample:
        sample.writestr("bandit.polyarm", bandit.to_bytes())
        sample.writestr("expected.json", json.dumps(observe(bandit)))


def opened(path):
    with zipfile.ZipFile(path) as sample:
        return pa.Bandit.from_bytes(sample.read("bandit.polyarm")), json.loads(sample.read("expected.json"))


@pytest.mark.parametrize("path", sorted(FOLDER.glob("v*.zip")), ids=lambda path: path.stem)
def test_a_sample_opens_whole(path):
    bandit, expected = opened(path)
    assert bandit.arms == NAMES
    assert bandit.summary()["count"].sum() == 60
    np.testing.assert_allclose(observe(bandit), expected, atol=1e-4)


@pytest.mark.parametrize("version", [1, 2])
def test_an_earlier_default_resumes_as_recorded_and_keeps_its_learning_when_a_context_comes(version):
    bandit, _ = opened(FOLDER / f"v{version}-auto.zip")
    assert bandit._schema.concrete == pa.Restarting(pa.AdaptiveUCB())
    before = bandit.values()
    bandit.choose({"age": 30})
    assert pa.Bandit.from_bytes(bandit.to_bytes()).values({"age": 30}) == pytest.approx(before)


@pytest.mark.parametrize("version", range(3, VERSION + 1))
def test_a_sample_of_an_open_catalogue_opens_whole(version):
    bandit, expected = opened(FOLDER / f"catalogue-v{version}.zip")
    assert (bandit.is_open, bandit.arms) == (True, ["a"])
    np.testing.assert_allclose(observe_catalogue(bandit), expected, atol=1e-4)


def test_this_version_has_its_samples():
    assert {path.stem for path in FOLDER.glob(f"v{VERSION}-*.zip")} == {
        f"v{VERSION}-{name}" for name in (*PLAIN, *CONTEXTUAL, "arm-features")
    }


if __name__ == "__main__":
    for name, text in (PLAIN | CONTEXTUAL | {"arm-features": "Auto()"}).items():
        path = FOLDER / f"v{VERSION}-{name}.zip"
        if not path.exists():
            bandit = pa.Bandit(DESCRIBED if name == "arm-features" else NAMES, text, seed=0)
            teach(bandit, range(60), name not in PLAIN)
            write(path, bandit, observe)
    if not (path := FOLDER / f"catalogue-v{VERSION}.zip").exists():
        bandit = pa.Bandit(seed=0)
        bandit.add_arm("a", {"photo": [1, 2, 3], "since": np.datetime64("2026-01-01")})
        bandit.add_arm("gone", {"photo": [3, 1, 0], "title": "Red boot"})
        bandit.remove_arm("gone")
        teach_catalogue(bandit, range(60))
        write(path, bandit, observe_catalogue)
