"""The questions that runsift answers, and its two front ends: MCP and the command line.

There is no public Python API: every module is private.
"""

__all__: list[str] = []
