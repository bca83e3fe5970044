"""Small logs, made to order in the shapes that the fixtures show real tools to print."""


def pytest_log(**statuses):
    """A `pytest -v` session. A test's status is PASSED, SKIPPED (why), or its failure's message."""
    ordinary = ("PASSED", "SKIPPED")
    failed = {name: said for name, said in statuses.items() if not said.startswith(ordinary)}
    lines = [" test session starts ".center(80, "="), f"collected {len(statuses)} items", ""]
    for name, said in statuses.items():
        lines.append(f"tests/test_cart.py::{name} {'FAILED' if name in failed else said} [ 50%]")
    lines += ["", " FAILURES ".center(80, "=")] if failed else [""]
    for name, message in failed.items():
        lines += [f" {name} ".center(80, "_"), "", f"    def {name}():", ">       check()"]
        lines += [f"E       {message}", "", "tests/test_cart.py:7: AssertionError"]
    passed = sum(said == "PASSED" for said in statuses.values())
    counts = {"failed": len(failed), "passed": passed}
    counts["skipped"] = len(statuses) - passed - len(failed)
    summary = ", ".join(f"{count} {word}" for word, count in counts.items() if count)
    return "\n".join([*lines, f" {summary} in 0.10s ".center(80, "="), ""])


def gtest_log(body, closed=True):
    """One test that passes, and one whose output and end are `body`."""
    text = (
        "[==========] Running 2 tests from 1 test suite.\n"
        "[ RUN      ] Cart.Adds\n[       OK ] Cart.Adds (1 ms)\n"
        f"[ RUN      ] Cart.Empties\n{body}"
    )
    closing = "[==========] 2 tests from 1 test suite ran. (2 ms total)\n[  PASSED  ] 2 tests.\n"
    return text + closing * closed


def github_log(*steps):
    """A GitHub Actions job. Each step is a command, its output and its exit code."""
    lines = ["Current runner version: '2.333.1'"]
    for command, output, code in steps:
        lines += [f"##[group]Run {command}", command, "shell: /usr/bin/bash -e {0}", "##[endgroup]"]
        lines += output.splitlines()
        lines += [f"##[error]Process completed with exit code {code}."] * bool(code)
    lines.append("Cleaning up orphan processes")
    return "".join(
        f"2026-03-01T10:{at // 60:02}:{at % 60:02}.0000000Z {line}\n"
        for at, line in enumerate(lines)
    )


SEGV = (
    "==77==ERROR: AddressSanitizer: SEGV on unknown address 0x000000000008 (pc 0x55 T0)\n"
    "    #0 0x55 in Cart::clear() /home/ci/demo/cart.cc:12:3\n"
    "    #1 0x66 in main /home/ci/demo/main.cc:4:10\n"
    "\n"
    "SUMMARY: AddressSanitizer: SEGV /home/ci/demo/cart.cc:12:3 in Cart::clear()\n"
)
TRACEBACK = (
    "Traceback (most recent call last):\n"
    '  File "/home/ci/demo/deploy.py", line 9, in <module>\n'
    "    upload()\n"
    "KeyError: 'bucket'\n"
)
COMPILE_ERROR = "src/cart.c:3:5: error: unknown type name 'money'\n"
CHECKOUT = f"Checking out Revision {'5e' * 20} (main)\n"
