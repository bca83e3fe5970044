"""Many short patterns tried over a whole chunk at once, at gigabytes a second.

Hyperscan is slow to compile long patterns, and tells only where a match ends. So it picks
lines, and `re` reads them.
"""

import sys
import threading
from collections.abc import Sequence

import hyperscan


class TooManyMatchesError(Exception):
    pass


class Scanner:
    def __init__(
        self, patterns: Sequence[str], *, caseless: bool = False, roughly: bool = False
    ) -> None:
        """Patterns are over bytes. With `roughly` they are over UTF-8, and may match too much."""
        self._database = hyperscan.Database()
        flags = hyperscan.HS_FLAG_MULTILINE | (hyperscan.HS_FLAG_CASELESS if caseless else 0)
        flags |= hyperscan.HS_FLAG_UTF8 | hyperscan.HS_FLAG_PREFILTER if roughly else 0
        try:
            self._database.compile(
                expressions=[pattern.encode() for pattern in patterns],
                ids=list(range(len(patterns))),
                flags=[flags] * len(patterns),
            )
        except hyperscan.error as error:
            raise ValueError(error) from error
        self._local = threading.local()

    def matches(self, data: bytes, most: int = sys.maxsize) -> list[tuple[int, int]]:
        """Which pattern matched, and where the match ended, in the order of the text."""
        if not hasattr(self._local, "scratch"):
            self._local.scratch = hyperscan.Scratch(self._database)
        found: list[tuple[int, int]] = []

        def take(pattern: int, _start: int, end: int, _flags: int, _context: object) -> bool:
            found.append((pattern, end))
            return len(found) > most

        try:
            self._database.scan(data, take, scratch=self._local.scratch)
        except hyperscan.ScanTerminated:
            raise TooManyMatchesError from None
        return found

    def lines(self, data: bytes, most: int = sys.maxsize) -> list[tuple[int, int]]:
        """The start and end of each line that holds a match."""
        found: list[tuple[int, int]] = []
        stop = -1
        for _, end in self.matches(data, most):
            if end > stop:
                stop = data.find(b"\n", end)
                stop = len(data) if stop < 0 else stop
                found.append((data.rfind(b"\n", 0, end) + 1, stop))
        return found
