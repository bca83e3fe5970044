"""The MCP server: tools, resources and prompts. Only the protocol reaches standard output."""

import threading
from importlib.metadata import version
from pathlib import Path
from typing import Any

import anyio.to_thread
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ResourceNotFoundError
from mcp.types import CallToolResult, Tool

from runsift_indexers._errors import UserError
from runsift_prompts._library import instructions
from runsift_server._mcp import tools
from runsift_server._mcp.prompts import add_prompts
from runsift_server._queries.workspace import Access
from runsift_server._render.tokens import count_tokens


class _Server(MCPServer[Any]):
    def __init__(self, db: Path, access: Access, **settings: Any) -> None:
        super().__init__(
            "runsift",
            version=version("runsift"),
            instructions=instructions(),
            log_level="WARNING",
            **settings,
        )
        self._db = db
        self._access = access

    async def list_tools(self) -> list[Tool]:
        return [tools.describe(question) for question in tools.offered(self._access)]

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[Any, Any] | None = None
    ) -> CallToolResult:
        return await anyio.to_thread.run_sync(
            tools.result, self._db, self._access, name, arguments, context
        )


def build_server(db: Path, access: Access, **settings: Any) -> MCPServer[Any]:
    """`settings` go to the SDK."""
    server = _Server(db, access, **settings)
    _add_resources(server, db, access)
    add_prompts(server)
    # The vocabulary takes a moment to load, which the first call need not wait for in full.
    threading.Thread(target=count_tokens, args=("",), daemon=True).start()
    return server


def _add_resources(server: MCPServer[Any], db: Path, access: Access) -> None:
    def read(tool: str, **arguments: object) -> str:
        try:
            return tools.reply(db, access, tool, arguments, None)
        except UserError as error:
            raise ResourceNotFoundError(tools.error_text(str(error))) from None

    @server.resource("runsift://runs", name="runs", mime_type="text/plain")
    def runs() -> str:
        """The stored runs, the newest first."""
        return read("list_runs")

    @server.resource("runsift://runs/{run}", name="run", mime_type="text/plain")
    def diagnosis(run: str) -> str:
        """A run's verdict and ranked causes."""
        return read("diagnose_run", run=run)

    @server.resource("runsift://runs/{run}/log{?log,start,end}", name="log", mime_type="text/plain")
    def log_range(run: str, log: str = "", start: str = "", end: str = "") -> str:
        """A range of a log's lines."""
        return read("read_log", run=run, log=log, start=start, end=end)
