"""Completes the arguments of prompts and resources: runs, failures and logs."""

from pathlib import Path
from typing import Any

import anyio.to_thread
from mcp.server.mcpserver import MCPServer
from mcp.types import Completion, CompletionArgument, CompletionContext

from runsift_server._queries.completion import complete_in_run, complete_run
from runsift_server._queries.workspace import Access
from runsift_server._questions import RUN_ARGUMENTS
from runsift_server._render.page import visible

_MOST_VALUES = 100
_LONGEST_VALUE = 500


def add_completion(server: MCPServer[Any], db: Path, access: Access) -> None:
    def values(name: str, typed: str, run: str) -> list[str]:
        if name in RUN_ARGUMENTS:
            return [value for value, _ in complete_run(db, typed)]
        if name in ("failure", "log"):
            # A value goes into the user's own prompt, so it must hold nothing that they cannot see.
            found = complete_in_run(db, access, run, name, typed)
            return [each for each in found if len(each) <= _LONGEST_VALUE and visible(each) == each]
        return []

    async def complete(
        _ref: object, argument: CompletionArgument, context: CompletionContext | None
    ) -> Completion:
        run = ((context and context.arguments) or {}).get("run", "")
        found = await anyio.to_thread.run_sync(values, argument.name, argument.value, run)
        return Completion(values=found[:_MOST_VALUES], has_more=len(found) > _MOST_VALUES)

    server.completion()(complete)  # type: ignore[no-untyped-call]
