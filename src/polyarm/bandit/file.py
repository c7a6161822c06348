"""The saved form of a bandit: a zip of one JSON header and a raw array for each thing learned."""

import io
import json
import math
import os
import re
import secrets
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from polyarm.bandit.arms import Arms
from polyarm.bandit.engine import Engine
from polyarm.bandit.migrations import MIGRATIONS
from polyarm.bandit.mind import Mind
from polyarm.core.errors import InputError
from polyarm.core.jit.memory import MOST_BYTES, parts, within_memory
from polyarm.core.jit.options import built_in
from polyarm.core.problem import MOST_CONTEXTS, Problem
from polyarm.core.spec import count
from polyarm.core.state import Copies, State
from polyarm.core.text import specs_within
from polyarm.features.encoder import Encoder
from polyarm.features.keys import Keys
from polyarm.policies.registry import parse_policy
from polyarm.rules.base.rule import Policy

VERSION = 1 + len(MIGRATIONS)
_HEADER = "polyarm.json"
_MOST_HEADER_BYTES = 2**28


def dump(mind: Mind) -> bytes:
    mind.engine.close()
    problem, arrays = mind.engine.problem, dict(mind.engine.stored)
    for policy in {repr(each): each for each in (mind.policy, mind.engine.policy)}.values():
        try:
            readable = parse_policy(repr(policy)) == policy
        except InputError:
            readable = False
        if not readable:
            raise InputError(f"{policy!r} cannot be saved: its text does not read back as the same policy.")
    if problem.arm_features is not None:
        arrays["arm_features"] = problem.arm_features
    header = {
        "version": VERSION,
        "policy": repr(mind.policy),
        "concrete_policy": repr(mind.engine.policy),
        "arms": problem.names,
        "first_arms": problem.first_names,
        "features": problem.features,
        "contexts": problem.contexts,
        "growth": problem.growth,
        "uses_context": mind.uses_context,
        "encoder": mind.encoder.to_json(),
        "arm_encoder": mind.arm_encoder and mind.arm_encoder.to_json(),
        "arrays": {name: [_kind(array), array.shape] for name, array in arrays.items()},
    }
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        # A bare ZipInfo carries no time, so that equal bandits give equal bytes.
        archive.writestr(zipfile.ZipInfo(_HEADER), json.dumps(header))
        with archive.open(zipfile.ZipInfo("arrays"), "w", force_zip64=True) as member:
            for array in arrays.values():
                member.write(array.astype(array.dtype.newbyteorder("<"), copy=False).tobytes())
    return data.getvalue()


def _kind(array: NDArray[Any]) -> str:
    """Such as f8: the type without its byte order, which in a file is always little-endian."""
    return array.dtype.str[1:]


def restore(data: bytes, name: str) -> Mind:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            header = json.loads(_member(archive, _HEADER, _MOST_HEADER_BYTES))
            if header["version"] > VERSION:
                raise InputError(
                    f"it is in format {header['version']}, from a newer version of polyarm. This one reads up "
                    f"to format {VERSION}, so upgrade it."
                )
            arrays = _arrays(header["arrays"], _member(archive, "arrays", MOST_BYTES))
        for migrate in MIGRATIONS[count("its format", header["version"]) - 1 :]:
            migrate(arrays)
        return _mind(header, arrays)
    except InputError as error:
        raise InputError(f"Cannot load {name}: {error}") from None
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        RuntimeError,
        LookupError,
        ValueError,
        TypeError,
        AttributeError,
        OverflowError,
    ) as error:
        cause = "is truncated or damaged" if data[:2] == b"PK"[: len(data)] else "is not a saved bandit"
        raise InputError(f"Cannot load {name}: it {cause}.") from error


def _member(archive: zipfile.ZipFile, name: str, most: int) -> bytes:
    info = archive.getinfo(name)
    if info.file_size > most or info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError(name)
    # Asked for everything, zipfile would unpack it all before cutting it to the declared size.
    with archive.open(info) as member:
        return member.read(info.file_size + 1)


def _arrays(listing: dict[str, Any], data: bytes) -> dict[str, NDArray[Any]]:
    arrays, offset = {}, 0
    for name, (dtype, shape) in listing.items():
        if not re.fullmatch("[biuf][1248]", dtype):
            raise ValueError(name)
        kind = np.dtype(f"<{dtype}")
        arrays[name] = np.frombuffer(data, kind, math.prod(map(int, shape)), offset).reshape(shape)
        offset += arrays[name].nbytes
    return arrays


def _mind(header: dict[str, Any], arrays: dict[str, NDArray[Any]]) -> Mind:
    policy, concrete = parse_policy(header["policy"]), parse_policy(header["concrete_policy"])
    arms, described = Arms(list(header["arms"])), arrays.pop("arm_features", None)
    encoder = Keys() if concrete.keyed else Encoder.from_json(header["encoder"])
    arm_encoder = None if described is None else Encoder.from_json(header["arm_encoder"])
    size = (arm_encoder.width if arm_encoder else 0), encoder.width
    problem = Problem(
        arms.names,
        count("features", header["features"], least=encoder.width, most=encoder.width),
        count("contexts", header["contexts"], most=MOST_CONTEXTS),
        Arms(list(header["first_arms"])).names,
        None if described is None else described.astype(float).reshape(len(arms.names), size[0]),
        tuple((count("growth", i, 0, size[0]), count("growth", j, 0, size[1])) for i, j in header["growth"]),
    )
    uses_context = bool(header["uses_context"] or problem.features)
    if not _stands_for(policy, concrete, problem) or (uses_context and not policy.contextual):
        raise ValueError("policy")
    held = sum(array.nbytes for array in arrays.values())
    engine = Engine(concrete, problem, arms) if _could_fill(held, concrete, problem) else None
    if engine is None or arrays.keys() != engine.stored.keys():
        raise InputError(f"it does not hold what {concrete!r} keeps now. Is it damaged, or has the code changed?")
    for name, target in engine.stored.items():
        if (arrays[name].shape, _kind(arrays[name])) != (target.shape, _kind(target)):
            raise ValueError(name)
        if np.isnan(arrays[name]).any():
            raise ValueError(name)
        target[...] = arrays[name]
    sound = all(part.sound(1 if one_arm else problem.arms) for part, one_arm in parts(engine.agent))
    if not sound:
        raise ValueError("positions")
    return Mind(policy, engine, encoder, arm_encoder, uses_context)


def _stands_for(policy: Policy, concrete: Policy, problem: Problem) -> bool:
    """A first context carries what `concrete` has learned over to `policy`, whose arrays its positions must fit."""
    if problem.features or problem.arm_features is not None:
        return policy.keyed == concrete.keyed
    resolved = policy.resolve(problem)
    # Only the likes of Auto() may have stood for something else, and without a context that was no contextual model.
    return concrete == resolved or (resolved != policy and not concrete.contextual)


def _could_fill(held: int, policy: Policy, problem: Problem) -> bool:
    """A few bytes of header can describe gigabytes. Until the engine copies them, only windows take memory."""
    windows = (getattr(spec, "window", None) or 0 for spec in specs_within(policy) if built_in(type(spec)))
    with within_memory():
        return sum(windows) <= held and _learned_bytes(policy.start(problem)) <= held


def _learned_bytes(part: object) -> int:
    """At least this much of a file is needed to fill a state."""
    if isinstance(part, State):
        return sum(_learned_bytes(value) for name, value in vars(part).items() if not name.startswith("_"))
    if isinstance(part, Copies):
        return part.count * max(_learned_bytes(part.first), 1)
    return part.nbytes if isinstance(part, np.ndarray) and part.flags.writeable else 0


def write_atomically(path: str | os.PathLike[str], data: bytes) -> None:
    """After a crash at any point, the file is the old one or the new one, whole."""
    target = Path(path).resolve()
    scratch = target.with_name(f".polyarm-{secrets.token_hex(8)}")
    try:
        with scratch.open("xb") as file:
            if target.exists():
                scratch.chmod(target.stat().st_mode)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        scratch.replace(target)
    except OSError as error:
        raise type(error)(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        scratch.unlink(missing_ok=True)
