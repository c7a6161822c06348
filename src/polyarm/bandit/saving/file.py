"""The saved form of a bandit: a zip of one JSON header and a raw array for each thing learned."""

import dataclasses
import functools
import io
import json
import math
import re
import zipfile
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from polyarm.bandit.arms.catalogue import Catalogue, encoder_fields, encoder_from
from polyarm.bandit.arms.names import Arms, as_name
from polyarm.bandit.saving.features import from_json, to_json
from polyarm.bandit.saving.migrations import MIGRATIONS
from polyarm.bandit.schema import FIRST_ROOM, BanditSchema
from polyarm.bandit.slates.position_bias import PositionBias
from polyarm.bandit.state import BanditState
from polyarm.core.errors import InputError
from polyarm.core.jit.memory import MOST_BYTES, Memory, within_memory
from polyarm.core.jit.views import parts, saved_arrays
from polyarm.core.problem import MOST_ARMS, MOST_CONTEXTS, Problem, Room
from polyarm.core.spec import count
from polyarm.core.state import Copies, State
from polyarm.features.contexts import VECTOR, as_value
from polyarm.features.encoder import Encoder
from polyarm.features.keys import Keys
from polyarm.policies.registry import parse_policy

VERSION = 1 + len(MIGRATIONS)
_HEADER = "polyarm.json"
# A bandit that was never told a position leaves these arrays out, as they would be most of a small file.
_POSITIONS = "positions."
_MOST_HEADER_BYTES = 2**28


def check_storable(schema: BanditSchema, memory: Memory[BanditState]) -> None:
    if lost := memory.layout.uncarried:
        raise InputError(
            f"{schema.concrete!r} keeps {', '.join(lost)} as a Python object, which cannot be saved, copied or carried "
            "over to other arms or features. Keep what is learned in numbers and NumPy arrays."
        )


def dump(schema: BanditSchema, memory: Memory[BanditState]) -> bytes:
    check_storable(schema, memory)
    arrays, arms = saved_arrays(memory.view()), schema.arms
    if not arrays[f"{_POSITIONS}rows"].any():
        arrays = {name: array for name, array in arrays.items() if not name.startswith(_POSITIONS)}
    for policy in {repr(each): each for each in (schema.policy, schema.concrete)}.values():
        try:
            readable = parse_policy(repr(policy)) == policy
        except InputError:
            readable = False
        if not readable:
            raise InputError(f"{policy!r} cannot be saved: its text does not read back as the same policy.")
    if schema.arm_features is not None:
        arrays["arm_features"] = schema.arm_features[: len(arms.names)]
    gone, offers = list(arms.gone.values()), None
    if schema.catalogue and schema.room:
        described, arrays["vectors"] = to_json([*schema.catalogue.features.values(), *(each or {} for each in gone)])
        offers = {
            "room": schema.room[2:],
            "places": schema.places,
            "fields": encoder_fields(schema.catalogue.encoder),
            "registered": described[: len(arms.names)],
        }
        gone = described[len(arms.names) :]
    header = {
        "version": VERSION,
        "policy": repr(schema.policy),
        "concrete_policy": repr(schema.concrete),
        "arms": arms.names,
        "order": arms.order().tolist() if list(arms.index) != arms.names else None,
        "open": arms.open,
        "gone": list(zip(arms.gone, gone, strict=True)),
        "offers": offers,
        "first_arms": schema.first_arms,
        "features": schema.encoder.width,
        "contexts": schema.contexts,
        "growth": schema.growth,
        "uses_context": schema.uses_context,
        "encoder": schema.encoder.to_json(),
        "arm_encoder": schema.arm_encoder and schema.arm_encoder.to_json(),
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


def restore(data: bytes, name: str) -> tuple[BanditSchema, Memory[BanditState], Problem]:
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
        if f"{_POSITIONS}rows" not in arrays:
            arrays |= _unused_positions()
        schema = _schema(header, arrays.pop("arm_features", None))
        if header.get("offers"):
            schema = _offering(schema, header["offers"], arrays.pop("vectors").astype(float))
        problem = schema.problem()
        return schema, _filled(schema, problem, arrays), problem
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


@functools.cache
def _unused_positions() -> dict[str, NDArray[Any]]:
    return saved_arrays(Memory(PositionBias()).state, _POSITIONS)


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


def _schema(header: dict[str, Any], arm_features: NDArray[Any] | None) -> BanditSchema:
    policy, concrete = parse_policy(header["policy"]), parse_policy(header["concrete_policy"])
    arms, order = Arms(list(header["arms"]), True), header.get("order")
    arms.open = bool(header.get("open"))
    arms.gone.update((as_name(name), features) for name, features in header.get("gone", []))
    if order is not None and sorted(order) != list(range(len(arms.names))):
        raise ValueError("order")
    encoder = Keys() if concrete.keyed else Encoder.from_json(header["encoder"])
    arm_encoder = None if arm_features is None else Encoder.from_json(header["arm_encoder"])
    widths = (arm_encoder.width if arm_encoder else 0), encoder.width
    features = count("features", header["features"], least=encoder.width, most=encoder.width)
    for row in [] if header.get("offers") else arms.gone.values():
        if (row is None) != (arm_encoder is None) or (row and (len(row) > widths[0] or as_value("", row)[0] != VECTOR)):  # type: ignore[index]
            raise ValueError("gone")
    if not (arms.names or arms.open or header.get("offers")):
        raise ValueError("arms")
    return BanditSchema(
        policy,
        concrete,
        arms if order is None else arms.shown_as(order),
        tuple(Arms(list(header["first_arms"]), True).names),
        encoder,
        bool(header["uses_context"] or features),
        arm_encoder,
        None if arm_features is None else arm_features.astype(float).reshape(len(arms.names), widths[0]),
        tuple((count("growth", i, 0, widths[0]), count("growth", j, 0, widths[1])) for i, j in header["growth"]),
        count("contexts", header["contexts"], most=MOST_CONTEXTS),
    )


def _offering(schema: BanditSchema, saved: dict[str, Any], vectors: NDArray[Any]) -> BanditSchema:
    arms = schema.arms
    described = from_json([*saved["registered"], *arms.gone.values()], vectors)
    arms.gone.update(zip(list(arms.gone), described[len(arms.names) :], strict=True))
    catalogue = Catalogue.of(dict(zip(arms.index, described, strict=False)), encoder_from(saved["fields"]))
    # Room for a request itself holds nothing that was learned, so it starts small again.
    room = Room(*FIRST_ROOM[:2], *(count("room", each, least=0) for each in saved["room"]))
    if len(catalogue.features) != len(arms.names) or not schema.concrete.offers or not room.slots:
        raise ValueError("offers")
    return dataclasses.replace(
        schema, catalogue=catalogue, room=room, places=count("places", saved["places"], most=2 * MOST_ARMS)
    )


def _filled(schema: BanditSchema, problem: Problem, arrays: dict[str, NDArray[Any]]) -> Memory[BanditState]:
    if not _stands_for(schema, problem) or (schema.uses_context and not schema.policy.contextual):
        raise ValueError("policy")
    with within_memory():
        state = BanditState(schema.concrete.start(problem), problem, schema.policy.reward_range)
        # A few bytes of header can describe gigabytes, which take no memory until they are laid out.
        fits = _learned_bytes(state) <= sum(array.nbytes for array in arrays.values())
        memory = Memory(state) if fits else None
    if memory is None or arrays.keys() != (targets := saved_arrays(memory.state)).keys():
        raise InputError(
            f"it does not hold what {schema.concrete!r} keeps now. Is it damaged, or has the code changed?"
        )
    check_storable(schema, memory)
    for name, target in targets.items():
        if (arrays[name].shape, _kind(arrays[name])) != (target.shape, _kind(target)) or np.isnan(arrays[name]).any():
            raise ValueError(name)
        target[...] = arrays[name]
    if not all(part.sound(1 if one_arm else problem.arms) for part, one_arm in parts(memory.state)):
        raise ValueError("positions")
    return memory


def _stands_for(schema: BanditSchema, problem: Problem) -> bool:
    """A first context carries what the concrete policy has learned over to the given one, which must fit it."""
    policy, concrete = schema.policy, schema.concrete
    if problem.features or problem.arm_features is not None:
        return policy.keyed == concrete.keyed
    resolved = policy.resolve(problem)
    # Only the likes of Auto() may have stood for something else, and without a context that was no contextual model.
    return concrete == resolved or (resolved != policy and not concrete.contextual)


def _learned_bytes(part: object) -> int:
    """At least this much of a file is needed to fill a state."""
    if isinstance(part, State):
        return sum(_learned_bytes(value) for name, value in vars(part).items() if not name.startswith("_"))
    if isinstance(part, Copies):
        return part.count * max(_learned_bytes(part.first), 1)
    return part.nbytes if isinstance(part, np.ndarray) and part.flags.writeable else 0
