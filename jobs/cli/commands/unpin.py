"""`unpin`."""

import click

from jobs.cli.keeper_console import KeeperConsole
from jobs.engine.pins import unpin


@KeeperConsole.command("unpin")
@click.argument("memory_id")
def unpin_command(console: KeeperConsole, memory_id: str) -> None:
    """Take a pin off."""
    console.show_run(unpin(console.worker, memory_id))
