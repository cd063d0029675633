"""`purge`."""

import sys
from collections.abc import Iterator

import click

from jobs import retention
from jobs.cli.console import dry_run_option, print_line
from jobs.cli.keeper_console import KeeperConsole
from jobs.confidential.entries import masked_memory
from jobs.engine import clock_guard
from jobs.purge import job
from jobs.purge.plan import Spared
from jobs.reports.summary import one_line


@KeeperConsole.command("purge")
@dry_run_option
@click.option(
    "--confirm-ledger-loss",
    is_flag=True,
    help="Allow purges again after the ledger was lost, or in a second volume. Deletes nothing.",
)
@click.option(
    "--confirm-clock", is_flag=True, help="Allow purges again after the clock jumped. Deletes nothing."
)
def purge_command(
    console: KeeperConsole, dry_run: bool, confirm_ledger_loss: bool, confirm_clock: bool
) -> None:
    """Take what has been archived for longer than purgeDays out of the store. `restore` brings it back."""
    confirms = (confirm_ledger_loss or confirm_clock) and not dry_run
    if confirms and confirm_ledger_loss:
        job.confirm_ledger_loss(console.worker)
    if confirms and confirm_clock:
        clock_guard.confirm_clock(console.worker)
    previews = dry_run or confirms  # a confirmation shows what is now unprotected
    run, plan = job.purge_with_plan(console.worker, dry_run=previews)
    if confirms and not plan.hold:
        run.note("purge_allowed")
    console.show_run(run)
    if previews and plan.spared and not console.as_json:
        print_line("\n".join(_spared_lines(console, plan.spared)))
    if not previews:
        retention.tidy(console.worker)  # snapshots must expire without `serve` too
    if run.result == "held":
        sys.exit(1)


def _spared_lines(console: KeeperConsole, spared: list[Spared]) -> Iterator[str]:
    for entry in spared:
        title = one_line(masked_memory(entry.memory).title)
        yield console.say(
            "run.spared_one", id=one_line(entry.memory.id[:8]), title=title, reason=entry.reason
        )
