"""Cleaned text at rest: zstd chunks that know their first line.

A chunk ends at a line's end unless that line is longer than a chunk. The same chunks are parsed
and stored, so line numbers never shift.
"""

import threading
from collections.abc import Iterator, Sequence
from tempfile import SpooledTemporaryFile
from typing import NamedTuple, Protocol

import zstandard

from runsift_indexers._events import Line

_IN_MEMORY = 32 << 20


class _Codecs(threading.local):
    """zstd contexts are costly to make, and may not be shared between threads."""

    def __init__(self) -> None:
        self.compressor = zstandard.ZstdCompressor(level=3, write_checksum=True)
        self.decompressor = zstandard.ZstdDecompressor()


_codecs = _Codecs()


def pack(data: bytes) -> bytes:
    return _codecs.compressor.compress(data) if data else b""


def unpack(packed: bytes) -> bytes:
    return _codecs.decompressor.decompress(packed) if packed else b""


class Chunk(NamedTuple):
    first_line: int
    continues: bool
    """It starts in the middle of `first_line`."""
    text: bytes
    stamps: bytes
    """The timestamps that cleaning took off, one line each. Both are packed."""


class Chunks(Protocol):
    """A log's chunks, wherever they are kept."""

    @property
    def starts(self) -> list[int]:
        """For each chunk, the first line that can begin in it."""

    def __getitem__(self, index: int, /) -> Chunk: ...


class Cleaned(NamedTuple):
    """A log's text and what cleaning learnt, which is all that parsing it again needs."""

    chunks: Chunks
    line_count: int
    marks: Sequence[Line] = ()
    restored: bool = False
    undecodable: int = 0


class Shelf:
    """The chunks of a log that is being read. A large log's spill to a temporary file."""

    def __init__(self, chunks: tuple[Chunk, ...] = ()) -> None:
        self.starts: list[int] = []
        self._places: list[tuple[int, bool, int, int, int]] = []
        self._file = SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115 - lives as long as self
        self.size = 0
        for chunk in chunks:
            self.append(chunk)

    def append(self, chunk: Chunk) -> None:
        self._file.seek(self.size)
        self._file.write(chunk.text + chunk.stamps)
        sizes = len(chunk.text), len(chunk.stamps)
        self._places.append((chunk.first_line, chunk.continues, self.size, *sizes))
        self.starts.append(chunk.first_line + chunk.continues)
        self.size += sum(sizes)

    def __getitem__(self, index: int) -> Chunk:
        first_line, continues, offset, text, stamps = self._places[index]
        self._file.seek(offset)
        return Chunk(first_line, continues, self._file.read(text), self._file.read(stamps))

    def __iter__(self) -> Iterator[Chunk]:
        return map(self.__getitem__, range(len(self.starts)))

    def __reduce__(self) -> tuple[type["Shelf"], tuple[tuple[Chunk, ...]]]:
        return Shelf, (tuple(self),)

    def __del__(self) -> None:
        self._file.close()
