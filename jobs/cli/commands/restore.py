"""`restore`."""

import click

from jobs.cli.console import dry_run_option
from jobs.cli.keeper_console import KeeperConsole
from jobs.undo.job import restore


@KeeperConsole.command("restore")
@click.argument("memory_id")
@dry_run_option
def restore_command(console: KeeperConsole, memory_id: str, dry_run: bool) -> None:
    """Bring one entry back. Triage leaves it alone from then on."""
    console.show_run(restore(console.worker, memory_id, dry_run))
