"""Takes sources to the store. Worker processes parse, while this one writes."""

import json
import os
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from runsift_indexers._errors import NotALogError
from runsift_indexers._sources.checkout import project_folder, project_label
from runsift_indexers._sources.source import RunSource
from runsift_indexers._store import origins
from runsift_indexers._store.connection import Store

if TYPE_CHECKING:
    from concurrent.futures import Future

    from runsift_indexers._run import Run

Progress = Callable[[int, int, str], None]
"""Bytes done, bytes in all (0 if unknown), and what is being read. It may raise, to cancel."""

# Starting a worker costs about as much as reading this many bytes, packed or not.
_WORTH_WORKERS = 2 << 20
# A larger file is read here, since sending it back from a worker would double its memory.
_LARGEST_FOR_WORKER = 64 << 20
_MOST_WORKERS = 8


def _quietly(_done: int, _total: int, _what: str) -> None:
    pass


@dataclass(frozen=True, slots=True)
class Request:
    folder: str
    """The project folder that is asking, which is what `latest` goes by."""
    labels: Mapping[str, str] = field(default_factory=dict)
    encoding: str = ""
    name: str = ""
    progress: Progress = _quietly


class Indexed(NamedTuple):
    runs: list[str]
    passed_over: list[str]


def index(store: Store, sources: Sequence[RunSource], request: Request) -> Indexed:
    """Store each source that is new or has changed. Return all their runs' ids, in order."""
    how = json.dumps([sorted(request.labels.items()), request.encoding])
    ids = [origins.known_run(store, source.origin, how, source.version) for source in sources]
    new = [at for at, known in enumerate(ids) if known is None]
    passed_over = []
    name = _masked(request.name)
    if new:
        from runsift_indexers._store.writing import write_run  # a known file needs no parser

        project_of = cache(project_label)
        for at, run in zip(new, _prepared([sources[at] for at in new], request), strict=True):
            if isinstance(run, NotALogError):
                if len(sources) == 1:
                    raise run
                passed_over.append(str(run))
                continue
            run.name = name or run.name
            if "project" not in run.labels and (
                project := project_of(_checkout(sources[at], request))
            ):
                run.labels["project"] = project
            settled = not any(log.told.running or log.told.transient for log in run.logs)
            seen = origins.Origin(sources[at].origin, how, sources[at].version if settled else "")
            write_run(
                store,
                run,
                request.folder,
                seen,
                reread=bool(request.encoding or sources[at].identity),
            )
            ids[at] = run.id
    found = list(dict.fromkeys(filter(None, ids)))
    if not found:
        raise NotALogError(f"none of the {len(sources)} files is a log ({passed_over[0]})")
    origins.note_indexed(store, found, request.folder, name)
    return Indexed(found, passed_over)


def _masked(name: str) -> str:
    if not name:
        return ""
    from runsift_indexers._text.secrets import mask  # slow to load, and most runs get no name

    return mask(name)


def _checkout(source: RunSource, request: Request) -> Path:
    """The checkout that holds a file, or else the one that is asking."""
    file = Path(source.origin)
    root = project_folder(file.parent) if source.size and os.path.isfile(file) else None
    return root if root and (root / ".git").exists() else Path(request.folder)


def _prepared(sources: Sequence[RunSource], request: Request) -> Iterator["Run | NotALogError"]:
    total = sum(source.size for source in sources)
    shared = [source for source in sources if 0 < source.size <= _LARGEST_FOR_WORKER]
    workers = min(os.cpu_count() or 1, len(shared), _MOST_WORKERS)
    done = 0
    if workers < 2 or sum(source.size for source in shared) < _WORTH_WORKERS:
        for source in sources:
            yield _here(source, request, done, total)
            done += source.size
        return
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker)
    try:
        ahead: deque[Future[Run | NotALogError]] = deque()
        waiting = deque(shared)
        for source in sources:
            # The queue is bounded, so a slow writer does not pile runs up in memory.
            while waiting and len(ahead) < 4 * workers:
                ahead.append(
                    pool.submit(_read, waiting.popleft(), request.labels, request.encoding)
                )
            request.progress(done, total, source.name)
            in_worker = 0 < source.size <= _LARGEST_FOR_WORKER
            yield ahead.popleft().result() if in_worker else _here(source, request, done, total)
            done += source.size
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _here(source: RunSource, request: Request, done: int, total: int) -> "Run | NotALogError":
    read = 0

    def on_bytes(count: int) -> None:
        nonlocal read
        read += count
        # A packed file holds more than its size.
        request.progress(
            done + (min(read, source.size) if source.size else read), total, source.name
        )

    return _read(source, request.labels, request.encoding, on_bytes)


def _read(
    source: RunSource,
    labels: Mapping[str, str],
    encoding: str,
    on_bytes: Callable[[int], None] | None = None,
) -> "Run | NotALogError":
    from runsift_indexers._preparing import prepare

    try:
        return prepare(source, labels, encoding, on_bytes)
    except NotALogError as error:
        return error


def _start_worker() -> None:
    """A worker leaves Ctrl-C to its parent, and does not outlive it."""
    import multiprocessing
    import signal
    import threading

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()
