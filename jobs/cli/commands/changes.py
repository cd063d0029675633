"""`changes`."""

from dataclasses import asdict

import click

from jobs.cli.keeper_console import KeeperConsole
from jobs.engine.vanishing import notice_vanished
from jobs.reports.changes import WEEK_DAYS, describe_changes, recent_changes
from jobs.settings.schema import MAX_DAYS


@KeeperConsole.command("changes")
@click.option(
    "--days",
    default=WEEK_DAYS,
    type=click.IntRange(1, MAX_DAYS),
    show_default=True,
    help="How far to look back.",
)
def changes_command(console: KeeperConsole, days: int) -> None:
    """Show what was learnt, corrected, forgotten, tidied and deleted. Secrets are masked."""
    keeper = console.keeper
    notice_vanished(keeper)
    with keeper.store(stale_ok=True) as store, keeper.ledger() as ledger:
        changes = recent_changes(keeper, store, ledger, days)
        console.warn_if_stale(store)
    values = {kind: list(map(asdict, section.entries)) for kind, section in changes.items()}
    console.show({"days": days} | values, describe_changes(changes, console.language, days))
