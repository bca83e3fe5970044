"""Groups an attempt's failures into causes, and ranks them."""

import hashlib
import re

from runsift_indexers._events import Category, Line, Span
from runsift_indexers._model import Attempt, Cause, Failure
from runsift_indexers._text.log import Log

_VARYING = re.compile(r"0x[0-9a-f]+|\d+")


def rank_causes(attempt: Attempt, log: Log) -> None:
    """Fill in the attempt's causes and context. `log` is the stored text, with its prefixes."""
    groups: dict[str, list[Failure]] = {}
    for failure in attempt.failures:
        key = f"{failure.kind} {_VARYING.sub('N', failure.message)}"
        groups.setdefault(hashlib.sha256(key.encode()).hexdigest()[:16], []).append(failure)
    for signature, failures in groups.items():
        first = failures[0]
        weight = (first.kind != "test") + bool(first.message) - 4 * first.tolerated
        category = first.category or Category.UNKNOWN
        evidence = _evidence(first, log)
        cause = Cause(signature, category, False, first.message, failures, evidence, weight)
        cause.location, cause.rerun = first.location, first.rerun
        attempt.causes.append(cause)
    attempt.causes.sort(key=lambda cause: -cause.weight)


def _evidence(failure: Failure, log: Log) -> list[Line]:
    if failure.quoted:
        return list(failure.quoted[:60])
    span = failure.block or Span(failure.line, failure.line)
    if failure.reports and not failure.block:
        span = failure.reports[0].span
    return [
        Line(*line) for line in log.lines(span.start, min(span.end, span.start + 60)) if line[1]
    ]
