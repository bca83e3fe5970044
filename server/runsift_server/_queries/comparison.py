"""compare_runs: what changed from one run or attempt to another."""

from collections import Counter
from collections.abc import Iterator

from runsift_indexers._errors import UserError
from runsift_server._queries.answers import Answer, Evidence, Run, Step, page_end
from runsift_server._queries.changes import KINDS, Change, find_changes, paired_jobs
from runsift_server._queries.views import View, viewing
from runsift_server._queries.workspace import Workspace

# These differ between any two runs, and explain nothing.
_PASSING_FACTS = ("started", "workspace")
_CIRCUMSTANCES = ("commit", "branch", "node", "job", "project")


class EnvironmentChange(Answer):
    key: str
    base: str | None
    """None where the log does not state it."""
    head: str | None
    job: str = ""


class OtherFailure(Answer):
    """A cause in head that is no test's: a build error, a failed step."""

    id: str
    category: str
    message: str
    new: bool


class Comparison(Answer):
    base: Run
    head: Run
    base_chosen: str
    """Why this base, where none was given."""
    new_failures: list[str]
    fixed: list[str]
    still_failing: list[str]
    cause_changed: list[str]
    newly_skipped: list[str]
    added: list[str]
    missing: list[str]
    slower: list[str]
    changes: list[Change]
    """The entries of all those lists, with reasons and times."""
    other_failures: list[OtherFailure]
    environment: list[EnvironmentChange]
    failed_step: Step | None
    new_output: list[Evidence]
    """What head's failed step printed and base did not, the most telling first."""
    totals: dict[str, int]
    """The whole length of each list."""
    section: str
    offset: int
    caveats: list[str]


def compare_runs(
    workspace: Workspace,
    base: str = "",
    head: str = "latest",
    job: str = "",
    section: str = "",
    offset: int = 0,
    limit: int | None = None,
) -> Comparison:
    if not base:
        raise UserError("name the earlier run as base")
    with viewing(workspace, base, head, job=job) as (before, after):
        chosen = ""
        changes, caveats = find_changes(before, after)
        environment = sorted(_environment(before, after), key=_interest)
        step, output = None, []
        totals = dict.fromkeys(KINDS, 0) | Counter(each.change for each in changes)
        page = slice(offset, page_end(offset, limit))
        named = [each for each in changes if section in ("", each.change)]
        return Comparison(
            base=before.run,
            head=after.run,
            base_chosen=chosen,
            **{kind: [e.name for e in named if e.change == kind][page] for kind in KINDS},
            changes=named[page],
            other_failures=list(_other_failures(before, after))[:limit],
            environment=environment[page] if section in ("", "environment") else [],
            failed_step=step,
            new_output=output[page] if section in ("", "new_output") else [],
            totals={**totals, "environment": len(environment), "new_output": len(output)},
            section=section,
            offset=offset,
            caveats=[*_caveats(before, after), *caveats],
        )


def _caveats(base: View, head: View) -> Iterator[str]:
    if base.attempt.row == head.attempt.row:
        yield "Base and head are the same run."
    projects = [view.stored.labels.get("project") for view in (base, head)]
    if all(projects) and projects[0] != projects[1]:
        yield f"The runs are of different projects: {projects[0]} and {projects[1]}."
    for word, view in (("Head", head), ("Base", base)):
        yield from (f"{word}: {caveat}" for caveat in view.run.caveats)


def _other_failures(base: View, head: View) -> Iterator[OtherFailure]:
    known = {rows[0].signature for rows in base.causes}
    of_tests = {f.cause for f in head.failures if f.test and f.kind in ("test", "suite")}
    for first, *_ in head.causes:
        if first.failures and first.number not in of_tests:
            yield OtherFailure(
                id=f"c{first.number}",
                category=first.category,
                message=first.message,
                new=first.signature not in known,
            )


def _environment(base: View, head: View) -> Iterator[EnvironmentChange]:
    pairs = [pair for pair in paired_jobs(base, head) if pair[1] and pair[2]]
    found: dict[tuple[str, str | None, str | None], list[str]] = {}
    for job, before, after in pairs:
        old, new = _facts(base, before), _facts(head, after)
        # Only where both logs list packages does one that is not listed mean anything.
        both_list = all(any(key.startswith("package ") for key in each) for each in (old, new))
        for key in new | old:
            stated = (key in old and key in new) or (both_list and key.startswith("package "))
            if stated and not _agree(key, old.get(key), new.get(key)):
                found.setdefault((key, old.get(key), new.get(key)), []).append(job)
    for (key, was, now), jobs in found.items():
        where = ", ".join(jobs) if len(jobs) < len(pairs) else ""
        yield EnvironmentChange(key=key, base=was, head=now, job=where)


def _facts(view: View, logs: list[int]) -> dict[str, str]:
    values: dict[str, set[str]] = {}
    for log in logs:
        for key, value in view.part(log).environment.items():
            values.setdefault(key, set()).add(value)
    facts = {key: ", ".join(sorted(each)) for key, each in values.items()}
    labels = {key: value for key, value in view.stored.labels.items() if key in _CIRCUMSTANCES}
    # A run's labels are its last attempt's, so an earlier one goes by its own lines.
    facts = labels | facts if view.attempt.number < view.stored.attempts else facts | labels
    return {key: value for key, value in facts.items() if key not in _PASSING_FACTS}


def _agree(key: str, old: str | None, new: str | None) -> bool:
    if key == "commit" and old and new:
        return old.startswith(new) or new.startswith(old)
    return old == new


def _interest(change: EnvironmentChange) -> tuple[bool, bool, bool, str]:
    """The commit; then versions that changed; then where it ran; then what came or went."""
    return (
        change.key != "commit",
        change.base is None or change.head is None,
        change.key in _CIRCUMSTANCES,
        change.key,
    )
