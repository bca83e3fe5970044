"""Logs for the store's tests, and ways to look inside a store."""

import random
import sqlite3
from contextlib import closing

from tests.reading import FIXTURES

FAILING = (FIXTURES / "pytest/default.log").read_bytes()
PASSING = (FIXTURES / "pytest/passing.log").read_bytes()


def noise(word, lines):
    """Lines that hardly pack, each with `word` and words of its own."""
    dice = random.Random(word)
    return "".join(f"{word} step {at} {dice.randbytes(24).hex()}\n" for at in range(lines))


def gtest_log(word, tests=3, lines=0, day=0):
    """A green run, with test names that no other has. With `day`, it says when it ran."""
    cases = "".join(
        f"[ RUN      ] {word}.Case{at}\n[       OK ] {word}.Case{at} (0 ms)\n"
        for at in range(tests)
    )
    text = (
        f"{noise(word, lines)}[==========] Running {tests} tests from 1 test suite.\n{cases}"
        f"[==========] {tests} tests from 1 test suite ran. (1 ms total)\n"
        f"[  PASSED  ] {tests} tests.\n"
    )
    stamp = f"2020-01-{day:02}T10:00:00.0000000Z " if day else ""
    return "".join(stamp + line for line in text.splitlines(keepends=True))


def rows(db, query):
    with closing(sqlite3.connect(db, isolation_level=None)) as connection:
        return connection.execute(query).fetchall()


def indexed_words(db):
    with closing(sqlite3.connect(db)) as connection:
        connection.execute("CREATE VIRTUAL TABLE temp.v USING fts5vocab (main, words, row)")
        return {term for (term,) in connection.execute("SELECT term FROM v")}


def table_sizes(db):
    tables = rows(db, "SELECT name FROM sqlite_master WHERE type = 'table'")
    ours = (name for (name,) in tables if not name.startswith(("words", "sqlite_", "_sqlite")))
    return {name: rows(db, f"SELECT count(*) FROM {name}")[0][0] for name in ours}


def run_names(product):
    return [run["name"] for run in product.json("query", "runs")["runs"]]


def hits(product, text, mode="words"):
    return product.json("query", "search", text, "--mode", mode)["total"]


def refusal(done):
    """The one line that a command which could not do its work has printed."""
    assert (done.returncode, done.stdout) == (1, ""), done.stderr
    (line,) = done.stderr.splitlines()
    assert line.startswith("runsift: ")
    return line
