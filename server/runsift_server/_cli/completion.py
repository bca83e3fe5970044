"""`runsift completion`, and what the shell is offered for a RUN."""

import glob
import os

import click
from click.shell_completion import CompletionItem

from runsift_server._cli import options
from runsift_server._render.page import clip, visible


@click.command(
    "completion",
    epilog=options.examples(
        'eval "$(runsift completion bash)"    # in ~/.bashrc',
        'eval "$(runsift completion zsh)"     # in ~/.zshrc, after compinit',
        "runsift completion fish > ~/.config/fish/completions/runsift.fish",
    ),
)
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@options.with_json_option
@options.with_store_option
def completion_command(shell: str, as_json: bool) -> None:
    """Print the script with which a shell completes commands, flags and run ids."""
    from click.shell_completion import BashComplete, FishComplete, ZshComplete

    kind = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}[shell]
    root = click.get_current_context().find_root().command
    script = kind(root, {}, "runsift", "_RUNSIFT_COMPLETE").source()
    if as_json:
        options.print_json({"shell": shell, "script": script})
    else:
        print(script)


def runs_or_files(
    context: click.Context, _parameter: click.Parameter, typed: str
) -> list[CompletionItem]:
    """Bash shows either words or files, so files win once the start of one has been typed."""
    from runsift_server._queries.completion import complete_run

    files = [CompletionItem(typed, type="file")]
    if typed and glob.glob(glob.escape(os.path.expanduser(typed)) + "*"):
        return files
    with context.scope(cleanup=False):
        found = complete_run(options.store_path(), typed)
    return [CompletionItem(run, help=visible(clip(name, 60))) for run, name in found] or files
