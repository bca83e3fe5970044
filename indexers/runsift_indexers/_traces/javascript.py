"""What JavaScript's test runners have in common: marks, indents, counts and error layout."""

import re
from collections.abc import Iterable

from runsift_indexers._events import Result, Span
from runsift_indexers._text.log import Log

LONGEST_BLOCK = 2000
_HEADLINE_LINES = 40
_LONGEST_HEADLINE = 300

# 1 failed, 2 skipped, 6 total
_COUNT = re.compile(r"(?<!\d)(?P<number>\d{1,9}) (?:tests? )?(?P<word>[a-z]+)")
# at f (a.js:1:2), or a line of quoted source: > 6 | expect(total)
_PAST_MESSAGE = re.compile(r"at \S|❯ |(?:> )?\d+ ?\|")
# Expected: 2
_COMPARED = re.compile(r"(?:Expected|Received)[\w ]{0,30}:")
# For logs without newlines: how a stack's line goes, and how an error's message opens.
FRAME_LINE = r" {0,24}at (?:[^\s(]{1,200} ){0,3}\(?[^\s()]{1,300}:\d+:\d+\)?"
ERROR_OPENING = r"(?:Uncaught )?\w{0,40}Error(?::| \[)"


def marks(symbols: str) -> str:
    """A pattern for any of `symbols`, also as Windows code pages garble their UTF-8 bytes."""
    spellings = list(symbols)
    for symbol in symbols:
        data = symbol.encode()
        spellings += [data.decode(page) for page in ("cp437", "cp850")]
        # Code page 1252 leaves five bytes undefined, which Windows passes through.
        spellings.append("".join(bytes([b]).decode("cp1252", "ignore") or chr(b) for b in data))
    return f"(?:{'|'.join(map(re.escape, dict.fromkeys(spellings)))})"


TICK = marks("✓✔√")
CROSS = marks("✕✖×✗")


def indent_of(text: str) -> int:
    return len(text) - len(text.lstrip(" "))


def is_cut(log: Log, number: int) -> bool:
    """The line is missing, or may have lost its end."""
    return number > log.line_count or (number == log.line_count and log.ends_mid_line)


def counts_in(text: str) -> dict[str, int]:
    return {match["word"]: int(match["number"]) for match in _COUNT.finditer(text)}


def seconds_of(amount: str | None, unit: str | None = "ms") -> float | None:
    if not amount:
        return None
    return round(float(amount) * {"s": 1, "m": 60, "h": 3600}.get(unit or "", 0.001), 6)


def indented_block(log: Log, heading: int, limit: int, last: int = 0) -> Span:
    """A heading and what is indented under it; where indents were lost, all up to `limit`.

    `last` is the heading's last line, if it has several.
    """
    depth, end, indented = indent_of(log.line(heading)), max(heading, last), None
    for number in range(end + 1, min(limit, heading + LONGEST_BLOCK, log.line_count) + 1):
        text = log.line(number)
        if not text.strip():
            continue
        deeper = indent_of(text) > depth
        if indented is None:
            indented = deeper or depth > 0
        if indented and not deeper:
            break
        end = number
    return Span(heading, end)


def headline(log: Log, start: int, end: int) -> str:
    """An error's first line, and the values that it introduces or compares."""
    lines: list[str] = []
    for _, text in log.lines(start, min(end, start + _HEADLINE_LINES)):
        if lines and _PAST_MESSAGE.match(text.lstrip()):
            break
        if text.strip():
            lines.append(text.strip())
    if not lines:
        return ""
    first, *rest = lines
    if first.endswith(":") or first.startswith("expect("):
        changed = [
            " ".join(text.split())
            for text in rest
            if text.startswith(("- ", "+ "))
            and not text.startswith(("Expected", "Received", "Snapshot", "actual", "expected"), 2)
        ]
        compared = [
            f"{text} {following}" if text.endswith(":") else text
            for text, following in zip(rest, [*rest[1:], ""], strict=False)
            if _COMPARED.match(text)
        ]
        first = " ".join([first, *(compared[:2] or changed[:2] or rest[:1])])
    return first[:_LONGEST_HEADLINE]


def one_per_test(errors: Iterable[Result], failed: int) -> list[Result]:
    """Merge the errors of one test. Namesakes stay apart as far as the count `failed` asks."""
    errors = list(errors)
    spare = failed - len({each.name for each in errors})
    tests: list[Result] = []
    latest: dict[str, int] = {}
    for error in errors:
        at = latest.get(error.name)
        if at is None or spare > 0:
            spare -= at is not None
            latest[error.name] = len(tests)
            tests.append(error)
        elif at == len(tests) - 1 and (first := tests[at].block) and error.block:
            tests[at] = tests[at]._replace(output=Span(first.start, error.block.end))
    return tests


def exactly(title: str) -> str:
    """A JavaScript pattern that matches the text `title`."""
    return re.sub(r"[\\^$.*+?()[\]{}|]", r"\\\g<0>", title)
