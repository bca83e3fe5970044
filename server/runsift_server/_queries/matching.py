"""How a name that a user gives picks among the names that exist."""

import re
from collections.abc import Callable, Iterable
from itertools import islice

RUNS_COMPARED = 200
"""How many of the newest runs a suggestion is sought in."""
_MOST_COMPARED = 5000
_MOST_SUGGESTED = 3
_LONGEST_SHOWN = 100


def name_filter(pattern: str) -> Callable[[str], bool]:
    """A case-insensitive substring, or a glob if it holds `*`.

    Only `*` is special: brackets and question marks are common in tests' names.
    """
    pattern = pattern.casefold()
    if "*" not in pattern:
        return lambda name: pattern in name.casefold()
    first, *middle, last = pattern.split("*")

    def matches(name: str) -> bool:
        name = name.casefold()
        at, end = len(first), len(name) - len(last)
        if at > end or not name.startswith(first) or not name.endswith(last):
            return False
        for part in middle:
            at = name.find(part, at, end)
            if at < 0:
                return False
            at += len(part)
        return True

    return matches


def nearest(wanted: str, names: Iterable[str]) -> list[str]:
    """The names that share most letter pairs with a name that matched nothing."""
    pairs = _pairs(wanted)
    known = dict.fromkeys(islice(filter(None, names), _MOST_COMPARED))
    return sorted(known, key=lambda name: (-len(pairs & _pairs(name)), len(name)))[:_MOST_SUGGESTED]


def suggesting(wanted: str, names: Iterable[str]) -> str:
    found = nearest(wanted, names)
    return f"; nearest: {', '.join(name[-_LONGEST_SHOWN:] for name in found)}" if found else ""


def _pairs(name: str) -> set[str]:
    letters = re.sub(r"[\W_]+", "", name[-200:].casefold())
    return {letters[at : at + 2] for at in range(len(letters) - 1)}
