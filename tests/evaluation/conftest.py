import numpy as np
import polars as pl
import pytest

ARMS = np.array(["a", "b", "c"])


@pytest.fixture
def shop():
    """Makes a log in which "a" pays 0.6 on phones and "b" 0.6 on laptops; all else pays 0.2.

    So Always("a") and Always("b") are worth 0.4, Always("c") 0.2, and the best policy 0.6. A skewed log shows "a"
    mostly on phones and "c" mostly on laptops.
    """

    def make(rows=6000, skewed=False, seed=0):
        random = np.random.default_rng(seed)
        phone = random.random(rows) < 0.5
        chances = np.where(phone[:, None], [0.8, 0.1, 0.1], [0.1, 0.1, 0.8]) if skewed else np.full((rows, 3), 1 / 3)
        arm = (chances.cumsum(axis=1)[:, :2] < random.random((rows, 1))).sum(axis=1)
        return pl.DataFrame(
            {
                "device": np.where(phone, "phone", "laptop"),
                "age": random.normal(40, 10, rows),
                "arm": ARMS[arm],
                "reward": 1 * (random.random(rows) < np.where(arm == 1 - phone, 0.6, 0.2)),
                "propensity": chances[np.arange(rows), arm],
            }
        )

    return make
