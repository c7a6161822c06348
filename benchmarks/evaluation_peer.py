"""Open Bandit Pipeline's side of `benchmarks.evaluation_speed`, which runs it with that library's interpreter."""

import json
import sys
import time

import numpy as np
from obp import ope


def main(path: str, resamples: int, repeats: int) -> None:
    data = dict(np.load(path))
    inputs = {
        "action": data["arm"],
        "reward": data["reward"],
        "pscore": data["propensity"],
        "action_dist": data["probabilities"][:, :, np.newaxis],
        "estimated_rewards_by_reg_model": data["predictions"][:, :, np.newaxis],
    }
    estimators = {
        "ips": ope.InverseProbabilityWeighting(),
        "snips": ope.SelfNormalizedInverseProbabilityWeighting(),
        "dm": ope.DirectMethod(),
        "dr": ope.DoublyRobust(),
    }
    results = {}
    for name, estimator in estimators.items():
        seconds = []
        for _ in range(repeats):
            start = time.perf_counter()
            found = estimator.estimate_interval(**inputs, n_bootstrap_samples=resamples, random_state=0)
            seconds.append(time.perf_counter() - start)
        results[name] = [min(seconds), estimator.estimate_policy_value(**inputs), *list(found.values())[1:]]
    print(json.dumps(results))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
