"""Many short patterns tried over a whole chunk at once, at gigabytes a second.

Hyperscan is slow to compile long patterns, and tells only where a match ends. So it picks
lines, and `re` reads them.
"""

import threading
from collections.abc import Sequence

import hyperscan


class Scanner:
    def __init__(self, patterns: Sequence[str], *, caseless: bool = False) -> None:
        self._database = hyperscan.Database()
        flags = hyperscan.HS_FLAG_MULTILINE | (hyperscan.HS_FLAG_CASELESS if caseless else 0)
        self._database.compile(
            expressions=[pattern.encode() for pattern in patterns],
            ids=list(range(len(patterns))),
            flags=[flags] * len(patterns),
        )
        self._local = threading.local()

    def matches(self, data: bytes) -> list[tuple[int, int]]:
        """Which pattern matched, and where the match ended, in the order of the text."""
        if not hasattr(self._local, "scratch"):
            self._local.scratch = hyperscan.Scratch(self._database)
        found: list[tuple[int, int]] = []
        self._database.scan(
            data,
            lambda pattern, _start, end, _flags, _context: found.append((pattern, end)),
            scratch=self._local.scratch,
        )
        return found

    def lines(self, data: bytes) -> list[tuple[int, int]]:
        """The start and end of each line that holds a match."""
        found: list[tuple[int, int]] = []
        stop = -1
        for _, end in self.matches(data):
            if end > stop:
                stop = data.find(b"\n", end)
                stop = len(data) if stop < 0 else stop
                found.append((data.rfind(b"\n", 0, end) + 1, stop))
        return found
