"""JSON Lines: one object in each line."""

import io
import json
import re
from dataclasses import replace
from typing import IO

import numpy as np
import polars as pl

from polyarm.core.errors import InputError, shown
from polyarm.tables import limits
from polyarm.tables.cells.numbers import Notation
from polyarm.tables.formats.frames import from_frame
from polyarm.tables.table import Table


def read_json_lines(text: IO[str], name: str) -> Table:
    data = b"".join(map(str.encode, limits.pieces(text, name, limits.MOST_HELD_BYTES)))
    data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n").strip()
    _check_nesting(data, name)
    # The command's own --json output is one list of row objects.
    read = pl.read_json if data.startswith(b"[") else pl.read_ndjson
    try:
        frame = read(data, infer_schema_length=None)
    except (pl.exceptions.PolarsError, TypeError) as error:
        if read is pl.read_ndjson:
            _check_lines(data, name)
        raise InputError(f"{name}: expected JSON objects of one shape ({str(error).splitlines()[0][:200]}).") from None
    return replace(from_frame(frame, name, first_row=1), notation=Notation())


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
