"""Grows telling lines into the blocks around them, the surest lines first.

Each line has a cost: that of the seed it grew from, plus a toll for every line on the way.
Tolls are low while the text looks like one message, and high where it turns to something else.
"""

from collections.abc import Container, Iterable, Iterator
from heapq import heapify, heappop, heappush
from typing import NamedTuple

from runsift_indexers._causes.cues import COMPLAINTS, ECHOES, ROUTINE
from runsift_indexers._causes.scene import Scene
from runsift_indexers._events import Line

LONGEST_LINE = 600
_SHOWN_OF_A_LINE = 130
_SHORT = 12
_MOST_VISITS = 600
_LONGEST_GAP = 8

TOLLS = {
    "down": 0.6,  # divided by the distance, so a block that has gone on is likely to go on
    "up": 1.2,
    "line": 0.02,
    "line_up": 0.05,
    "gap": 0.25,
    "unrelated": 0.15,
    "routine": 0.6,
    "echo": 0.4,
    "library": 0.02,
    "other_step": 2.5,
}


class Seed(NamedTuple):
    cost: float
    number: int


class Grown(NamedTuple):
    cost: float
    line: Line
    seed: int


def grow(
    scene: Scene, seeds: Iterable[Seed], room: int, known: Container[int] = ()
) -> Iterator[Grown]:
    """Lines worth `room` characters, without those `known` or those that repeat an earlier one."""
    queue = [(cost, number, number, 0, 0) for cost, number in seeds]
    heapify(queue)
    visited: set[int] = set()
    said: dict[str, int] = {}
    while queue and room > 0 and len(visited) < _MOST_VISITS:
        cost, number, seed, way, distance = heappop(queue)
        if number in visited:
            continue
        visited.add(number)
        text = scene.read(number)[0]
        words = text.strip()
        last = said.get(words)
        if last is None or len(words) < _SHORT or abs(last - number) == 1:
            said[words] = number
            if words and number not in known and not text.startswith("##[endgroup]"):
                room -= min(len(words), _SHOWN_OF_A_LINE) + 6
                yield Grown(cost, Line(number, text[:LONGEST_LINE]), seed)
        for step in (way,) if way else (1, -1):
            if (beside := _beside(scene, number, step)) and beside not in visited:
                toll = _toll(scene, seed, number, beside, distance + 1)
                heappush(queue, (cost + toll, beside, seed, step, distance + 1))


def _beside(scene: Scene, number: int, step: int) -> int:
    """The next line that is not blank, or 0."""
    for beside in range(number + step, number + step * _LONGEST_GAP, step):
        if not 1 <= beside <= scene.whole.end:
            break
        if scene.read(beside)[0]:
            return beside
    return 0


def _toll(scene: Scene, seed: int, number: int, beside: int, distance: int) -> float:
    text, cues = scene.read(beside)
    if beside > number:
        toll = TOLLS["down"] / (distance + 1) + TOLLS["line"]
    else:
        toll = TOLLS["up"] / (distance + 1) + TOLLS["line_up"]
    if abs(beside - number) > 1:
        toll += TOLLS["gap"]
    if not cues.isdisjoint(ROUTINE):
        toll += TOLLS["routine"]
    elif not cues.isdisjoint(ECHOES):
        toll += TOLLS["echo"]
    elif "library" in cues:
        toll += TOLLS["library"]
    elif cues.isdisjoint(COMPLAINTS) and text[0] not in " \t+-|":
        alike = text[:4] == scene.read(number)[0][:4]
        toll += 0 if alike else TOLLS["unrelated"]
    if scene.span_at(beside) != scene.span_at(number):
        toll += TOLLS["other_step"]
    return toll
