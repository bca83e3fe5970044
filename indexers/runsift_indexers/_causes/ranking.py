"""Groups an attempt's failures into causes, and ranks them.

Causes are ranked by rule. Line scores only choose the reason for a failure that no parser
explained, and the context.
"""

from collections.abc import Sequence
from math import log as ln

from runsift_indexers._assembly.nesting import Holders
from runsift_indexers._causes.categories import Named, categorise, categorise_by_surroundings
from runsift_indexers._causes.cues import cues_of, is_complaint
from runsift_indexers._causes.evidence import evidence_for, own_line
from runsift_indexers._causes.locations import location_around, location_in, relative
from runsift_indexers._causes.scene import Scene
from runsift_indexers._causes.scoring import GLANCE, THOROUGH, Scored, score_lines
from runsift_indexers._causes.signatures import signature
from runsift_indexers._causes.suspects import (
    Suspect,
    errors_after_the_tests,
    find_context,
    find_suspect,
    is_credible,
)
from runsift_indexers._events import Category, Line, Span
from runsift_indexers._model import Attempt, Cause, Failure
from runsift_indexers._text.log import Log

_ROOM = (9000, 5000, 3000, *[1200] * 9, *[400] * 28)
"""Characters of evidence, by rank. Causes further down keep one line."""
_CONTEXT_ROOM = 7500
_MOST_BARE = 8
_MOST_RELAYS = 50
_LONGEST_MESSAGE = 300
_LEADING_LINES = 6

_KIND = {"build": 2.7, "test": 2.5, "suite": 1.6, "step": 2.0}
_STARVED = frozenset({Category.DISK_FULL, Category.OUT_OF_MEMORY, Category.LOST_RUNNER})


def rank_causes(attempt: Attempt, log: Log) -> None:
    """Fill in the attempt's causes and context. `log` is the stored text, with its prefixes."""
    if attempt.verdict == "passed":
        if not attempt.vouched:
            _doubt_the_pass(Scene(attempt, log))
        return
    scene = Scene(attempt, log)
    fatal = [each for each in attempt.failures if not each.tolerated]
    told = any(each.kind == "test" and each.block for each in fatal)
    explained = told and not any(each.bare for each in fatal)
    scored = score_lines(scene, GLANCE if explained else THOROUGH)
    picked = _explain_bare(scene, scored)
    causes = _group(scene, picked)
    if not causes and scored and is_credible(scene, scored[0].number):
        causes = _suspects(scene, scored)
    for place, cause in enumerate(causes):
        if not cause.evidence and place < len(_ROOM):
            cause.evidence = evidence_for(scene, cause.failures, _ROOM[place], first=not place)
        _complete(scene, cause, thoroughly=place < len(_ROOM))
    if causes:
        _look_behind(scene, scored, causes)
    attempt.causes = causes
    if not _is_report(attempt):
        attempt.context = find_context(scene, scored, causes[: len(_ROOM)], _CONTEXT_ROOM)


def _is_report(attempt: Attempt) -> bool:
    """A table or report file holds results and nothing else, so it has no context to give."""
    if attempt.steps or not attempt.failures:
        return False
    covered = sum(each.invocation.span.end - each.invocation.span.start for each in attempt.tallies)
    length = attempt.span.end - attempt.span.start
    return all(
        each.quoted or (not each.message and not each.output and covered > 0.9 * length)
        for each in attempt.failures
    )


def _doubt_the_pass(scene: Scene) -> None:
    if errors := errors_after_the_tests(scene):
        scene.attempt.caveats.append(
            f"Only the test runner says that this passed, and {len(errors)} error line(s) "
            f"follow it, the first at line {errors[0]}."
        )
        scene.attempt.context = [Line(n, scene.read(n)[0][:_LONGEST_MESSAGE]) for n in errors[:3]]


def _explain_bare(scene: Scene, scored: Sequence[Scored]) -> dict[Failure, Suspect]:
    """Give each failure that only an exit code shows the best lines of its step."""
    failures = scene.attempt.failures
    bare = [each for each in failures if each.bare][:_MOST_BARE]
    if not bare:
        return {}
    claimed = Holders((each for each in failures if not each.bare), lambda each: each.block)
    free = [each for each in scored if not next(claimed.holding(each.number), None)]
    picked: dict[Failure, Suspect] = {}
    for failure in bare:
        span = _span_of(scene, failure) or Span(scene.whole.start, failure.line)
        inside = [e for e in free if span.holds(e.number) and _is_output(scene, failure, e.number)]
        # A step that printed nothing is best told by its exit code.
        if suspect := find_suspect(scene, inside, _ROOM[min(len(picked), 2)]):
            picked[failure] = suspect
            failure.relays.insert(0, failure.line)
            _adopt(scene, failure, suspect)
            free = [each for each in free if not suspect.block.holds(each.number)]
    return picked


def _is_output(scene: Scene, failure: Failure, number: int) -> bool:
    """It is not the failure's own exit code or prompt, nor a mere rule or border."""
    text = scene.read(number)[0]
    prompt = f"$ {failure.step.command}" if failure.step else ""
    relayed = number == failure.line or number in failure.relays[:_MOST_RELAYS]
    return not relayed and text != prompt and any(map(str.isalnum, text))


def _span_of(scene: Scene, failure: Failure) -> Span | None:
    """An exit code may be told after the echo of a script, which is outside the span."""
    step = failure.step
    late = step and step.outcome == "failed" and failure.line == step.span.end
    return scene.span_at(scene.body(step).end if step and late else failure.line)


def _adopt(scene: Scene, failure: Failure, suspect: Suspect) -> None:
    failure.line, failure.block = suspect.line.number, suspect.block
    text = suspect.line.text.removeprefix("##[error]")
    if text.endswith(":") and suspect.block.holds(failure.line + 1):
        text += f" {scene.read(failure.line + 1)[0]}"
    failure.message = " ".join(text.split())[:_LONGEST_MESSAGE]
    loose = scene.attempt.loose_reports
    if report := next((each for each in loose if each.span.holds(failure.line)), None):
        failure.reports.append(report)
        failure.block = report.span
        frames = (frame for trace in report.traces[:1] for frame in trace.frames)
        if own := next((each for each in frames if each.file and not each.runtime), None):
            failure.location = f"{own.file}:{own.line}" if own.line else own.file
    inside = (line.text for line in suspect.evidence if suspect.block.holds(line.number))
    failure.location = failure.location or location_in(inside)
    failure.location = failure.location or location_around(scene, failure.line, suspect.block)


def _look_behind(scene: Scene, scored: Sequence[Scored], causes: list[Cause]) -> None:
    """Where the top cause only says that something else failed, show what that was."""
    top = causes[0]
    if top.suspected or top.failures[0].kind == "test" or "relay" not in cues_of(top.message):
        return
    known = {line.number for cause in causes[: len(_ROOM)] for line in cause.evidence}
    span = _span_of(scene, top.failures[0]) or scene.whole
    inside = [each for each in scored if span.holds(each.number)]
    if not inside or inside[0].number in known or not is_credible(scene, inside[0].number):
        return
    if suspect := find_suspect(scene, inside, _ROOM[1]):
        own = top.evidence
        top.evidence = list(dict.fromkeys([*own[:1], *suspect.evidence, *own[1:]]))
        if top.guessed:
            leading = _leading(suspect.evidence, suspect.block)
            top.category, top.guessed = categorise_by_surroundings(top.failures[0], leading)


def _suspects(scene: Scene, scored: Sequence[Scored]) -> list[Cause]:
    suspect = find_suspect(scene, scored, _ROOM[0])
    if not suspect:
        return []
    # A stand-in, so that a suspect has the signature that it would have as a failure.
    failure = Failure("step", "", 0)
    _adopt(scene, failure, suspect)
    named = categorise(failure)
    cause = _cause(signature(failure, named.category), named, failure, suspect.score / 10 - 20)
    cause.failures, cause.evidence, cause.suspected = [], suspect.evidence, True
    if named.category is Category.UNKNOWN:
        leading = _leading(suspect.evidence, suspect.block)
        cause.category, cause.guessed = categorise_by_surroundings(failure, leading)
    return [cause]


def _cause(key: str, named: Named, first: Failure, weight: float) -> Cause:
    return Cause(key, *named, first.message, [], [], weight, first.location, first.rerun)


def _group(scene: Scene, picked: dict[Failure, Suspect]) -> list[Cause]:
    workspace = scene.attempt.environment.get("workspace", "")
    causes: dict[str, Cause] = {}
    # Where one error is survived and later fatal, the fatal one speaks for the cause.
    for failure in sorted(scene.attempt.failures, key=lambda each: each.tolerated):
        failure.location = failure.location and relative(failure.location, workspace)
        named = categorise(failure)
        key = signature(failure, named.category)
        if key not in causes:
            suspect = picked.get(failure)
            weight = _weight(scene, failure, named.category, suspect)
            # Among equals the earlier is the likelier origin.
            cause = causes[key] = _cause(key, named, failure, weight - 0.3 * ln(1 + len(causes)))
            cause.suspected = suspect is not None
            cause.evidence = suspect.evidence if suspect else []
        causes[key].failures.append(failure)
    for cause in causes.values():
        if cause.message and cause.failures[0].kind in ("test", "suite"):
            cause.weight += min(0.3 * ln(len(cause.failures)), 0.7)
    return sorted(causes.values(), key=lambda cause: -cause.weight)


def _weight(scene: Scene, failure: Failure, category: Category, suspect: Suspect | None) -> float:
    weight = _KIND[failure.kind]
    if failure.bare:
        weight = 1.0 if suspect and is_complaint(scene.read(failure.line)[1]) else -1.0
    elif not failure.message or _is_only_named(failure):
        weight -= 1.5
    elif "relay" in cues_of(failure.message):
        weight -= 1  # such as a test that did not run because its build failed
    if category in _STARVED:
        weight += 2  # what else fails on a starved machine follows from it
    elif category is Category.CANCELLED:
        weight -= 3  # often because something else had failed
    span = _span_of(scene, failure)
    if span is scene.spans[0]:
        weight += 2
    elif span:
        weight += 1
    return weight - 10 * failure.tolerated


def _is_only_named(failure: Failure) -> bool:
    """A suite that a summary lists, with nothing to show why."""
    brief = not failure.block or failure.block.start == failure.block.end
    return (
        failure.kind == "suite"
        and brief
        and not (failure.category or failure.reports or failure.inner or failure.quoted)
    )


def _leading(evidence: list[Line], block: Span | None) -> list[str]:
    return [text for number, text in evidence[:_LEADING_LINES] if not block or block.holds(number)]


def _complete(scene: Scene, cause: Cause, *, thoroughly: bool) -> None:
    if cause.failures:
        first = cause.failures[0]
        cause.evidence = cause.evidence or own_line(scene, first)
        leading = _leading(cause.evidence, first.block if first.bare else None)
        if thoroughly and cause.message and cause.category is Category.UNKNOWN:
            cause.category, cause.guessed = categorise_by_surroundings(first, leading)
        if thoroughly and cause.message and not first.bare:
            cause.location = cause.location or location_in(leading)
    cause.location = relative(cause.location, scene.attempt.environment.get("workspace", ""))
