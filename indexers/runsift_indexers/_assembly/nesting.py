"""Finds what holds a line, which is how a cause is told from its consequences."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate
from typing import Generic, TypeVar

from runsift_indexers._assembly.findings import Findings
from runsift_indexers._events import PASSING, Span, Status
from runsift_indexers._model import Tally

_Item = TypeVar("_Item")
_DEEPEST = 256


class Holders(Generic[_Item]):
    """Items with spans, which may nest and overlap."""

    def __init__(self, items: Iterable[_Item], span_of: Callable[[_Item], Span | None]) -> None:
        self._span_of = span_of
        self._items = [item for item in items if span_of(item)]
        self._items.sort(key=lambda item: self._span(item).start)
        self._starts = [self._span(item).start for item in self._items]
        self._reach = list(accumulate((self._span(item).end for item in self._items), max))

    def _span(self, item: _Item) -> Span:
        return self._span_of(item) or Span(0, 0)

    def holding(self, line: int) -> Iterator[_Item]:
        """The items that hold a line, the one that starts latest first."""
        last = bisect_right(self._starts, line) - 1
        for index in range(last, max(last - _DEEPEST, -1), -1):
            if self._reach[index] < line:
                return
            if self._span(self._items[index]).end >= line:
                yield self._items[index]

    def innermost(self, line: int) -> _Item | None:
        def length(item: _Item) -> int:
            return self._span(item).end - self._span(item).start

        return min(self.holding(line), key=length, default=None)


def drop_quoted(found: Findings) -> Findings:
    """Forget what console formats found inside a report file, but for its traces.

    The report's own results and problems say what failed, and decode what it quotes.
    """
    documents = [tally.invocation for tally in found.tallies if tally.invocation.document]
    if not documents:
        return found
    inside = Holders(documents, lambda document: document.span)
    runners = {document.runner for document in documents}
    kept = found.where(lambda line: not inside.innermost(line))
    kept.tallies = [
        tally
        for tally in found.tallies
        if tally.invocation.document or not inside.innermost(tally.invocation.span.start)
    ]
    kept.problems = [
        each
        for each in found.problems
        if each.tool in runners or not inside.innermost(each.problem.line)
    ]
    kept.reports = [
        report._replace(fails_run=False) if inside.innermost(report.line) else report
        for report in found.reports
    ]
    kept.facts, kept.caveats = found.facts, found.caveats
    return kept


def settle_doubts(found: Findings) -> None:
    """A runner that passed a test vouches for all that it printed. One other doubt is enough."""
    doubts = [each for each in found.caveats if each.doubt]
    if doubts:
        passes = (r for tally in found.tallies for r in tally.results if r.status in PASSING)
        vouched = Holders(passes, lambda result: result.output)
        standing = [each for each in doubts if not vouched.innermost(each.line)]
        found.caveats = [each for each in found.caveats if not each.doubt] + standing[:1]


def set_nested_aside(found: Findings) -> None:
    """Move runners that ran inside another runner's test to `nested`.

    A test that never ended holds nothing, since nobody knows where its output stops.
    """
    if len({tally.invocation.runner for tally in found.tallies}) < 2:
        return
    outputs = Holders(
        (
            (tally.invocation, result.output)
            for tally in found.tallies
            for result in tally.results
            if result.output and result.status is not Status.UNFINISHED
        ),
        lambda each: each[1],
    )
    counted: list[Tally] = []
    for tally in found.tallies:
        inner = tally.invocation
        held = any(
            outer.runner != inner.runner and outer.span.start <= inner.span.start
            for outer, _ in outputs.holding(inner.span.start)
            if outer.span != inner.span
        )
        (found.nested if held else counted).append(tally)
    found.tallies = counted
