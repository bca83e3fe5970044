"""One log, from bytes to ranked causes. This is the work that a worker process does."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from runsift_indexers._assembly.assemble import assemble
from runsift_indexers._causes.ranking import rank_causes
from runsift_indexers._events import Caveat, Event, Job, Span
from runsift_indexers._model import Attempt
from runsift_indexers._parsing import line_shapes, parse
from runsift_indexers._text.chunks import Cleaned
from runsift_indexers._text.cleaning import clean
from runsift_indexers._text.log import Log
from runsift_indexers._told import Told

_YEAR_2000 = 946_684_800


class Reading(NamedTuple):
    cleaned: Cleaned
    formats: list[str]
    attempts: list[Attempt]
    started: float | None
    """When the log says that it began, in seconds since 1970."""
    seconds: float | None


def read_log(data: Iterable[bytes], encoding: str = "", told: Told | None = None) -> Reading:
    return interpret(clean(data, line_shapes(), encoding), told)


def interpret(cleaned: Cleaned, told: Told | None = None) -> Reading:
    log = Log.open(cleaned)
    parsed = parse(log)
    names = list(parsed.events)
    parsed.events["source"] = _from_outside(cleaned, told or Told(), parsed.events)
    attempts = assemble(parsed)
    for attempt in attempts:
        rank_causes(attempt, log)
    seconds = log.seconds(Span(1, log.line_count))
    return Reading(cleaned, names, attempts, _started(log, attempts[0]), seconds)


def _from_outside(cleaned: Cleaned, told: Told, said: dict[str, list[Event]]) -> list[Event]:
    events: list[Event] = []
    whole = Span(1, cleaned.line_count)
    if cleaned.restored:
        events.append(
            Caveat("The log had lost its newlines; line numbers count the restored lines.")
        )
    if cleaned.undecodable:
        text = (
            f"{cleaned.undecodable} character(s) did not decode and were replaced; "
            "if the log is in another encoding, name it with --encoding."
        )
        events.append(Caveat(text))
    if told.running:
        events.append(Caveat("The job was still running, so the log is partial.", partial=True))
    events += (Caveat(text, partial=True) for text in told.missing)
    events += map(Caveat, told.notes)
    if told.outcome:
        for tool, found in said.items():
            said[tool] = [
                each
                for each in found
                if not (isinstance(each, Job) and each.service and each.outcome is None)
            ]
        events.append(Job(told.by, whole, told.outcome, service=True, exit_code=told.exit_code))
    return events


def _started(log: Log, attempt: Attempt) -> float | None:
    if (stamped := log.time_near(1)) and stamped > _YEAR_2000:
        return stamped
    try:
        return datetime.fromisoformat(attempt.environment.get("started", "")).timestamp()
    except ValueError:
        return None
