"""Timestamps that a CI service puts before every line.

A style is taken off only when it opens most of a block's lines: a program's own timestamps are
part of what it printed, and stay.
"""

import re
from datetime import UTC, datetime
from functools import cache
from typing import NamedTuple

# Milliseconds are kept; finer digits are noise that compresses badly.
_DATE_TIME = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d"


class Style(NamedTuple):
    pattern: str
    """Its one group is the time."""
    share: float
    """How many of a block's lines must carry it."""


STYLES = (
    # GitHub Actions and Azure Pipelines: 2026-04-23T11:39:41.6799588Z text
    Style(rf"\ufeff?({_DATE_TIME}\.\d{{3}})\d{{4}}Z ?", 0.2),
    # Jenkins pipelines: [2023-02-02T20:00:57.719Z] text
    Style(rf"\[({_DATE_TIME}\.\d{{3}})Z\] ?", 0.3),
)


@cache
def _splitter(style: Style) -> re.Pattern[str]:
    return re.compile(rf"\n(?:{style.pattern})?")


def detect_style(block: str) -> Style | None:
    lines = [line for line in block[:16384].split("\n") if line]
    sample = "\n" + "\n".join(lines)
    for style in STYLES:
        if lines and len(re.findall(rf"\n{style.pattern}", sample)) >= style.share * len(lines):
            return style
    return None


def take_off(style: Style, block: str) -> tuple[str, str]:
    """Return the block without its stamps, and the stamps, line for line."""
    parts = _splitter(style).split("\n" + block)
    return "\n".join(parts[2::2]), "\n".join([stamp or "" for stamp in parts[1::2]])


def stamp_seconds(stamp: str) -> float | None:
    """Seconds since 1970. A stamp with no date counts from that year's first midnight."""
    try:
        moment = datetime.fromisoformat(stamp)
    except ValueError:
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def stamp_columns(stamp: str) -> tuple[str, str]:
    """The job and step that `gh run view --log` names before a line's time, if it does."""
    job, step, _ = stamp.split("\t") if stamp.count("\t") == 2 else ("", "", "")
    return job, step
