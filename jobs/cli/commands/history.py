"""`history`."""

from dataclasses import asdict

import click

from jobs.cli.keeper_console import KeeperConsole
from jobs.confidential.finding import masked
from jobs.purge.snapshots import purged_entries
from jobs.reports.status.words import local_time
from jobs.reports.summary import one_line
from jobs.wording.catalogue import explain


@KeeperConsole.command("history")
@click.argument("memory_id", required=False, default="")
@click.option("--run", "run_id", default="", help="Only this run's decisions.")
@click.option(
    "--limit",
    default=50,
    type=click.IntRange(1, 1_000_000),
    show_default=True,
    help="List this many at most.",
)
def history_command(console: KeeperConsole, memory_id: str, run_id: str, limit: int) -> None:
    """List decisions, newest first."""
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
        renamed = {"decider": "by", "survivor": "into"}
        values.append(
            {renamed.get(k, k): v for k, v in asdict(record).items() if k not in ("id", "unit", "undoes")}
        )
    console.show(values, lines or [console.say("run.no_history")])
