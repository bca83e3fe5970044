"""What a multiplexer puts before each line: a container's name, a rank, a worker.

These say who printed a line, so the stored text keeps them. Formats read a view without them.
"""

import re
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from runsift_indexers._text.log import Log


class Prefix(NamedTuple):
    trigger: str
    """An RE2 pattern that shows the multiplexer to be present."""
    pattern: str
    """What to take off the start of each line."""


PREFIXES = (
    # docker buildx: #12 3.456 text
    Prefix(r"^#\d+ \d+\.\d+ ", r"#\d+ \d+\.\d+(?: |$)"),
    # A problem matcher of GitHub Actions: ##[error]text
    Prefix(r"^##\[(?:error|warning)\]", r"##\[(?:error|warning)\](?!Process completed with)"),
    # ctest -V: 12: text
    Prefix(r"^\d+: Test command: ", r"\d{1,5}:(?: |$)"),
)


def without_prefixes(log: Log, prefixes: Sequence[Prefix]) -> Log:
    either = "|".join(f"(?:{prefix.pattern})" for prefix in prefixes)
    return log.rewritten(partial(re.compile(rf"\n(?:{either})+", re.MULTILINE).sub, "\n"))


def with_prefixes(log: Log) -> Log:
    """The stored text again, for the format whose own marker was taken off as a prefix."""
    return log.rewritten(str)
