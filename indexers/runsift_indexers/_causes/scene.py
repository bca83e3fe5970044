"""Where in a log the reason for a failure can be: the steps that failed, or else all of it."""

from runsift_indexers._causes.cues import cues_of
from runsift_indexers._events import Span, Step
from runsift_indexers._model import Attempt
from runsift_indexers._text.log import Log

_MOST_STEPS = 8
_LONGEST_HEADER = 400


class Scene:
    def __init__(self, attempt: Attempt, log: Log) -> None:
        self.attempt = attempt
        self.log = log
        self.whole = attempt.span
        self.spans = [self.body(step) for step in _failed_steps(attempt)] or [_open_span(attempt)]
        """In order, without overlap. The first is what failed the job."""
        self._read: dict[int, tuple[str, frozenset[str]]] = {}

    def read(self, number: int) -> tuple[str, frozenset[str]]:
        """A line, and its cues."""
        found = self._read.get(number)
        if found is None:
            text = self.log.line(number).rstrip()
            found = self._read[number] = text, cues_of(text) if text else frozenset()
        return found

    def body(self, step: Step) -> Span:
        """A step's output, without the echo of its script, whose `echo Error` proves nothing."""
        start, end = step.span
        if self.log.line(start).startswith("##[group]"):
            for number, text in self.log.lines(start, min(end - 1, start + _LONGEST_HEADER)):
                if text.startswith("##[endgroup]"):
                    return Span(number + 1, end)
        return step.span

    def span_at(self, number: int) -> Span | None:
        return next((span for span in self.spans if span.start <= number <= span.end), None)

    def outside(self) -> list[Span]:
        """What comes before and between the spans. What follows them is clean-up."""
        starts = [self.whole.start, *(span.end + 1 for span in self.spans)]
        return [Span(a, b.start - 1) for a, b in zip(starts, self.spans, strict=False)]


def _failed_steps(attempt: Attempt) -> list[Step]:
    """The innermost ones."""
    failed = [step for step in attempt.steps if step.outcome == "failed" and not step.optional]
    kept: list[Step] = []
    for step in sorted(failed, key=lambda step: (step.span.end, -step.span.start)):
        if not kept or step.span.start > kept[-1].span.end:
            kept.append(step)
    return kept[:_MOST_STEPS]


def _open_span(attempt: Attempt) -> Span:
    """With no step to blame, all but the leading steps that are known to have passed."""
    start, end = attempt.span
    last = max(attempt.steps, key=lambda step: step.span.end, default=None)
    if attempt.verdict == "incomplete" and last and not last.outcome and not last.optional:
        start = max(start, last.span.start)
    return Span(start, end)
