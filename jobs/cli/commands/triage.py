"""`triage`."""

import click

from jobs.cli.console import dry_run_option
from jobs.cli.keeper_console import KeeperConsole
from jobs.triage.job import triage


@KeeperConsole.command("triage")
@dry_run_option
@click.option(
    "--ask-model/--no-model",
    default=None,
    help="By default a real run asks the model and a dry run does not.",
)
def triage_command(console: KeeperConsole, dry_run: bool, ask_model: bool | None) -> None:
    """Triage the whole store now."""
    console.show_run(triage(console.worker, dry_run=dry_run, ask_model=ask_model))
