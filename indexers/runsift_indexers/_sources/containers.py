"""Opens compressed files and archives, known by their first bytes, as streams.

Members are never written to disk by their names. One that is cut short gives what it has.
"""

import bz2
import gzip
import io
import lzma
import re
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import PurePosixPath
from tempfile import SpooledTemporaryFile
from typing import IO, Any

import zstandard

from runsift_indexers._errors import UserError
from runsift_indexers._limits import LimitError, limit
from runsift_indexers._sources.source import LogStream

_PIECE = 1 << 17
_HEAD = 512
_COMPRESSIONS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b\x08": lambda file: gzip.GzipFile(fileobj=file),
    b"\xfd7zXZ\x00": lzma.LZMAFile,
    **{b"BZh%d1AY&SY" % level: bz2.BZ2File for level in range(1, 10)},
    b"\x28\xb5\x2f\xfd": lambda file: io.BufferedReader(_Stream(_unzstd(file))),
}
_DAMAGE = (
    EOFError,
    OSError,
    zlib.error,
    lzma.LZMAError,
    zstandard.ZstdError,
    zipfile.BadZipFile,
    tarfile.TarError,
)
_PACKED_SUFFIX = re.compile(r"\.(?:gz|xz|bz2|zst)$", re.IGNORECASE)
# A GitHub Actions run's zip: 2_build.txt, and sometimes build/1_Set up job.txt as well.
_WHOLE_JOB = re.compile(r"-?\d+_(?P<job>[^/]+)\.txt")
_ONE_STEP = re.compile(r"(?P<job>[^/]+)/(?P<number>\d+)_[^/]*\.txt")


def unpacked_name(name: str) -> str:
    return _PACKED_SUFFIX.sub("", name)


def open_logs(name: str, file: IO[bytes]) -> Iterator[LogStream]:
    """The logs in a file: itself, or what it holds."""
    return _Opener().open(name, _pieces(file), depth=0, seekable=file if file.seekable() else None)


def open_pieces(name: str, pieces: Iterator[bytes]) -> Iterator[LogStream]:
    """The logs in a download."""
    return _Opener().open(name, pieces, depth=0)


class _Stream(io.RawIOBase):
    """Pieces of bytes as a file."""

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


def _pieces(file: IO[bytes]) -> Iterator[bytes]:
    # read1 hands over what was unpacked before any damage; read would lose it.
    read = getattr(file, "read1", file.read)
    return iter(lambda: read(_PIECE), b"")


def _unzstd(file: IO[bytes]) -> Iterator[bytes]:
    """The library's stream reader takes a cut-off frame for a whole one."""
    frame = None
    # Small bites, since one byte can stand for 32 KB.
    while packed := file.read(1024):
        while packed:
            frame = frame or zstandard.ZstdDecompressor().decompressobj()
            yield frame.decompress(packed)
            packed, frame = (frame.unused_data, None) if frame.eof else (b"", frame)
    if frame:
        raise EOFError("the compressed data ends early")


class _Opener:
    """Counts one source's members and bytes against the limits."""

    def __init__(self) -> None:
        self._members = 0
        self._bytes_left = limit("unpacked_mb") << 20

    def open(
        self, name: str, pieces: Iterator[bytes], depth: int, seekable: IO[bytes] | None = None
    ) -> Iterator[LogStream]:
        if depth > limit("archive_depth"):
            raise LimitError("archive_depth", "archives are nested too deeply")
        head = b""
        try:
            while len(head) < _HEAD and (piece := next(pieces, b"")):
                head += piece
        except _DAMAGE as error:
            if not head:
                raise UserError(f"it is damaged: {error}") from None
            pieces = _raising(error)
        pieces = chain([head], pieces)
        unpacker = next((f for magic, f in _COMPRESSIONS.items() if head.startswith(magic)), None)
        if unpacker:
            unpacked = _pieces(unpacker(io.BufferedReader(_Stream(pieces))))
            yield from self.open(unpacked_name(name), self._counted(unpacked), depth + 1)
        elif head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            yield from self._zip(name, pieces, depth, seekable)
        elif head[257:262] == b"ustar" and b"\0" in head[:257]:
            yield from self._tar(name, pieces, depth)
        else:
            stream = LogStream(name, ())
            stream.data = _until_damage(pieces, stream)
            yield stream

    def _counted(self, pieces: Iterable[bytes]) -> Iterator[bytes]:
        for piece in pieces:
            self._bytes_left -= len(piece)
            if self._bytes_left < 0:
                raise LimitError("unpacked_mb", "it unpacks to too many megabytes")
            yield piece

    def _count_members(self, count: int) -> None:
        self._members += count
        if self._members > limit("archive_members"):
            raise LimitError("archive_members", "the archive has too many members")

    def _member(self, name: str, pieces: Iterator[bytes], depth: int) -> Iterator[LogStream]:
        for stream in self.open(name, pieces, depth + 1):
            if stream.name != unpacked_name(name):
                stream.name = f"{name}/{stream.name}"
            yield stream

    def _tar(self, name: str, pieces: Iterator[bytes], depth: int) -> Iterator[LogStream]:
        try:
            with tarfile.open(fileobj=io.BufferedReader(_Stream(pieces)), mode="r|") as archive:
                for member in archive:
                    self._count_members(1)
                    if member.size > self._bytes_left:
                        raise LimitError("unpacked_mb", "it unpacks to too many megabytes")
                    if member.isfile() and _is_content(member.name):
                        content = archive.extractfile(member) or io.BytesIO()
                        small_bites = iter(lambda file=content: file.read(8192), b"")  # type: ignore[misc]
                        yield from self._member(member.name.removeprefix("./"), small_bites, depth)
        except _DAMAGE as error:
            yield _lost(name, error)

    def _zip(
        self, name: str, pieces: Iterator[bytes], depth: int, seekable: IO[bytes] | None
    ) -> Iterator[LogStream]:
        with SpooledTemporaryFile(16 << 20) as spool:
            try:
                if seekable is None:
                    shutil.copyfileobj(_Stream(pieces), spool)
                archive = zipfile.ZipFile(seekable or spool)
            except _DAMAGE as error:
                raise UserError(f"the zip is damaged or cut short: {error}") from None
            self._count_members(len(archive.infolist()))
            members = [m for m in archive.infolist() if not m.is_dir() and _is_content(m.filename)]
            if sum(member.file_size for member in members) > self._bytes_left:
                raise LimitError("unpacked_mb", "it unpacks to too many megabytes")
            for log, job, parts in _zip_logs(members):
                try:
                    data = chain.from_iterable(_pieces(archive.open(part)) for part in parts)
                    for stream in self._member(log, self._counted(data), depth):
                        stream.job = stream.job or job
                        yield stream
                except LimitError:
                    raise
                except (UserError, RuntimeError) as error:  # encrypted, or an unknown method
                    yield _lost(log, error)


def _zip_logs(members: list[zipfile.ZipInfo]) -> Iterator[tuple[str, str, list[zipfile.ZipInfo]]]:
    """Each log's name, job and members. A GitHub job's steps repeat its whole log."""
    whole = {m["job"] for each in members if (m := _WHOLE_JOB.fullmatch(each.filename))}
    steps: dict[str, list[tuple[int, zipfile.ZipInfo]]] = {}
    for member in members:
        folder, _, base = member.filename.rpartition("/")
        if match := _ONE_STEP.fullmatch(member.filename):
            steps.setdefault(match["job"], []).append((int(match["number"]), member))
        elif match := _WHOLE_JOB.fullmatch(member.filename):
            yield member.filename, match["job"], [member]
        elif not (base == "system.txt" and folder and whole):
            yield member.filename, "", [member]
    known = {re.sub(r"\W|_", "", job) for job in whole}
    for job, parts in steps.items():
        ordered = [member for _, member in sorted(parts, key=lambda part: part[0])]
        if re.sub(r"\W|_", "", job) in known:
            continue
        if ordered[0].filename.endswith("_Set up job.txt"):
            yield job, job, ordered
        else:
            yield from ((member.filename, "", [member]) for member in ordered)


def _is_content(name: str) -> bool:
    """Not the metadata that macOS adds to archives."""
    path = PurePosixPath(name)
    return "__MACOSX" not in path.parts and not path.name.startswith(("._", ".DS_Store"))


def _raising(error: BaseException) -> Iterator[bytes]:
    yield b""
    raise error


def _until_damage(pieces: Iterator[bytes], stream: LogStream) -> Iterator[bytes]:
    try:
        yield from filter(None, pieces)
    except _DAMAGE as error:
        stream.told = stream.told._replace(missing=_lost(stream.name, error).told.missing)


def _lost(name: str, error: BaseException) -> LogStream:
    stream = LogStream(name, ())
    reason = f"The log is partial: {name} is damaged or cut short ({error})."
    stream.told = stream.told._replace(missing=(reason,))
    return stream
