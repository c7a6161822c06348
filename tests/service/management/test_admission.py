"""What is too large is refused before any memory is spent on it."""

import io
import tracemalloc
import zipfile
from contextlib import contextmanager

import pytest

import polyarm as pa
from polyarm.service import limits


@contextmanager
def refused_cheaply(words):
    tracemalloc.start()
    try:
        with pytest.raises(pa.InputError, match=words):
            yield
        assert tracemalloc.get_traced_memory()[1] < 20 * 2**20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "policy",
    ["Thompson(Beta(window=100000000))", "PerContext(UCB(1, Blend(Normal(window=6000000), Normal(window=6000000))))"],
)
def test_a_long_window_is_refused_unbuilt(store, policy):
    experiment = store.create("e", 2)
    with refused_cheaply("limit is 10,000,000"):
        store.create("other", 2, policy)
    with refused_cheaply("limit is 10,000,000"):
        experiment.set_policy(policy)
    assert (store.experiments(), experiment.report().policy) == (["e"], "Auto()")


def test_a_range_too_narrow_to_divide_by_is_refused(embedded):
    with pytest.raises(pa.InputError, match="at least 1e-300"):
        embedded.create("e", 2, reward_range=(0, 1e-320))


def test_a_large_model_is_refused(embedded):
    with pytest.raises(pa.InputError, match="limit is 256 MiB"):
        embedded.create("e", 100, "UCB(1, Neural(hidden=1024))")


def test_a_small_file_that_unpacks_to_a_large_bandit_is_refused_unread(store, tmp_path):
    with (
        zipfile.ZipFile(io.BytesIO(pa.Bandit(2).to_bytes())) as small,
        zipfile.ZipFile(tmp_path / "packed", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as packed,
    ):
        packed.writestr("polyarm.json", small.read("polyarm.json"))
        with packed.open("arrays", "w") as arrays:
            arrays.writelines([bytes(2**20)] * 257)
    with refused_cheaply("would hold 257 MiB"):
        store.create("e", bandit=tmp_path / "packed")


def test_a_large_file_is_refused_unread(store, tmp_path):
    with (tmp_path / "large").open("wb") as file:
        file.truncate(limits.STATE_BYTES + 2**20)
    with refused_cheaply("would hold 257 MiB"):
        store.create("e", bandit=tmp_path / "large")
