"""Everything between a log's bytes and the store.

There is no public Python API: every module is private. Programs use the MCP tools, or the
command line with `--json`.
"""

__all__: list[str] = []
