"""Logs made to strain replies."""


def pytest_log(failed=(), passed=(), skipped=(), printed=()):
    """`failed` and `skipped` are pairs of a name and a reason."""
    lines = ["=" * 20 + " test session starts " + "=" * 20, "collected 1 item", ""]
    lines += [f"t.py::{name} PASSED [ 50%]" for name in passed]
    lines += [f"t.py::{name} SKIPPED ({reason}) [ 50%]" for name, reason in skipped]
    lines += [f"t.py::{name} FAILED [100%]" for name, _ in failed]
    lines += ["", "=" * 20 + " FAILURES " + "=" * 20] if failed else []
    for name, message in failed:
        lines += [f"____ {name} ____", "", ">   check()", f"E   ValueError: {message}", ""]
        lines += ["t.py:3: ValueError", "-" * 20 + " Captured stdout call " + "-" * 20, *printed]
    lines += ["=" * 20 + " short test summary info " + "=" * 20] if failed else []
    lines += [f"FAILED t.py::{name} - ValueError: {message}" for name, message in failed]
    counts = ((failed, "failed"), (passed, "passed"), (skipped, "skipped"))
    totals = ", ".join(f"{len(tests)} {word}" for tests, word in counts if tests)
    return "\n".join([*lines, f"===== {totals} in 1.00s =====", ""])


def traceback_log(functions, message):
    frames = [
        f'  File "/src/{name}.py", line {at + 1}, in {name}' for at, name in enumerate(functions)
    ]
    return "\n".join(["Traceback (most recent call last):", *frames, f"ValueError: {message}", ""])


def word(number):
    """A word of its own for each number. Messages that differ in digits alone are one cause."""
    return "w" + "".join("ghijklmnop"[int(digit)] for digit in f"{number:03}") + "z"


GREEN = pytest_log(passed=["test_login", "test_logout"])
RED = pytest_log([("test_login", "the password was refused")], ["test_logout"])
