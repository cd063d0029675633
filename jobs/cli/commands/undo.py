"""`undo`."""

import click

from jobs.cli.console import dry_run_option
from jobs.cli.keeper_console import KeeperConsole
from jobs.undo.job import undo


@KeeperConsole.command("undo")
@click.argument("run_id")
@dry_run_option
def undo_command(console: KeeperConsole, run_id: str, dry_run: bool) -> None:
    """Take back a run's changes. A merge goes back whole or not at all."""
    console.show_run(undo(console.worker, run_id, dry_run))
