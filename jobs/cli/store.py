"""Commands that change the store, or show what changed it."""

import sys
from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from jobs.cli.console import Console, command, dry_run_option, print_line
from jobs.confidential.entries import masked_memory

if TYPE_CHECKING:
    from jobs.purge.plan import Spared


@command("triage")
@dry_run_option
@click.option(
    "--ask-model/--no-model",
    default=None,
    help="By default a real run asks the model and a dry run does not.",
)
def triage_command(console: Console, dry_run: bool, ask_model: bool | None) -> None:
    """Triage the whole store now."""
    from jobs.triage.job import triage

    console.show_run(triage(console.worker, dry_run=dry_run, ask_model=ask_model))


@command("purge")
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
    console: Console, dry_run: bool, confirm_ledger_loss: bool, confirm_clock: bool = False
) -> None:
    """Delete what has been archived for longer than purgeDays."""
    from jobs import retention
    from jobs.engine import clock_guard
    from jobs.purge import job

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


def _spared_lines(console: Console, spared: "list[Spared]") -> Iterator[str]:
    from jobs.reports.summary import one_line

    for entry in spared:
        title = one_line(masked_memory(entry.memory).title)
        yield console.say(
            "run.spared_one", id=one_line(entry.memory.id[:8]), title=title, reason=entry.reason
        )


@command("undo")
@click.argument("run_id")
@dry_run_option
def undo_command(console: Console, run_id: str, dry_run: bool) -> None:
    """Take back a run's changes. A merge goes back whole or not at all."""
    from jobs.undo.job import undo

    console.show_run(undo(console.worker, run_id, dry_run))


@command("restore")
@click.argument("memory_id")
@dry_run_option
def restore_command(console: Console, memory_id: str, dry_run: bool) -> None:
    """Bring one entry back. Triage leaves it alone from then on."""
    from jobs.undo.job import restore

    console.show_run(restore(console.worker, memory_id, dry_run))


@command("history")
@click.argument("memory_id", required=False, default="")
@click.option("--run", "run_id", default="", help="Only this run's decisions.")
@click.option(
    "--limit",
    default=50,
    type=click.IntRange(1, 1_000_000),
    show_default=True,
    help="List this many at most.",
)
def history_command(console: Console, memory_id: str, run_id: str, limit: int) -> None:
    """List decisions, newest first."""
    from jobs.confidential.finding import masked
    from jobs.purge.snapshots import purged_entries
    from jobs.reports.status.words import local_time
    from jobs.reports.summary import one_line
    from jobs.wording.catalogue import explain

    with console.keeper.ledger() as ledger:
        records = ledger.decisions.search(memory=memory_id, run=run_id, limit=limit)
        erased = {record.memory for record in records if not record.title}
        purged = purged_entries(console.keeper, ledger, erased) if erased else {}
    lines, values, run = [], [], None
    for record in records:
        if record.run != run:
            run, when = record.run, local_time(console.keeper.settings, record.ts)
            lines.append(console.say("history.run", run=run, when=when))
        partner = (
            f" -> {record.survivor[:8]}"
            if record.survivor
            else f" ~ {record.other[:8]}"
            if record.other
            else ""
        )
        why = console.say(
            "history.why_undone" if record.state == "undone" else "history.why",
            why=explain(console.language, record.reason, record.action),
            by=console.say(f"history.by_{record.decider}"),
        )
        action = console.say(f"action.{record.action}")
        title = one_line(masked(purged[record.memory].title if record.memory in purged else record.title))
        lines.append(f"  {action:7} {record.memory[:8]}{partner}  {title}  ({why})")
        # Named as in the log.
        renamed = {"decider": "by", "keeper": "into"}
        values.append(
            {renamed.get(k, k): v for k, v in asdict(record).items() if k not in ("id", "unit", "undoes")}
        )
    console.show(values, lines or [console.say("run.no_history")])


COMMANDS = [triage_command, purge_command, history_command, undo_command, restore_command]
