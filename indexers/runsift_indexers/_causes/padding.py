"""Tells the context that adds something to a parser's explanation from what only fills a page."""

import re
from collections import Counter
from collections.abc import Sequence

from runsift_indexers._assembly.nesting import Holders
from runsift_indexers._causes.blocks import SHORT, Grown
from runsift_indexers._causes.cues import ALARMS, COMPLAINTS, ECHOES, ROUTINE
from runsift_indexers._causes.scene import Scene
from runsift_indexers._model import Cause

_BESIDE_THE_POINT = ROUTINE | {"unnamed_frame", "forgiven"}
_NUMBER = re.compile(r"\d++")
# ===== FAILURES =====
_BANNER = re.compile(r"([=_*#-])\1{9,}+ [^\n]{0,200} \1{10,}+$")
# What a runner's progress rows and closing lists put beside a test's name.
_STATUS = re.compile(r"(?i)\b(?:fail(?:ed|ure)?|error)\b|[\W\d_]")
_MAKE = re.compile(r"g?make(?:\[\d++\])?: \*\*\* \[")
_MOST_ALIKE = 2
_MOST_COMPARED = 30


def without_padding(scene: Scene, found: Sequence[Grown], causes: Sequence[Cause]) -> list[Grown]:
    shapes = Counter(_NUMBER.sub("", each.line.text) for each in found)
    told = [(f.test, f.message) for cause in causes for f in cause.failures[:_MOST_COMPARED]]
    told = [each for each in told if each[0]][:_MOST_COMPARED]
    quoted = {line.text.strip() for cause in causes for line in cause.evidence}
    # Each has its cause's message, and get_stacktrace tells it in full.
    alike = Holders((f for c in causes for f in c.failures[1:_MOST_COMPARED]), lambda f: f.block)
    kept = []
    for each in found:
        text, cues = scene.read(each.line.number)
        if not cues.isdisjoint(_BESIDE_THE_POINT) and cues.isdisjoint(ALARMS):
            continue
        if len(text) > SHORT and text.strip() in quoted:
            continue
        if cues.isdisjoint(COMPLAINTS):
            if next(alike.holding(each.line.number), None):
                continue
            if shapes[_NUMBER.sub("", each.line.text)] > _MOST_ALIKE and text[0] not in " \t+-|":
                continue
            if "chatter" in cues and text[0] != "[":
                continue
        if _BANNER.match(text) or ("fail_mark" in cues and _restates(each.line.text, told)):
            continue
        kept.append(each)
    return _with_one_relay(scene, kept)


def _with_one_relay(scene: Scene, found: list[Grown]) -> list[Grown]:
    """Each level of a recursive make passes the failure on in the same words."""
    relays = [each for each in found if _MAKE.match(each.line.text)]
    spare = sorted(each.line.number for each in relays)[1:]
    return [each for each in found if each.line.number not in spare]


def only_echoes(scene: Scene, found: Sequence[Grown]) -> bool:
    return all(not scene.read(each.line.number)[1].isdisjoint(ECHOES) for each in found)


def _restates(text: str, told: Sequence[tuple[str, str]]) -> bool:
    """It holds a failed test's name, perhaps the start of its message, and nothing more."""
    return any(
        _STATUS.sub("", message).startswith(_STATUS.sub("", text.replace(test, "")))
        for test, message in told
        if test in text
    )
