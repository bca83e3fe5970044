"""A log copied from a web page that shows it as a table: `| the line | |`."""

import re

# The page's last row has no empty cell after it.
_CELL = re.compile(r"^\| ?(.*?) ?\|(?: \||(?![ \t]*+\n\|))[ \t]*+$", re.MULTILINE)


def in_cells(block: str) -> bool:
    lines = [line.rstrip() for line in block[:32768].split("\n") if line.strip()]
    cells = sum(line.startswith("|") and line.endswith("| |") for line in lines)
    # A table that a program printed has further columns, and a rule under its header.
    ruled = any(line.startswith(("|--", "| --", "|:-")) for line in lines[:3])
    return cells >= 2 and cells >= min(len(lines) * 0.8, len(lines) - 14) and not ruled


def take_out_of_cells(block: str) -> str:
    """The page's own text stays, so that line numbers remain the file's."""
    return _CELL.sub(r"\1", block)
