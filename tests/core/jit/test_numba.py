"""Each use of Numba's insides. If Numba stops honouring one, only speed is lost, so nothing else would show it."""

import numba
import numpy as np
import pytest
from numba.core import event

from polyarm.core.jit import compiler, pipeline
from polyarm.core.jit.memory import Memory
from polyarm.core.jit.options import outlined
from polyarm.core.state import State


@pytest.fixture
def built(monkeypatch):
    """A fresh state of ours, compiled. Gives its inner method's piece, its passes, and the whole program."""

    class Probe(State):
        def __init__(self):
            self.values = np.arange(5.0)

        @outlined
        def total(self, extra):
            result = 0.0
            for i in range(self.values.size):
                result += self.values[i] + extra[i]
            return result

        def run(self, extra):
            return self.total(extra)

    Probe.total.__module__ = "polyarm.probe"
    pieces = []
    monkeypatch.setattr(pipeline._Piece, "__init__", _noting(pieces, pipeline._Piece.__init__))
    with event.install_recorder("numba:run_pass") as passes:
        run = Memory(Probe()).method("run", np.ones(5))
    assert run(np.ones(5)) == 15
    names = {each.data["name"].split()[0] for _, each in passes.buffer if each.data["qualname"].endswith(".total")}
    return pieces[0], names, run


def _noting(found, init):
    return lambda self, *arguments: (init(self, *arguments), found.append(self))[0]


def test_a_method_gets_no_machine_code_of_its_own(built):
    piece, _, _ = built
    assert not piece._final_module._owned
    assert list(compiler._COMPILED.values())[-1].library._final_module._owned


def test_our_own_code_is_spared_the_passes_that_it_does_not_need(built):
    _, passes, _ = built
    assert "nopython_type_inference" in passes
    assert not passes & {each.name() for each in pipeline._UNNEEDED_PASSES}


@pytest.mark.parametrize("hint", ["llvm.loop.vectorize.predicate.enable", "invariant.load", "cold noinline"])
def test_the_hints_reach_llvm(built, hint):
    assert hint in built[0].get_llvm_str()


def test_our_own_code_counts_no_references(built):
    assert "NRT_" not in built[0].get_llvm_str()


def test_a_call_goes_straight_to_the_machine_code(built):
    assert not isinstance(built[2].func, numba.core.dispatcher.Dispatcher)
