"""The cells of a CSV file, kept as Parquet in a temporary file, so that one column can be read at a time."""

import itertools
import tempfile
import weakref
from collections.abc import Iterator
from typing import Any

import pyarrow.parquet

HELD_BYTES = 16 * 2**20


class Spool:
    """Takes one or more Arrow batches of text. A small spool never reaches the disk."""

    def __init__(self, blocks: Iterator[Any]) -> None:
        file = tempfile.SpooledTemporaryFile(HELD_BYTES)  # noqa: SIM115
        weakref.finalize(self, file.close)
        first = next(blocks)
        # Looking for repeats is wasted on measurements and identifiers.
        self.coded = [at for at, cells in enumerate(first.columns) if len(cells.unique()) <= 0.9 * len(cells)]
        names = [first.schema[at].name for at in self.coded]
        with pyarrow.parquet.ParquetWriter(
            file, first.schema, compression="lz4", use_dictionary=names, write_statistics=False
        ) as writer:
            for block in itertools.chain([first], blocks):
                writer.write(block)
        self._reader = pyarrow.parquet.ParquetReader()
        self._reader.open(file, read_dictionary=self.coded)

    def column(self, position: int) -> Iterator[Any]:
        """Its Arrow arrays: distinct cells and codes if the column is `coded`, and otherwise plain text."""
        for group in range(self._reader.num_row_groups):
            yield from self._reader.read_row_group(group, [position], use_threads=False).column(0).chunks
