"""Runs a matcher over stored logs, in order.

Unpacking and matching release the GIL, so a few threads share them, while the caller's thread
alone touches the store.
"""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

from runsift_indexers._store import texts
from runsift_indexers._store.connection import Store
from runsift_indexers._store.runs import StoredLog, StoredRun
from runsift_indexers._text.chunks import unpack

_THREADS = min(os.cpu_count() or 1, 4)
_CHUNKS_IN_A_BATCH = 16
# A line of more chunks than this is searched in overlapping parts, to bound memory.
_MOST_JOINED = 512

Matcher = Callable[[bytes], list[tuple[int, int]]]


class Place(NamedTuple):
    """A range of one log's lines."""

    run: StoredRun
    log: StoredLog
    chunks: set[int] | None
    """The rows of the chunks worth reading, or None for all."""
    start: int
    end: int
    several_logs: bool


class Stretch(NamedTuple):
    """Whole lines, about a chunk of them, with the start and end of each that matches."""

    place: Place
    first_line: int
    data: bytes
    spans: list[tuple[int, int]]


_Packed = tuple[Place, int, list[bytes]]


def scan(store: Store, places: Iterable[Place], matcher: Matcher) -> Generator[Stretch, None, None]:
    def work(batch: list[_Packed]) -> list[Stretch]:
        found = []
        for place, first_line, packed in batch:
            data = b"".join(map(unpack, packed))
            spans = matcher(data)
            found.append(Stretch(place, first_line, data if spans else b"", spans))
        return found

    ahead: deque[Future[list[Stretch]]] = deque()
    pool = ThreadPoolExecutor(_THREADS)
    try:
        for batch, size in _batches(store, places):
            ahead.append(pool.submit(work, batch))
            while len(ahead) > (0 if size > 4 * _CHUNKS_IN_A_BATCH else 2 * _THREADS):
                yield from ahead.popleft().result()
        while ahead:
            yield from ahead.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _batches(store: Store, places: Iterable[Place]) -> Iterator[tuple[list[_Packed], int]]:
    batch: list[_Packed] = []
    size = 0
    for place in places:
        for packed in _packed(store, place):
            batch.append(packed)
            size += len(packed[2])
            if size >= _CHUNKS_IN_A_BATCH:
                yield batch, size
                batch, size = [], 0
    if batch:
        yield batch, size


def _packed(store: Store, place: Place) -> Iterator[_Packed]:
    """Each chunk that is wanted, with those that continue its last line."""
    chunks = texts.StoredChunks(store, place.log, place.chunks or ())
    places = chunks.places
    first = 0
    while first < len(places) and places[first][1] <= place.end:
        after = first + 1
        while after < len(places) and places[after][2]:
            after += 1
        ends_too_soon = after < len(places) and places[after][1] <= place.start
        rows = (row for row, _, _ in places[first:after])
        if not ends_too_soon and (place.chunks is None or not place.chunks.isdisjoint(rows)):
            for low in range(first, max(after - 1, first + 1), _MOST_JOINED - 1):
                part = range(low, min(low + _MOST_JOINED, after))
                yield place, places[low][1], [chunks.packed_text(index) for index in part]
        first = after
