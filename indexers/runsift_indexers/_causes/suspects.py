"""Explains from the lines themselves what no parser did, and picks the context."""

from collections.abc import Container, Iterable, Sequence
from typing import NamedTuple

from runsift_indexers._causes.blocks import Grown, Seed, grow
from runsift_indexers._causes.candidates import choose, sight
from runsift_indexers._causes.cues import COMPLAINTS, ECHOES, is_alarm
from runsift_indexers._causes.scene import Scene
from runsift_indexers._causes.scoring import Scored
from runsift_indexers._events import Line, Span
from runsift_indexers._model import Cause

_MOST_SEEDS = 40
_OPENING_LINES = 4
_COMMAND_LINES = 8
_JOB_NAMED_WITHIN = 60

COSTS = {
    "per_point": 0.6,  # for each point that a seed scores below the best
    "evidence": 2.0,  # dearer lines are only context
    "opening": 1.0,
    "block": 1.0,
    "last_output": 2.0,
    "beside_cause": 0.5,
    "beside_later_cause": 0.3,
    "other_seeds": 0.0,
}


class Suspect(NamedTuple):
    score: float
    line: Line
    block: Span
    evidence: list[Line]


def find_suspect(scene: Scene, scored: Sequence[Scored], room: int) -> Suspect | None:
    """The best of some lines with its block, and then the others that are nearly as likely."""
    if not scored:
        return None
    best = scored[0]
    grown: list[Grown] = []
    for each in grow(scene, _seeds(scored, best.score), room):
        if each.cost > COSTS["evidence"]:
            break
        grown.append(each)
    if not grown:
        return None
    own = [
        each.line for each in grown if each.seed == best.number and each.cost <= COSTS["opening"]
    ]
    evidence = list(dict.fromkeys([*own[:_OPENING_LINES], *(each.line for each in grown)]))
    near = sorted(each.line.number for each in grown if each.cost <= COSTS["block"])
    return Suspect(best.score, evidence[0], _run_around(near, evidence[0].number), evidence)


def _seeds(scored: Iterable[Scored], best: float, start: float = 0.0) -> list[Seed]:
    seeds = (Seed(start + COSTS["per_point"] * (best - score), number) for score, number in scored)
    return [seed for seed, _ in zip(seeds, range(_MOST_SEEDS), strict=False)]


def _run_around(numbers: list[int], middle: int) -> Span:
    start = end = middle
    for number in numbers:
        if end < number <= end + 2:
            end = number
    for number in reversed(numbers):
        if start - 2 <= number < start:
            start = number
    return Span(start, end)


def is_credible(scene: Scene, number: int) -> bool:
    """Where nothing says that the run failed, a line must at least complain."""
    cues = scene.read(number)[1]
    return not cues.isdisjoint(COMPLAINTS) and cues.isdisjoint(
        {"success", "clean_tally", "warning"}
    )


def find_context(
    scene: Scene, scored: Sequence[Scored], causes: Sequence[Cause], room: int
) -> list[Line]:
    """What surrounds the causes, other error lines, and the failed step's last output."""
    known = {line.number for cause in causes for line in cause.evidence}
    seeds = _seeds(scored, scored[0].score, COSTS["other_seeds"]) if scored else []
    seeds += (Seed(COSTS["last_output"], _last_words(scene, span)) for span in scene.spans)
    for place, cause in enumerate(causes[:3]):
        first = cause.failures[0] if cause.failures else None
        if first and not first.bare and not first.quoted and not first.tolerated:
            cost = COSTS["beside_cause"] + place * COSTS["beside_later_cause"]
            seeds += (Seed(cost, edge) for edge in first.block or (first.line,))
    lines = [each.line for each in grow(scene, seeds, room, known)]
    return list(dict.fromkeys([*lines[:6], *_frame_of_step(scene, known), *lines[6:]]))


def _last_words(scene: Scene, span: Span) -> int:
    for number in range(span.end, max(span.start, span.end - 60), -1):
        text, cues = scene.read(number)
        if text and cues.isdisjoint(ECHOES):
            return number
    return span.end


def _frame_of_step(scene: Scene, known: Container[int]) -> list[Line]:
    """How the failed step ended and began, and the line that names its job."""
    step = scene.attempt.failed_step
    if not step:
        return []
    numbers = [step.span.end]
    if scene.body(step) != step.span:
        script = min(step.command.count("\n") + 1, _COMMAND_LINES)
        numbers += range(step.span.start, step.span.start + script + 1)
        if job := scene.attempt.environment.get("job"):
            opening = scene.log.lines(scene.whole.start, scene.whole.start + _JOB_NAMED_WITHIN)
            numbers += [number for number, text in opening if text.endswith(f": {job}")][:1]
    lines = (Line(number, scene.read(number)[0][:200]) for number in numbers if number not in known)
    return [line for line in lines if line.text]


def errors_after_the_tests(scene: Scene) -> list[int]:
    """Outright errors that follow the last runner, whose summary cannot speak for them."""
    last = max((tally.invocation.span.end for tally in scene.attempt.tallies), default=0)
    if not last:
        return []
    candidates = choose(sight(scene.log, [Span(last + 1, scene.whole.end)], 1000), {}, 60)
    return [number for number, *_ in candidates if is_alarm(scene.read(number)[1])]
