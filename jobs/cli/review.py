"""`review`, `pin` and `unpin`."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import click

from jobs.cli.console import Console, command
from jobs.errors import KeeperError
from jobs.wording import explain, say

if TYPE_CHECKING:
    from jobs.model import Memory
    from jobs.triage.plan import Case


@command("review")
@click.option("--keep", metavar="ID", help="Leave this entry where it is.")
@click.option("--move", metavar="ID", help="Make this entry a project memory.")
@click.option("--archive", metavar="ID", help="Archive this entry.")
@click.option("--merge", nargs=2, metavar="ID INTO_ID", help="Merge the first entry into the second.")
@click.option("--distinct", nargs=2, metavar="ID ID", help="These two are not duplicates.")
@click.option("--list", "list_only", is_flag=True, help="List the cases, and ask nothing.")
def review_command(console: Console, list_only: bool, **answers: str | tuple[str, str] | None) -> None:
    """List what the rules left open, and settle it."""
    from jobs.triage.review import backlog, settle

    if given := {answer: ids for answer, ids in answers.items() if ids}:
        for answer, ids in given.items():
            console.show_run(settle(console.worker, answer, *([ids] if isinstance(ids, str) else ids)))
        return
    cases = backlog(console.keeper).cases
    if cases and sys.stdin.isatty() and sys.stdout.isatty() and not (list_only or console.as_json):
        _ask_about(console, cases)
        return
    values = [
        {"reason": case.reason, "entries": [_entry(m) for m in (case.memory, case.other) if m]}
        for case in cases
    ]
    footer = say("en", "run.review_flags" if cases else "run.review_empty", count=len(cases))
    console.show(values, [] if console.as_json else [*map(_side_by_side, cases), footer])


def _ask_about(console: Console, cases: list[Case]) -> None:
    from jobs.triage.review import ENTRY_ANSWERS, PAIR_ANSWERS, settle

    for case in cases:
        click.echo(_side_by_side(case))
        choices = [*(PAIR_ANSWERS if case.other else ENTRY_ANSWERS), "skip", "quit"]
        answer = click.prompt("Your answer", type=click.Choice(choices), default="skip")
        if answer == "quit":
            return
        try:
            if answer != "skip":
                other = case.other.id if case.other else ""
                console.show_run(settle(console.keeper, answer, case.memory.id, other, case.question))
        except KeeperError as error:  # an earlier answer may have settled this case too
            click.echo(str(error))


def _entry(memory: Memory) -> dict[str, object]:
    return {name: getattr(memory, name) for name in ("id", "type", "title", "content", "importance", "tags")}


def _side_by_side(case: Case) -> str:
    from rich.console import Console as Terminal
    from rich.table import Table
    from rich.text import Text

    from jobs.summary import harmless

    table = Table(title=explain("en", case.reason), title_justify="left", expand=True)
    sides = [memory for memory in (case.memory, case.other) if memory]
    for memory in sides:
        table.add_column(
            Text(harmless(f"{memory.id}\n{memory.type}, importance {memory.importance}")),
            ratio=1,
            overflow="fold",
        )
    table.add_row(*(Text(harmless(f"{memory.title}\n\n{memory.content}")) for memory in sides))
    terminal = Terminal()
    with terminal.capture() as captured:
        terminal.print(table)
    return captured.get()


@command("pin")
@click.argument("memory_id")
def pin_command(console: Console, memory_id: str) -> None:
    """Exempt an entry from triage and purge."""
    from jobs.triage.review import pin

    console.show_run(pin(console.worker, memory_id))


@command("unpin")
@click.argument("memory_id")
def unpin_command(console: Console, memory_id: str) -> None:
    """Take a pin off."""
    from jobs.triage.review import unpin

    console.show_run(unpin(console.worker, memory_id))


COMMANDS = [review_command, pin_command, unpin_command]
