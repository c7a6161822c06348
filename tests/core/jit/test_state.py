import numpy as np
import pytest

import polyarm as pa
from polyarm.core.jit.memory import Memory
from polyarm.core.jit.views import saved_arrays
from polyarm.core.state import Copies, overwrite


def doubled(value):
    return 2 * value


class Counter(pa.State):
    step = 3

    def __init__(self):
        self.total, self.calls, self.used = 0.0, 0, False
        self.table = np.zeros((2, 3), np.float32)
        self._scratch = np.zeros(2)

    def add(self, value, times=1.0):
        self.total += doubled(value) * times
        self.calls += self.step
        self.used = True
        self.table[1, 2] += np.sum(np.ones(2) * value)

    def corner(self, index):
        return self.table[index, index]

    def truncate(self):
        self.calls += 0.5

    def replace(self):
        self.table = np.zeros((2, 3), np.float32)


class Tree(pa.State):
    def __init__(self, extra=0):
        self.one, self.many, self.extra = Counter(), Copies(Counter(), 3), extra

    def work(self, value):
        self.one.add(value)
        self.many[1].add(value, times=10.0)
        overwrite(self.many, 2, 1)
        return self.many[2].total


@pytest.mark.parametrize("extra", [0, "text makes it run uncompiled"])
def test_methods_change_the_state_alike_compiled_or_not(extra):
    memory = Memory(Tree(extra))
    assert memory.layout.compilable == (extra == 0)
    assert memory.method("work", 0.0)(1.5) == 30
    kept = saved_arrays(memory.state)
    assert (kept["one.total"], kept["one.calls"], kept["one.used"]) == (3, 3, True)
    assert kept["many.total"].tolist() == [0, 30, 30]
    assert kept["many.table"][:, 1, 2].tolist() == [0, 3, 3]
    assert "one._scratch" not in kept


@pytest.mark.parametrize(("method", "advice"), [("truncate", "Start it as 0.0"), ("replace", "cannot be replaced")])
def test_an_assignment_that_would_go_wrong_is_refused(method, advice):
    with pytest.raises(pa.PolyarmError, match=advice):
        Memory(Counter()).method(method)


def test_a_state_past_the_memory_limit_is_refused_before_it_is_filled():
    with pytest.raises(pa.InputError, match="limit is 8 GiB"):
        pa.Bandit(100_000, pa.UCB(model=pa.Linear())).choose(np.zeros(500))


def test_a_users_negative_index_counts_from_the_end():
    memory = Memory(Counter())
    memory.state.table[1, 2] = 7
    assert memory.method("corner", 0)(-1) == 7
