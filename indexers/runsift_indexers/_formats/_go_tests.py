"""What go test's text and JSON have in common: the tree of tests, and how a failure reads.

A parent passes and fails with its subtests, so only leaves count. A parent stands for itself
only when it failed and none of its subtests did.
"""

import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import NamedTuple

from runsift_indexers._events import Line, Result, Span, Status

RUNNER = "go test"
STATUSES = {"pass": Status.PASSED, "fail": Status.FAILED, "skip": Status.SKIPPED}
DEATHS = ("panic: ", "fatal error: ", "SIGQUIT: ", "SIGSEGV: ", "SIGABRT: ", "*** Test killed")
RACE = "WARNING: DATA RACE"
# Ginkgo: Ran 3 of 5 Specs in 0.001 seconds
SPECS_RAN = re.compile(r"Ran \d+ of \d+ Specs in (?P<seconds>\d+\.\d+) seconds")

#     cart_test.go:12: total differs
_ENTRY = re.compile(r"\s*+(?P<location>[\w./-]++(?<=\.go):\d+):(?P<text>.*)")
# testify:     Error:      	Not equal:
_FIELD = re.compile(r"\s*+(?P<name>Error Trace|Error|Test|Messages|Diff):\s*+(?P<text>.*)")
_COMPLAINT = re.compile(
    r"expect|\bwant|\bgot\b|\berr(?:or)?\b|fail|mismatch|differ|should|invalid|unable|timed out",
    re.IGNORECASE,
)
#         TestSlow (10m0s)
_STILL_RUNNING = re.compile(r"\s*+(?P<name>\S++) \([\dhms.]+\)$")
_FRAMING = ("=== ", "--- ", "exit status ", "coverage: ", "FAIL\t", "FAIL ")
_DETAIL_LINES = 3
_DEEPEST = 32
_FUZZ_REPORT_LINES = 12


@dataclass(slots=True, eq=False)
class GoTest:
    name: str
    line: int
    parent: "GoTest | None"
    status: Status = Status.UNFINISHED
    seconds: float | None = None
    parallel: bool = False
    paused: bool = False
    latest_child: "GoTest | None" = None
    child_failed: bool = False
    spans: list[Span] = field(default_factory=list)
    """Text: the stretches of the log that are its own."""
    said: list[Line] = field(default_factory=list)
    """JSON: its decoded output."""

    def lineage(self) -> Iterator["GoTest"]:
        test: GoTest | None = self
        for _ in range(_DEEPEST):
            if test is None:
                return
            yield test
            test = test.parent


class Roster:
    """One package's tests."""

    def __init__(self) -> None:
        self.tests: list[GoTest] = []
        self.by_name: dict[str, GoTest] = {}

    def start(self, name: str, line: int) -> GoTest:
        parent, stem = None, name
        while parent is None and "/" in stem:  # a subtest's own name may hold slashes
            stem = stem.rpartition("/")[0]
            parent = self.by_name.get(stem)
        test = self.by_name[name] = GoTest(name, line, parent)
        if parent:
            parent.latest_child = test
        self.tests.append(test)
        return test

    def end(self, name: str, status: Status, line: int, seconds: float | None) -> GoTest:
        test = self.by_name.get(name)
        last = self.tests[-1] if self.tests else None
        if test and test is last and test.status is status is Status.FAILED and _fuzzed(test, line):
            return test
        if test is None or test.status is not Status.UNFINISHED:
            test = self.start(name, line)
        # Benchmarks are not announced, so a parent is first heard of after its sub-benchmark.
        if last and name.startswith("Benchmark") and last.name.startswith(f"{name}/"):
            test.latest_child = last
            test.child_failed |= last.status is Status.FAILED
        test.status, test.line, test.seconds = status, line, seconds
        if status is Status.FAILED and test.parent:
            test.parent.child_failed = True
        return test

    def ended(self) -> list[GoTest]:
        return [
            test
            for test in self.tests
            if test.status is not Status.UNFINISHED
            and (not test.latest_child or (test.status is Status.FAILED and not test.child_failed))
        ]

    def take_ended(self) -> Iterator[GoTest]:
        """As `ended`, but each is let go once it is used, since there may be a million."""
        ended = self.ended()[::-1]
        self.tests = [test for test in self.tests if test.status is Status.UNFINISHED]
        self.by_name = {test.name: test for test in self.tests}
        while ended:
            yield ended.pop()

    def running(self, named: Sequence[str] = (), line: int = 0) -> list[GoTest]:
        """The innermost tests under way: those `named` by a time-out at `line`, if it names any."""
        if named:
            found = [self.by_name.get(name) or self.start(name, line) for name in named]
        else:
            found = [test for test in self.tests if all(map(_under_way, test.lineage()))]
        parents = {test.parent for test in found}
        return [test for test in found if test not in parents]


def _fuzzed(test: GoTest, line: int) -> bool:
    """Fuzzing reports the input that failed under the target's own name, just below it."""
    return test.name.startswith("Fuzz") and line - test.line <= _FUZZ_REPORT_LINES


def _under_way(test: GoTest) -> bool:
    # Subtests' results wait for their parent's, so only a sibling's start shows that one is over.
    followed = test.parent is not None and test.parent.latest_child is not test
    return test.status is Status.UNFINISHED and not test.paused and (test.parallel or not followed)


def result_of(test: GoTest, package: str) -> Result:
    name = f"{package}.{test.name}" if package else test.name
    return Result(name, test.status, test.line, test.seconds, package)


def rerun(test: GoTest, package: str) -> str:
    parts = (re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", part) for part in test.name.split("/"))
    pattern = "/".join(f"^{part}$" for part in parts)
    target = "./..." if package in ("", "command-line-arguments") else package
    return shlex.join(["go", "test", target, "-run", pattern])


def death_status(message: str) -> Status:
    late = "test timed out" in message or "Test killed" in message
    return Status.TIMEOUT if late else Status.CRASHED


def named_by_timeout(after_panic: Iterable[tuple[int, str]]) -> list[str]:
    """Since Go 1.20, a time-out lists the tests that were running."""
    lines = (text for _, text in after_panic)
    names = []
    if next(lines, "").strip() == "running tests:":
        while match := _STILL_RUNNING.match(next(lines, "")):
            names.append(match["name"])
    return names


class Complaint(NamedTuple):
    message: str
    location: str
    line: int


def complaint(lines: Sequence[tuple[int, str]]) -> Complaint | None:
    """The entry most likely to be the failure, since t.Log and t.Error print alike."""
    entries = [(at, match) for at, (_, text) in enumerate(lines) if (match := _ENTRY.match(text))]
    if not entries:
        return None
    stops = [at for at, _ in entries[1:]] + [len(lines)]
    found, asserted = [], []
    for (at, entry), stop in zip(entries, stops, strict=True):
        more = [text for _, text in lines[at + 1 : stop]]
        fields = _testify_error(more)
        text = fields or _with_detail(entry["text"].strip(), more)
        found.append(Complaint(text, entry["location"], lines[at][0]))
        if fields:
            asserted.append(found[-1])
    if asserted:
        return asserted[0]
    # Helpers log errors that the test survives, so the last run of complaints is the one.
    chosen = None
    for each in reversed(found):
        if _COMPLAINT.search(each.message):
            chosen = each
        elif chosen:
            break
    return chosen or found[-1]


def _with_detail(text: str, more: list[str]) -> str:
    near = takewhile(lambda each: "Failing input written" not in each, more[:_DETAIL_LINES])
    detail = [each.strip() for each in near if each[:1] in (" ", "\t")]
    return " ".join([text, *(each for each in detail if not each.startswith(_FRAMING))]).strip()


def _testify_error(lines: list[str]) -> str:
    words: list[str] = []
    for text in lines:
        match = _FIELD.match(text)
        if words and (match or len(words) > _DETAIL_LINES):
            break
        if words:
            words.append(text.strip())
        elif match and match["name"] == "Error":
            words.append(match["text"].strip())
    return " ".join(words).strip()


def last_words(lines: Sequence[tuple[int, str]]) -> str:
    """For output with no entry from the testing package: its most telling line."""
    texts = [text.strip() for _, text in lines]
    texts = [t for t in texts if t not in ("", "PASS", "FAIL") and not t.startswith(_FRAMING)]
    if "got:" in texts:  # an Example function
        return " ".join(texts[texts.index("got:") :][:12])
    marked = (text for text in texts if text.startswith(("[FAIL", "[Fail]", "FAIL: ")))
    telling = (text for text in reversed(texts) if _COMPLAINT.search(text))
    return next(marked, "") or next(telling, texts[-1] if texts else "")
