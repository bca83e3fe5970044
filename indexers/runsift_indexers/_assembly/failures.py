"""Lists what failed, each thing once.

What a failed test printed (traces, errors, a nested runner) explains that test. What a passing
test printed is no failure, unless it is never harmless. A relay is tied to its origin, and is a
failure only when it has none.
"""

from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from runsift_indexers._assembly.findings import Findings, Reported
from runsift_indexers._assembly.nesting import Holders
from runsift_indexers._events import FAILING, Problem, Result, Span, Status, Step, TraceReport
from runsift_indexers._model import Failure, Tally, count_results
from runsift_indexers._names import NameIndex
from runsift_indexers._parsing import traces_in
from runsift_indexers._text.log import Log
from runsift_indexers._text.secrets import mask

_LONGEST_MESSAGE = 500
_LAST_WORDS = 3


class Failures(NamedTuple):
    listed: list[Failure]
    loose_reports: list[TraceReport]
    survived: list[Failure]
    """Errors of a job that passed in spite of them."""


def find_failures(found: Findings, log: Log, span: Span) -> Failures:
    tests = [failure for tally in found.tallies for failure in _failed_tests(tally)]
    problems = [_from_problem(each) for each in found.problems if not each.problem.relay]
    relays = [each for each in found.problems if each.problem.relay]
    unfailed = _unfailed_outputs(found)
    owners = _owners([*tests, *(each for each in problems if each.output)])

    def owner_of(line: int, but: Failure | None = None) -> Failure | None:
        return next((each for _, each in owners.holding(line) if each is not but), None)

    for failure in (each for tally in found.nested for each in _failed_tests(tally)):
        if owner := owner_of(failure.line):
            owner.inner.append(failure)
    listed = list(tests)
    for failure in problems:
        owner = owner_of(failure.line, but=failure)
        if owner and failure not in owner.inner and owner not in failure.inner:
            owner.inner.append(failure)
        elif not unfailed.innermost(failure.line):
            listed.append(failure)
    listed = _without_repeats(listed)
    blocks = Holders(listed, lambda each: each.block)
    loose = []
    for report in found.reports:
        if owner := owner_of(report.line) or blocks.innermost(report.line):
            # A runner may print one error under the names of all the tests that it failed.
            end = (owner.block or span).end
            sharing = (e for _, e in owners.holding(report.line) if e.block and e.block.end == end)
            for failure in dict.fromkeys([owner, *sharing]):
                failure.reports.append(report)
        elif report.fails_run or _ends_log(report, found, log, span, listed):
            listed.append(_from_report(report, unfailed.innermost(report.line)))
        else:
            loose.append(report)
    listed.sort(key=lambda each: each.line)
    for failure in listed:
        _explain(failure)
    unowned = []
    for relay in relays:
        if owner := owner_of(relay.problem.line):
            owner.relays.append(relay.problem.line)
        elif not unfailed.innermost(relay.problem.line):
            unowned.append(relay)
    listed += _unexplained(found, unowned, listed)
    listed.sort(key=lambda each: each.line)
    _place_in_steps(listed, found)
    if any(each.kind in ("test", "suite") or not each.tolerated for each in listed):
        return Failures([e for e in listed if not (e.bare and e.tolerated)], loose, [])
    return Failures([], loose + [r for each in listed for r in each.reports], listed)


def _failed_tests(tally: Tally) -> Iterator[Failure]:
    for result in tally.results:
        if result.status in FAILING:
            yield Failure(
                "test",
                result.message,
                result.line,
                test=result.name,
                suite=result.suite,
                status=result.status.value,
                tool=tally.invocation.runner,
                block=result.block,
                output=result.output,
                quoted=result.quoted,
                location=result.location,
                rerun=result.rerun,
            )


def _from_problem(reported: Reported) -> Failure:
    problem = reported.problem
    return Failure(
        problem.kind,
        problem.message,
        problem.line,
        test=problem.name if problem.kind == "suite" else "",
        suite=problem.name,
        tool=reported.tool,
        block=problem.block or Span(problem.line, problem.line),
        output=problem.output,
        quoted=problem.quoted,
        location=problem.location,
        category=problem.category,
        bare=problem.relay,
    )


def _from_report(report: TraceReport, during: Result | None) -> Failure:
    return Failure(
        "step",
        report.message,
        report.line,
        test=during.name if during else "",
        block=report.span,
        category=report.category,
        reports=[report],
    )


def _owners(failures: list[Failure]) -> Holders[tuple[Span, Failure]]:
    spans = (
        (span, failure)
        for failure in failures
        for span in {failure.output, failure.block if failure.kind == "test" else None}
        if span
    )
    return Holders(spans, lambda each: each[0])


def _unfailed_outputs(found: Findings) -> Holders[Result]:
    wanted = bool(found.problems or found.reports)
    results = (
        result
        for tally in (found.tallies if wanted else ())
        for result in tally.results
        if result.status not in FAILING and result.status is not Status.UNFINISHED
    )
    return Holders(results, lambda result: result.output)


def _without_repeats(failures: list[Failure]) -> list[Failure]:
    """Drop suites that a failed test explains, and errors that a tool prints twice."""
    suites: NameIndex[Failure] = NameIndex()
    for failure in failures:
        if failure.kind == "test" and failure.suite:
            suites.add(failure.suite, failure)
    kept: list[Failure] = []
    first: dict[object, Failure] = {}
    lines: dict[int, str] = {}
    for failure in failures:
        if failure.kind == "test":
            kept.append(failure)
            continue
        if failure.kind == "suite" and next(suites.find(failure.test), None):
            continue
        if failure.kind != "suite" and lines.setdefault(failure.line, failure.tool) != failure.tool:
            continue
        key = failure.test or (failure.kind, failure.location, failure.message)
        # A step's error can come once in a step that went on, and again in the one that failed.
        if failure.kind == "step" or (twin := first.setdefault(key, failure)) is failure:
            kept.append(failure)
        elif failure.kind == "suite":
            twin.inner.append(failure)
    return kept


def _ends_log(
    report: TraceReport, found: Findings, log: Log, span: Span, listed: list[Failure]
) -> bool:
    """An exception that nothing follows was not survived, unless the log says how things ended."""
    if listed or found.steps or found.jobs or any(each.problem.relay for each in found.problems):
        return False
    if any(
        t.invocation.span.end >= report.line or not t.invocation.finished for t in found.tallies
    ):
        return False
    if span.end - report.span.end > 4 * _LAST_WORDS:
        return False
    after = log.lines(report.span.end + 1, span.end)
    return sum(bool(text.strip()) for _, text in after) <= _LAST_WORDS


def _explain(failure: Failure) -> None:
    """Fill in what the runner left out from what the failure holds."""
    if failure.quoted:
        masked = mask("\n".join(text.replace("\n", " ") for _, text in failure.quoted)).split("\n")
        pairs = zip(failure.quoted, masked, strict=True)
        failure.quoted = tuple(line._replace(text=text) for line, text in pairs)
        failure.reports = traces_in(failure.quoted) or failure.reports
        failure.message = mask(failure.message)
    for inner in failure.inner:
        _explain(inner)
    block = failure.block or Span(0, 0)
    failure.reports.sort(key=lambda each: (not each.fails_run, not block.holds(each.line)))
    fatal = next((each for each in failure.reports if each.fails_run), None)
    inner_first = next((each for each in failure.inner if each.message), None)
    told = failure.message and failure.block and failure.kind == "test"
    if fatal and not told:
        failure.message, failure.category = fatal.message, fatal.category or failure.category
    elif inner_first and not told:
        named = inner_first.kind == "test"
        failure.message = f"{inner_first.test}: " * named + inner_first.message
        failure.category = inner_first.category or failure.category
        failure.location = failure.location or inner_first.location
    elif failure.reports and not failure.message:
        failure.message = failure.reports[-1].message
    if not failure.location and failure.reports:
        frames = (frame for trace in failure.reports[0].traces[:1] for frame in trace.frames)
        if own := next((each for each in frames if each.file and not each.runtime), None):
            failure.location = f"{own.file}:{own.line}" if own.line else own.file
    failure.message = " ".join(failure.message[: 2 * _LONGEST_MESSAGE].split())[:_LONGEST_MESSAGE]


def _unexplained(found: Findings, relays: list[Reported], listed: list[Failure]) -> list[Failure]:
    """Tie relays, red summaries and exit codes to their origins. Return those that have none."""
    steps = Holders(found.steps, lambda step: step.span)
    origins = sorted(listed, key=lambda each: each.line)
    lines = [each.line for each in origins]
    bare: list[Failure] = []
    for since, (tool, problem) in sorted(
        _signs(found, relays, steps), key=lambda s: s[1].problem.line
    ):
        at = bisect_right(lines, problem.line)
        if at and lines[at - 1] >= since:
            origins[at - 1].relays.append(problem.line)
        elif problem.line in lines[at : at + 1]:
            continue
        else:
            bare.append(_from_problem(Reported(tool, problem)))
            origins.insert(at, bare[-1])
            lines.insert(at, problem.line)
    return bare


def _signs(
    found: Findings, relays: list[Reported], steps: Holders[Step]
) -> Iterator[tuple[int, Reported]]:
    """Each sign of failure, with the first line at which its origin may be."""

    def sign(tool: str, message: str, line: int) -> Reported:
        return Reported(tool, Problem("step", message, line, relay=True))

    def step_start(line: int) -> int:
        holding = [step for step in steps.holding(line) if step.span.start < line]
        return holding[0].span.start if holding else 1

    for each in relays:
        yield step_start(each.problem.line), each
    for tally in found.tallies:
        runner, span = tally.invocation.runner, tally.invocation.span
        if tally.unlisted.failed and not count_results(tally.results).failed:
            message = f"{runner} counts {tally.unlisted.failed} failed, and does not name them"
            yield span.start, sign(runner, message, span.end)
        elif tally.invocation.failed:
            yield step_start(span.start), sign(runner, f"{runner} says that it failed", span.end)
    for step in found.steps:
        if step.outcome == "failed" and not step.optional:
            code = f" with exit code {step.exit_code}" if step.exit_code else ""
            yield step.span.start, sign("", f"{step.name} failed{code}", step.span.end)
    for job in found.jobs:
        if job.outcome == "failed":
            code = f" with exit code {job.exit_code}" if job.exit_code else ""
            since = 1 if job.service else job.span.start
            yield since, sign(job.tool, f"the {job.tool} job failed{code}", job.span.end)


def _place_in_steps(failures: list[Failure], found: Findings) -> None:
    steps = Holders(found.steps, lambda step: step.span)
    jobs = Holders(found.jobs, lambda job: job.span)
    services = {job.outcome for job in found.jobs if job.service}
    for failure in failures:
        failure.step = steps.innermost(failure.line)
        around = list(steps.holding(failure.line))
        job = jobs.innermost(failure.line)
        failure.tolerated = (
            services == {"passed"}
            or any(step.optional for step in around)
            or (
                not any(step.outcome == "failed" for step in around)
                and any(step.outcome == "passed" for step in around)
            )
            or (job is not None and job.outcome == "passed" and not job.service)
        )
    # A red job must have a failure that it did not survive, or its verdict would be lost.
    red = [job for job in found.jobs if job.outcome == "failed" and job.service]
    if red and failures and all(failure.tolerated for failure in failures):
        failures[-1].tolerated = False
