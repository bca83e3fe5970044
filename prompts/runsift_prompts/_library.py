"""Loads the Markdown. A prompt is a heading, a line that describes it, and then its text."""

import json
from importlib.resources import files
from string import Template
from typing import NamedTuple


class Prompt(NamedTuple):
    title: str
    description: str
    body: str

    def fill(self, **arguments: str) -> str:
        """Each `$name` becomes a quoted string, ready to be a tool's argument."""
        quoted = {key: json.dumps(value, ensure_ascii=False) for key, value in arguments.items()}
        return Template(self.body).substitute(quoted)


def _read(name: str) -> str:
    return files("runsift_prompts").joinpath(f"{name}.md").read_text(encoding="utf-8").strip()


def instructions() -> str:
    return _read("instructions")


def prompt(name: str) -> Prompt:
    heading, description, body = _read(name).split("\n\n", 2)
    return Prompt(heading.removeprefix("# "), description, body)
