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


@pytest.fixture
def taught():
    """A bandit that has been given each arm's rewards, in turn."""

    def teach(policy, **rewards):
        bandit = pa.Bandit(list(rewards), policy, seed=0)
        for arm, earned in rewards.items():
            bandit.update_many([arm] * len(earned), earned)
        return bandit

    return teach
