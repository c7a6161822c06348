import io
import json
import os
import pickle
import tracemalloc
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import polyarm as pa
from polyarm.bandit.saving import file


@pytest.fixture(scope="module")
def saved():
    bandit = pa.Bandit(["007", 7, "é"], pa.Thompson(pa.Linear(window=4)), seed=0)
    bandit.update_many([7, "é"] * 3, range(6), [{"age": age, "city": "x"} for age in range(6)])
    return bandit.to_bytes()


def rewritten(data, change):
    """The file with its header and arrays changed, and its checksums right."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        header, arrays = json.loads(archive.read("polyarm.json")), bytearray(archive.read("arrays"))
    change(header, arrays)
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        archive.writestr("polyarm.json", json.dumps(header))
        archive.writestr("arrays", bytes(arrays))
    return out.getvalue()


def test_a_file_resumes_exactly_and_a_seed_gives_it_its_own_draws(tmp_path, saved):
    bandit, path, contexts = pa.Bandit.from_bytes(saved), tmp_path / "shop.polyarm", [{"age": 2}] * 200
    bandit.choose_many(contexts)
    bandit.save(path)
    chosen = bandit.choose_many(contexts)
    assert pa.Bandit.load(path).arms == ["007", 7, "é"]
    assert pa.Bandit.load(str(path)).choose_many(contexts) == chosen
    assert pa.Bandit.load(path, seed=1).choose_many(contexts) != chosen
    assert pickle.loads(pickle.dumps(bandit)).to_bytes() == bandit.to_bytes()


def test_the_concrete_policy_is_kept_when_auto_changes(monkeypatch, taught):
    bandit = taught(pa.Auto(), a=[1, 0], b=[1])
    monkeypatch.setattr(pa.Auto, "resolve", lambda self, problem: pa.Uniform())
    loaded = pa.Bandit.from_bytes(bandit.to_bytes())
    assert (loaded.policy, loaded.probabilities()) == (pa.Auto(), bandit.probabilities())
    assert loaded.probabilities()["b"] > 0.9


def test_a_failed_save_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    path = tmp_path / "bandit.polyarm"
    path.write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space.*bandit\.polyarm"):
        pa.Bandit(2).save(path)
    assert {each.name: each.read_bytes() for each in tmp_path.iterdir()} == {path.name: b"old"}


def test_a_file_that_cannot_be_read_says_why(tmp_path, saved):
    cases = {
        b"": "truncated",
        saved[:-1]: "truncated",
        saved[: len(saved) // 2]: "truncated",
        b"arm,clicks": "not a saved bandit",
        rewritten(saved, lambda header, _: header.update(version=99)): "newer version",
        rewritten(saved, lambda header, _: header.update(policy="Absent()")): "Unknown name 'Absent'",
    }
    for data, cause in cases.items():
        (tmp_path / "file").write_bytes(data)
        with pytest.raises(pa.InputError, match=f"Cannot load .*file.*{cause}"):
            pa.Bandit.load(tmp_path / "file")


def survives(data):
    try:
        bandit = pa.Bandit.from_bytes(data)
        for _ in range(6):
            bandit.update(bandit.choose({"age": 1}), 1, {"age": 1})
    except pa.InputError:
        return None
    return bandit


@settings(max_examples=400)
@given(st.data())
def test_a_damaged_byte_is_refused_or_harmless(saved, data):
    damaged = bytearray(saved)
    damaged[data.draw(st.integers(0, len(saved) - 1))] = data.draw(st.integers(0, 255))
    bandit = survives(bytes(damaged))
    assert bandit is None or bandit.to_bytes() == survives(saved).to_bytes()


@settings(max_examples=300)
@given(st.data())
def test_an_edited_header_is_refused_or_works(saved, data):
    def change(header, arrays):
        odd = [None, -1, 10**30, 1.5, "", "Auto", "PerContext(Uniform)", [], [[]], [[1, 2]], {}, {"a": []}, [1, 2, 3]]
        header[data.draw(st.sampled_from(sorted(header)))] = data.draw(st.sampled_from(odd))

    bandit = survives(rewritten(saved, change))
    assert bandit is None or len(bandit.arms) == 3


@pytest.mark.parametrize("name", ["window.arms", "queued"])
def test_a_stored_position_outside_its_array_is_refused(saved, name):
    def change(header, arrays):
        offset = 0
        for path, (dtype, shape) in header["arrays"].items():
            if path.endswith(name):
                arrays[offset : offset + 8] = (10**9).to_bytes(8, "little")
            offset += np.dtype(dtype).itemsize * int(np.prod(shape))

    with pytest.raises(pa.InputError, match="damaged"):
        pa.Bandit.from_bytes(rewritten(saved, change))


@pytest.mark.parametrize(
    ("policy", "edits"),
    [
        ("Thompson(Linear(window=9))", {"policy": "Thompson(Linear(window=4))"}),
        ("Thompson(Beta(window=9))", {"uses_context": True}),
        ("UCB(1, Kernel(budget=8))", {"policy": "Auto()"}),
        ("UCB()", {"arrays": {"counts": [",", [1]]}}),
        ("UCB()", {"arrays": {"counts": ["b8", [1]]}}),
        ("Thompson(Beta())", dict.fromkeys(["policy", "concrete_policy"], "Thompson(Beta(window=10000000))")),
        ("UCB(1, Neural())", dict.fromkeys(["policy", "concrete_policy"], "UCB(1, Neural(hidden=1024))")),
        ("PerContext(Greedy())", {"contexts": 2**20}),
    ],
)
def test_a_header_at_odds_with_its_file_is_refused_before_anything_is_built(policy, edits, monkeypatch):
    data = rewritten(pa.Bandit(2, policy).to_bytes(), lambda header, _: header.update(edits))
    monkeypatch.setattr(file, "Memory", lambda *_: pytest.fail("It went on to build the state."))
    with pytest.raises(pa.InputError, match="damaged"):
        pa.Bandit.from_bytes(data)


def test_no_more_is_unpacked_than_a_member_declares():
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("polyarm.json", bytes(2**25))
        archive.getinfo("polyarm.json").file_size = 10
    tracemalloc.start()
    try:
        with pytest.raises(pa.InputError, match="damaged"):
            pa.Bandit.from_bytes(data.getvalue())
        assert tracemalloc.get_traced_memory()[1] < 2**20
    finally:
        tracemalloc.stop()
