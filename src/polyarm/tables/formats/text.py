"""From a file's bytes to its text."""

import codecs
import io
import warnings
from typing import IO

import chardet

from polyarm.core.errors import InputError, shown

SAMPLE_BYTES = 2 * 2**20
# Each further code page would be one more wrong guess for a file with few accents.
_CODE_PAGES = ("cp1252", "cp1251", "cp932", "cp949", "gb18030")
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# A lone € or £ is valid in every code page, and scores up to 0.02 as Cyrillic. A word of Russian scores more.
_LEAST_CONFIDENCE = 0.025


def open_text(file: IO[bytes], name: str, encoding: str | None) -> io.TextIOWrapper:
    """The file as text, with its line ends as they are. A code page that had to be guessed is named in a warning."""
    found = _standard_name(_guess_encoding(file.read(SAMPLE_BYTES), name) if encoding is None else encoding)
    if encoding is None and found in _CODE_PAGES:
        warnings.warn(
            f"{name} is not in UTF-8, and was read as {found}, which is a guess. "
            "If its text comes out garbled, name its encoding with --encoding (in Python, encoding=).",
            UnicodeWarning,
            stacklevel=1,
        )
    file.seek(0)
    return io.TextIOWrapper(file, "utf-8-sig" if found in ("ascii", "utf-8") else found, newline="")


def _standard_name(encoding: str) -> str:
    try:
        "".encode(encoding)  # `lookup` also knows codecs that are not for text, such as base64.
        return codecs.lookup(encoding).name
    except (LookupError, TypeError, ValueError):
        raise InputError(
            f"There is no encoding {shown(encoding)}. Expected a name such as utf-8, cp1252 or shift_jis."
        ) from None


def _guess_encoding(sample: bytes, name: str) -> str:
    # Lines of plain ASCII would drown the few that tell code pages apart. Zero bytes mark UTF-16 and UTF-32.
    if b"\0" not in sample:
        sample = b"\n".join(line for line in sample.splitlines() if not line.isascii())
    guess = chardet.detect(sample, max_bytes=SAMPLE_BYTES, include_encodings=_UNICODE + _CODE_PAGES)
    if guess["encoding"] is None:
        raise InputError(
            f"{name} is not a table: it holds control characters or binary data. "
            "Expected CSV, TSV, Parquet, JSON Lines or xlsx."
        )
    return guess["encoding"] if guess["confidence"] > _LEAST_CONFIDENCE else "cp1252"
