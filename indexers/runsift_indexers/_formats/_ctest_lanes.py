"""Tells whose line is whose where `ctest -V` runs tests side by side."""

import re

from runsift_indexers._text.log import Log

# 12: [ RUN      ] Cart.AddsUp      (after any other wrapper's prefix)
_NUMBER = re.compile(r"(?<![\w.:-])(?P<test>\d{1,5}): ?$")


class Lanes:
    """Formats read a log without CTest's prefixes. This looks at the lines that have them."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._prefixed = Log(log.chunks, log.line_count)
        self.verbose = any(log.find(starts="Test command: "))

    def of(self, number: int) -> str:
        """The number of the test that printed a line, or "" if none did."""
        if not self.verbose:
            return ""
        whole, bare = self._prefixed.whole_line(number), self._log.whole_line(number)
        match = _NUMBER.search(whole[: len(whole) - len(bare)])
        return match["test"] if match else ""
