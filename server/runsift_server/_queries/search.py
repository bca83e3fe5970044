"""search_logs: the lines that match, in one run or in all of them, the newest run first."""

import time
from collections.abc import Iterator
from typing import NamedTuple

from runsift_indexers._errors import UserError
from runsift_indexers._limits import limit as stated_limit
from runsift_indexers._store import runs, texts
from runsift_indexers._store.connection import Store
from runsift_indexers._store.runs import StoredLog, StoredRun
from runsift_indexers._text.chunks import unpack
from runsift_server._queries.answers import Answer, Evidence, iso_time
from runsift_server._queries.matching import name_filter
from runsift_server._queries.patterns import Pattern, compile_pattern
from runsift_server._queries.views import viewing
from runsift_server._queries.workspace import Workspace

_SHOWN_BYTES = 300
_WHOLE_UP_TO = 1 << 16
_MOST_JOINED = 128 << 20


class Match(Answer):
    run: str
    log: str
    line: int
    text: str
    column: int = 1
    """Where in a long line `text` starts."""
    repeats: int = 1
    """In a reply that folds them, how many matching lines of its run read the same."""
    context: list[Evidence] = []  # noqa: RUF012 - pydantic copies it


class RunHits(Answer):
    run: str
    name: str
    time: str
    lines: int
    several_logs: bool


class SearchResult(Answer):
    total: int
    matches: list[Match]
    offset: int
    more: bool
    runs: list[RunHits]
    """The runs with a match, the newest first."""
    first_run: str | None
    """The oldest run with a match, if every run was read."""
    complete: bool
    """False if the time limit stopped it. `total` then counts only what was read."""
    stopped_at: str


class _Place(NamedTuple):
    run: StoredRun
    log: StoredLog
    chunks: set[int] | None
    """The rows of the chunks worth reading, or None for all."""
    start: int
    end: int
    several_logs: bool


def search_logs(
    workspace: Workspace,
    query: str,
    run: str = "",
    log: str = "",
    mode: str = "text",
    context: int = 0,
    exclude: str = "",
    start: int = 0,
    end: int = 0,
    offset: int = 0,
    limit: int | None = None,
    fold: bool = False,
) -> SearchResult:
    if end and end < start:
        raise UserError(f"end ({end}) is before start ({start})")
    pattern = compile_pattern(query, mode)
    unwanted = compile_pattern(exclude, mode) if exclude else None
    store = workspace.store
    with viewing(workspace, *([run] if run else [])) as views:
        search = _Search(workspace, pattern, unwanted, offset, limit, fold)
        if not views:
            places = _everywhere(store, pattern, log, start, end)
        else:
            view = views[0]
            logs = view.logs_named(log) if log else view.all_logs
            spans = [
                view.part(e.position).span if view.attempt_named else (1, e.lines) for e in logs
            ]
            places = (
                _Place(view.stored, each, None, start or low, end or high, len(view.all_logs) > 1)
                for each, (low, high) in zip(logs, spans, strict=True)
            )
        for place in places:
            if not search.read(place):
                break
        return search.result(context)


def _everywhere(
    store: Store, pattern: Pattern, name: str, start: int, end: int
) -> Iterator[_Place]:
    picked = texts.chunks_with_words(store, pattern.words)
    if picked is None:
        found = runs.newest_runs(store, {})
    else:
        found = [run for row in picked if (run := runs.run_at(store, row))]
        found.sort(key=lambda run: (run.happened, run.indexed), reverse=True)
    matches = name_filter(name)
    for run in found:
        logs = runs.logs_of(store, run)
        for log in logs:
            chunks = None if picked is None else picked[run.row][log.row]
            if chunks != set() and (matches(log.name) or matches(log.job)):
                yield _Place(run, log, chunks, start, end or log.lines, len(logs) > 1)


def _stretches(store: Store, place: _Place) -> Iterator[tuple[int, bytes]]:
    """Whole lines, about a chunk at a time, with the first one's number."""
    chunks = texts.StoredChunks(store, place.log)
    places = chunks.places
    first = 0
    while first < len(places) and places[first][1] <= place.end:
        after = first + 1
        while after < len(places) and places[after][2]:
            after += 1
        ends_too_soon = after < len(places) and places[after][1] <= place.start
        rows = (row for row, _, _ in places[first:after])
        if not ends_too_soon and (place.chunks is None or not place.chunks.isdisjoint(rows)):
            held: list[bytes] = []
            size = 0
            for index in range(first, after):
                held.append(unpack(chunks.packed_text(index)))
                size += len(held[-1])
                if size > _MOST_JOINED and index + 1 < after:
                    yield places[first][1], b"".join(held)
                    held, size = held[-1:], 0
            yield places[first][1], b"".join(held)
        first = after


class _Search:
    def __init__(
        self,
        workspace: Workspace,
        pattern: Pattern,
        unwanted: Pattern | None,
        offset: int,
        limit: int | None,
        fold: bool,
    ) -> None:
        self._workspace = workspace
        self._pattern = pattern
        self._unwanted = unwanted
        self._offset = offset
        self._wanted = float("inf") if limit is None else offset + limit
        self._fold = fold
        self._deadline = time.monotonic() + stated_limit("search_seconds")
        self._found: list[tuple[_Place, int, int, str]] = []
        self._repeats: list[int] = []
        self._seen: dict[int, dict[bytes, int]] = {}
        self._hits: dict[int, RunHits] = {}
        self._more = False
        self._stopped_at = ""

    def read(self, place: _Place) -> bool:
        """Search one log. False once time is up."""
        counted = 0
        for first_line, data in _stretches(self._workspace.store, place):
            self._workspace.checkpoint()
            if time.monotonic() >= self._deadline:
                self._stopped_at = f"line {first_line} of {place.log.name} in run {place.run.id}"
                return False
            spans = self._pattern.lines(data)
            if spans and self._unwanted:
                dropped = set(self._unwanted.lines(data))
                spans = [span for span in spans if span not in dropped]
            if spans and first_line == counted and spans[0][0] == 0:
                del spans[0]  # an earlier piece of this very long line has matched
            if spans:
                counted = first_line if spans[0][0] == 0 else counted
                self._take(place, first_line, data, spans)
        return True

    def _take(self, place: _Place, number: int, data: bytes, spans: list[tuple[int, int]]) -> None:
        seen = self._seen.setdefault(place.run.row, {})
        ranged = place.start > 1 or place.end < place.log.lines
        counted_to = lines = 0
        for start, end in spans:
            if ranged or len(self._found) < self._wanted:
                number += data.count(b"\n", counted_to, start)
                counted_to = start
                if not place.start <= number <= place.end:
                    continue
            lines += 1
            line = data[start:end]
            if self._fold and (earlier := seen.get(line)) is not None:
                self._repeats[earlier] += 1
            elif len(self._found) >= self._wanted:
                self._more = True
            else:
                if self._fold and len(line) <= _WHOLE_UP_TO:
                    seen[line] = len(self._found)
                self._found.append((place, number, *self._centred(line)))
                self._repeats.append(1)
        if lines:
            self._count(place, lines)

    def _count(self, place: _Place, lines: int) -> None:
        run = place.run
        if run.row not in self._hits:
            self._hits[run.row] = RunHits(
                run=run.id,
                name=run.name,
                time=iso_time(run.happened),
                lines=0,
                several_logs=place.several_logs,
            )
        self._hits[run.row].lines += lines

    def _centred(self, line: bytes) -> tuple[int, str]:
        if len(line) <= (_SHOWN_BYTES if self._fold else _WHOLE_UP_TO):
            return 1, line.decode()
        start = max(self._pattern.place(line) - _SHOWN_BYTES // 3, 0)
        column = len(line[:start].decode(errors="ignore")) + 1
        cut = "…" if start + _SHOWN_BYTES < len(line) else ""
        return column, line[start : start + _SHOWN_BYTES].decode(errors="ignore") + cut

    def result(self, context: int) -> SearchResult:
        matches = []
        opened = None
        page = zip(self._found[self._offset :], self._repeats[self._offset :], strict=True)
        for (place, number, column, text), repeats in page:
            name = place.log.name
            match = Match(
                run=place.run.id, log=name, line=number, text=text, column=column, repeats=repeats
            )
            if context:
                if not opened or opened[0] is not place:
                    opened = place, texts.open_log(self._workspace.store, place.log)
                around = opened[1].lines(number - context, number + context)
                match.context = [
                    Evidence(log=name, line=n, text=t) for n, t in around if n != number
                ]
            matches.append(match)
        hits = list(self._hits.values())
        return SearchResult(
            total=sum(each.lines for each in hits),
            matches=matches,
            offset=self._offset,
            more=self._more,
            runs=hits,
            first_run=hits[-1].run if hits and not self._stopped_at else None,
            complete=not self._stopped_at,
            stopped_at=self._stopped_at,
        )
