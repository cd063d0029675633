"""`forget`."""

import click

from jobs.cli.console import dry_run_option, print_line
from jobs.cli.keeper_console import KeeperConsole
from jobs.confidential.entries import masked_memory
from jobs.edit.forgetting import forget
from jobs.reports.summary import one_line


@KeeperConsole.command("forget")
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@dry_run_option
def forget_command(console: KeeperConsole, ids: tuple[str, ...], dry_run: bool) -> None:
    """Hide entries from the agent. `restore` brings one back."""
    run, holders = forget(console.worker, ids, dry_run)
    console.show_run(run)
    if holders and not console.as_json:
        print_line(console.say("edit.still_held"))
        for memory in holders:
            print_line(f"  {one_line(memory.id[:8])}  {one_line(masked_memory(memory).content, 100)}")
