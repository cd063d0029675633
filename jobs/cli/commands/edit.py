"""`edit`."""

import click

from jobs.cli.console import dry_run_option, print_line
from jobs.cli.keeper_console import KeeperConsole
from jobs.confidential.entries import masked_memory
from jobs.edit.correcting import Correction, correct
from jobs.reports.summary import one_line

_SHOWN_CHARS = 200


@KeeperConsole.command("edit")
@click.argument("memory_id", metavar="ID")
@click.option("--text", help="The new text.")
@click.option("--title", help="The new title.")
@click.option("--importance", type=int, help="The new importance, from 1 to 5.")
@dry_run_option
def edit_command(
    console: KeeperConsole,
    memory_id: str,
    text: str | None,
    title: str | None,
    importance: int | None,
    dry_run: bool,
) -> None:
    """Correct an entry. Its old text stays in its history."""
    run = correct(console.worker, memory_id, Correction(text, title, importance), dry_run)
    for decision in run.decisions:
        before, after = decision.before, decision.after
        if (
            decision.action == "edit"
            and before
            and after
            and before.content != after.content
            and not console.as_json
        ):
            for sign, memory in ("-", before), ("+", after):
                print_line(f"{sign} {one_line(masked_memory(memory).content, _SHOWN_CHARS)}")
    console.show_run(run)
