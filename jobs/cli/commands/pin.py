"""`pin`."""

import click

from jobs.cli.keeper_console import KeeperConsole
from jobs.engine.pins import pin


@KeeperConsole.command("pin")
@click.argument("memory_id")
def pin_command(console: KeeperConsole, memory_id: str) -> None:
    """Exempt an entry from triage and purge."""
    console.show_run(pin(console.worker, memory_id))
