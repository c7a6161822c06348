import signal

import numpy as np
import pytest
from hypothesis import settings

import polyarm as pa

# A job that a shell starts in the background ignores Ctrl-C, and some tests send one.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def local_cluster():
    """Starts a Dask cluster on ports of its own."""
    from distributed import LocalCluster

    def start(**options):
        # Even with no dashboard, a scheduler takes port 8787 for its health pages unless it is given another.
        health = {"dashboard_address": "127.0.0.1:0"}
        return LocalCluster(host="127.0.0.1", dashboard_address=None, scheduler_kwargs=health, **options)

    return start


@pytest.fixture
def taught():
    """A bandit that has been given each arm's rewards, in turn."""

    def teach(policy, **rewards):
        bandit = pa.Bandit(list(rewards), policy, seed=0)
        for arm, earned in rewards.items():
            bandit.update_many([arm] * len(earned), earned)
        return bandit

    return teach
