"""JSON Lines: one object in each line."""

import io
import json
import re
from collections.abc import Collection
from dataclasses import replace
from typing import IO, Any

import numpy as np
import polars as pl

from polyarm.core.errors import InputError, shown
from polyarm.tables import limits
from polyarm.tables.cells.numbers import Notation
from polyarm.tables.cells.objects import as_json_text
from polyarm.tables.formats.frames import from_frame
from polyarm.tables.table import Table, plain_name


def read_json_lines(text: IO[str], name: str, whole: Collection[str] = ()) -> Table:
    data = b"".join(map(str.encode, limits.pieces(text, name, limits.MOST_HELD_BYTES)))
    data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n").strip()
    _check_nesting(data, name)
    if any(_nests(data, column) for column in whole):
        data = _as_text(data, whole)
    # The command's own --json output is one list of row objects.
    read = pl.read_json if data.startswith(b"[") else pl.read_ndjson
    try:
        frame = read(data, infer_schema_length=None)
    except (pl.exceptions.PolarsError, TypeError) as error:
        if read is pl.read_ndjson:
            _check_lines(data, name)
        raise InputError(f"{name}: expected JSON objects of one shape ({str(error).splitlines()[0][:200]}).") from None
    return replace(from_frame(frame, name, first_row=1, whole=whole), notation=Notation())


def _nests(data: bytes, column: str) -> bool:
    """Whether a key with this plain name has an object or a list for its value, anywhere."""
    key = "[ _]*".join(map(re.escape, column))
    return bool(re.search(rf'"[ _]*{key}[ _]*"\s*:\s*[\[{{]'.encode(), data, re.IGNORECASE))


def _as_text(data: bytes, whole: Collection[str]) -> bytes:
    """The same rows, with these columns' values as JSON text."""

    def line(row: dict[str, Any]) -> bytes:
        return json.dumps(row | {key: as_json_text(row[key]) for key in row if plain_name(key) in whole}).encode()

    try:
        rows = json.loads(data) if data.startswith(b"[") else map(json.loads, filter(bytes.strip, io.BytesIO(data)))
        return b"\n".join(map(line, rows))
    except (ValueError, TypeError):
        return data  # Reading it will say what is wrong.


def _check_nesting(data: bytes, name: str) -> None:
    """Polars recurses into nested values, and a deep enough one would overflow its stack."""
    stream, depth = io.BytesIO(data), 0
    while block := b"".join(stream.readlines(2**22)):
        bare = np.frombuffer(re.sub(rb'"(?:[^"\\]++|\\.)*+"?|[^][{}"]++', b"", block), np.uint8)
        depths = depth + np.cumsum(np.where(np.isin(bare, list(b"[{")), 1, -1))
        limits.check_size(name, int(depths.max(initial=0)), limits.MOST_NESTING, "levels of nesting")
        depth = int(depths[-1]) if len(depths) else depth


def _check_lines(data: bytes, name: str) -> None:
    for number, line in enumerate(io.BytesIO(data), 1):
        try:
            if not line.strip() or isinstance(json.loads(line, parse_constant=int), dict):
                continue
        except ValueError:
            pass
        raise InputError(
            f"{name}, row {number}: expected one JSON object, with no NaN or Infinity, "
            f"but got {shown(line.decode(errors='replace').strip())}."
        )
