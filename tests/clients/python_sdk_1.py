"""A session of the 1.x Python SDK. prove.py runs it, with the server's settings as JSON."""

import asyncio
import json
import sys
from importlib.metadata import version

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamablehttp_client
from mcp.types import PromptReference

ARGUMENTS = {"run": "red.log", "base": "red.log", "source": "red.log", "query": "failed"}


async def main(target):
    assert version("mcp").startswith("1.")
    if "url" in target:
        transport = streamablehttp_client(**target)
    else:
        transport = stdio_client(StdioServerParameters(**target))
    async with transport as (read, write, *_), ClientSession(read, write) as session:
        assert "diagnose_run" in (await session.initialize()).instructions
        for tool in (await session.list_tools()).tools:
            given = {k: v for k, v in ARGUMENTS.items() if k in tool.inputSchema["properties"]}
            result = await session.call_tool(tool.name, given)
            assert not result.isError and len(result.content) == 1, result
        assert (await session.call_tool("diagnose_run", {"colour": "red"})).isError
        diagnosis = await session.read_resource("runsift://runs/red.log")
        assert diagnosis.contents[0].text.startswith("FAILED")
        assert (await session.get_prompt("triage_run", {"run": "red.log"})).messages
        prompt = PromptReference(type="ref/prompt", name="triage_run")
        done = await session.complete(prompt, {"name": "run", "value": "lat"})
        assert done.completion.values == ["latest"]
    print("all answered")


if __name__ == "__main__":
    asyncio.run(main(json.loads(sys.argv[1])))
