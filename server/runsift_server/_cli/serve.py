"""`runsift serve`."""

from pathlib import Path

import click

from runsift_server._cli import options


@click.command("serve", epilog=options.examples("runsift serve", "runsift serve --root ~/ci-logs"))
@click.option(
    "--root",
    "roots",
    multiple=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    help="A folder whose files may be read; default: the working directory.",
)
@options.with_store_option
def serve_command(roots: tuple[Path, ...]) -> None:
    """Start the MCP server, on standard input and output."""
    from runsift_server._mcp.server import build_server
    from runsift_server._queries.workspace import Access

    access = Access(roots=[root.resolve() for root in roots or (Path.cwd(),)], hosts=())
    build_server(options.store_path(), access).run()
