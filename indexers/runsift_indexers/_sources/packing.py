"""Undoes gzip, xz, bzip2 and zstd in bounded memory, and gives all that came before any damage."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import IO, Any

import zstandard

PIECE = 1 << 17
DAMAGE = (
    EOFError,
    OSError,
    zlib.error,
    lzma.LZMAError,
    zstandard.ZstdError,
    zipfile.BadZipFile,
    tarfile.TarError,
)
ENDS_EARLY = "the data ends early"
# Four times what `xz -9` needs.
_XZ_MEMORY = 260 << 20


class _Stream(io.RawIOBase):
    def __init__(self, pieces: Iterable[bytes]) -> None:
        self._pieces = iter(pieces)
        self._held = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._held = self._held or memoryview(next(filter(None, self._pieces), b""))
        size = min(len(buffer), len(self._held))
        buffer[:size], self._held = self._held[:size], self._held[size:]
        return size


def as_file(pieces: Iterable[bytes]) -> io.BufferedReader:
    return io.BufferedReader(_Stream(pieces))


def pieces_of(file: IO[bytes] | io.BufferedIOBase, size: int = PIECE) -> Iterator[bytes]:
    # read1 hands over what was unpacked before any damage; read would lose it.
    read = getattr(file, "read1", file.read)
    return iter(lambda: read(size), b"")


def unpacker_for(head: bytes) -> Callable[[Iterator[bytes]], Iterator[bytes]] | None:
    return next((each for magic, each in _UNPACKERS.items() if head.startswith(magic)), None)


def _gunzip(pieces: Iterator[bytes]) -> Iterator[bytes]:
    return pieces_of(gzip.GzipFile(fileobj=_Stream(pieces)))


def _streams(
    start: Callable[[], bz2.BZ2Decompressor | lzma.LZMADecompressor], pieces: Iterator[bytes]
) -> Iterator[bytes]:
    """BZ2File and LZMAFile take a damaged second stream for the file's end."""
    stream = None
    for packed in pieces:
        while packed := packed if stream else packed.lstrip(b"\0"):
            stream = stream or start()
            yield from filter(None, [stream.decompress(packed, PIECE)])
            while not (stream.eof or stream.needs_input):
                yield from filter(None, [stream.decompress(b"", PIECE)])
            packed, stream = (stream.unused_data, None) if stream.eof else (b"", stream)
    if stream:
        raise EOFError(ENDS_EARLY)


def unbzip2(pieces: Iterator[bytes]) -> Iterator[bytes]:
    return _streams(bz2.BZ2Decompressor, pieces)


def _unzstd(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """The library's stream reader takes a cut-off frame for a whole one."""
    frame = None
    # Small bites, since one byte can stand for 32 KB.
    for packed in pieces_of(as_file(pieces), 256):
        while packed:
            frame = frame or zstandard.ZstdDecompressor().decompressobj()
            data = frame.decompress(packed)
            yield from (data[at : at + PIECE] for at in range(0, len(data), PIECE))
            packed, frame = (frame.unused_data, None) if frame.eof else (b"", frame)
    if frame:
        raise EOFError(ENDS_EARLY)


_UNPACKERS: dict[bytes, Callable[[Iterator[bytes]], Iterator[bytes]]] = {
    b"\x1f\x8b\x08": _gunzip,
    b"\xfd7zXZ\x00": partial(_streams, partial(lzma.LZMADecompressor, memlimit=_XZ_MEMORY)),
    **{b"BZh%d1AY&SY" % level: unbzip2 for level in range(1, 10)},
    b"\x28\xb5\x2f\xfd": _unzstd,
    b"\x50\x2a\x4d\x18": _unzstd,  # pzstd starts with a frame that is to be skipped
}
