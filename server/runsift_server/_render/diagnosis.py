"""diagnose_run's reply."""

from runsift_server._queries.answers import Evidence
from runsift_server._queries.diagnosis import Cause, Diagnosis
from runsift_server._render import phrases
from runsift_server._render.page import Page, Row, clip, quoted, said


def render(answer: Diagnosis, page: Page) -> None:
    page.squeeze(phrases.headline(answer.run))
    closing = [
        *_attempts(answer),
        *phrases.caveat_rows(page, answer.run, 0.15),
        *_next(answer, page),
    ]
    shown = 0
    with page.keeping_room(*closing, said("99 more causes: offset=99")):
        if answer.failed_step:
            page.squeeze(said(f"Failed step: {phrases.step_name(answer.failed_step)}"), 0.2)
        for at, cause in enumerate(answer.causes):
            if at and page.room < 80:
                break
            draft = page.part(1 if at + 1 == len(answer.causes) or page.room < 400 else 0.6)
            _cause(cause, answer, draft)
            page.add(*draft.rows)
            shown += 1
        if answer.context and page.room > 60:
            page.add(said("Context:", "heading"))
            _evidence(answer.context, page)
    page.add(*closing)
    if left := answer.total_causes - answer.offset - shown:
        more = page.call(offset=answer.offset + shown)
        page.add(said(f"{phrases.plural(left, 'more cause')}: {more}", "next"))


def _cause(cause: Cause, answer: Diagnosis, page: Page) -> None:
    about = [cause.category + "?" * cause.guessed, *filter(None, [cause.history])]
    message = cause.message or "the log gives no reason"
    page.squeeze(said(f"{cause.id} [{'; '.join(about)}] {clip(message, 200)}", "heading"), 0.4)
    if cause.families and cause.count > 3:
        listed = ", ".join(f"{name} ({count})" for name, count in cause.families.items())
        page.squeeze(said(f"  {phrases.plural(cause.count, cause.kind)}: {listed}"), 0.5)
    elif cause.tests:
        page.squeeze(
            said(f"  {phrases.plural(cause.count, cause.kind)}: {', '.join(cause.tests)}"), 0.3
        )
    if cause.location:
        page.squeeze(said(f"  Open: {cause.location}"), 0.2)
    if answer.run.several_logs and cause.evidence:
        page.squeeze(said(f"  In {cause.evidence[0].log}:"), 0.2)
    _evidence(cause.evidence, page)


def _evidence(evidence: list[Evidence], page: Page) -> None:
    draft = page.part()
    taken = [each for each in evidence if draft.add(quoted(each.line, each.text, 200))]
    page.add(*(quoted(each.line, each.text, 200) for each in sorted(taken, key=lambda e: e.line)))


def _attempts(answer: Diagnosis) -> list[Row]:
    rows = []
    for each in answer.earlier_attempts[-2:]:
        if each.same:
            rows.append(said(f"Attempt {each.attempt} failed the same way.", "note"))
        elif each.other_causes:
            text = f"Attempt {each.attempt} failed differently: {clip(each.other_causes[0], 80)}"
            rows.append(said(text, "note"))
    if answer.retried:
        rows.append(said(f"{phrases.plural(answer.retried, 'test')} passed only on retry.", "note"))
    return rows


def _next(answer: Diagnosis, page: Page) -> list[Row]:
    if not answer.causes:
        return []
    tool = "get_stacktrace" if answer.causes[0].message else "list_failures"
    return [said(f"Next: {page.call(tool, run=answer.run.ref)}", "next")]
