"""Decides what became of tests that started and never ended.

Such a test has failed only if something shows that it died. Otherwise the log just stops.
"""

from runsift_indexers._assembly.findings import Findings
from runsift_indexers._assembly.nesting import Holders
from runsift_indexers._events import Category, Result, Span, Status
from runsift_indexers._model import Tally


def settle_unfinished(found: Findings, last_line: int) -> None:
    steps = Holders(found.steps, lambda step: step.span)
    starts = [tally.invocation.span.start for tally in found.tallies]
    for at, tally in enumerate(found.tallies):
        running = [each.line for each in tally.results if each.status is Status.UNFINISHED]
        if not running:
            continue
        step = steps.innermost(max(running))
        following = min((start for start in starts if start > max(running)), default=last_line + 1)
        end = min(step.span.end if step else last_line, following - 1)
        exited = (
            step.outcome == "failed"
            if step and step.outcome
            else any(job.outcome == "failed" and job.span.end >= max(running) for job in found.jobs)
        )
        results = [
            _settle(each, found, end, exited) if each.status is Status.UNFINISHED else each
            for each in tally.results
        ]
        found.tallies[at] = Tally(tally.invocation, results, tally.unlisted)


def _settle(result: Result, found: Findings, end: int, exited: bool) -> Result:
    start = result.output.start if result.output else result.line
    after = Span(start, max(end, start))
    report = next((r for r in found.reports if r.fails_run and after.holds(r.line)), None)
    signs = [p for _, p in found.problems if (p.fatal or p.relay) and after.holds(p.line)]
    sign = next((each for each in signs if each.fatal), signs[0] if signs else None)
    if not (report or sign or exited):
        return result._replace(output=after)
    category = report.category if report else sign.category if sign else None
    if report or sign:
        last = max(
            report.span.end if report else 0, (sign.block or Span(0, sign.line)).end if sign else 0
        )
        reports = [r.span.end for r in found.reports if after.holds(r.line)]
        after = Span(start, min(after.end, max([last, *reports])))
    status = Status.TIMEOUT if category is Category.TIMEOUT else Status.CRASHED
    return result._replace(status=status, output=after)
