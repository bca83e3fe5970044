"""The server's prompts and instructions, as Markdown. There is no public Python API."""

__all__: list[str] = []
