from runsift_indexers._model import count
from tests.reading import FIXTURES, last_attempt, results

RULE = "-" * 70


def fixture(name):
    return (FIXTURES / "unittest" / name).read_text(encoding="utf-8")


def test_skips_keep_their_reasons():
    for name in ("verbose.log", "nose.log"):
        found = results(last_attempt(fixture(name)))
        assert [each.message for each in found if each.status == "skipped"] == ["no card reader"]


def test_expected_failures_are_no_failures():
    attempt = last_attempt(f"{RULE}\nRan 5 tests in 0.1s\n\nOK (expected failures=2)\n")
    assert (attempt.verdict, *count(attempt.tallies)[:3]) == ("passed", 3, 0, 2)


def test_an_unexpected_success_fails_the_run():
    text = f"{RULE}\nRan 5 tests in 0.1s\n\nFAILED (unexpected successes=1)\n"
    assert last_attempt(text).verdict == "failed"


def test_the_closing_word_is_needed_and_may_come_late():
    ran = f"{RULE}\nRan 5 tests in 0.1s\n\n"
    assert last_attempt(ran).verdict == "incomplete"
    assert last_attempt(ran + "flushed output\nOK\n").verdict == "passed"


def test_a_run_that_died_is_not_part_of_the_next():
    attempt = last_attempt(fixture("crash.log") + fixture("passing.log"))
    assert count(attempt.tallies)[:3] == (3, 1, 1)
    assert [each.status for each in attempt.failures] == ["crashed"]
