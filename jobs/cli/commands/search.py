"""`search`."""

import click

from jobs.cli.keeper_console import KeeperConsole
from jobs.confidential.entries import masked_warily
from jobs.core.errors import UsageError
from jobs.core.memory import Memory
from jobs.engine.keeper import Keeper
from jobs.engine.removed import removed_matching
from jobs.engine.vanishing import notice_vanished
from jobs.language.matching import MAX_QUERY_CHARS, Words
from jobs.language.timing.saving import day_of
from jobs.mneme.search import Query, search
from jobs.reports.export import entry_values
from jobs.reports.summary import one_line


@KeeperConsole.command("search")
@click.argument("words", nargs=-1, required=True)
@click.option(
    "--all", "everything", is_flag=True, help="Also archived, forgotten, hidden and purged entries."
)
@click.option(
    "--limit",
    default=50,
    type=click.IntRange(1, 1_000_000),
    show_default=True,
    help="List this many at most.",
)
def search_command(console: KeeperConsole, words: tuple[str, ...], everything: bool, limit: int) -> None:
    """Find entries by their words, in any order, case or accent. Secrets are masked."""
    if len(text := " ".join(words)) > MAX_QUERY_CHARS:
        raise UsageError("too_long", name="WORDS", limit=MAX_QUERY_CHARS)
    if not Words(text):
        raise UsageError("search_empty")
    removed = _removed_with(console.keeper, text) if everything else []
    with console.keeper.store(stale_ok=True) as store:
        found = search(store, Query(text, "" if everything else "visible"), limit)
        console.warn_if_stale(store)
    listed = [*((memory, memory.standing) for memory in found.memories), *removed]
    entries, total = [(masked_warily(m), state) for m, state in listed[:limit]], found.total + len(removed)
    lines = [line for memory, state in entries for line in _lines(console, memory, state)]
    if total > len(entries):
        lines.append(console.say("run.more", count=total - len(entries)))
    console.show(
        [entry_values(memory) | {"state": state} for memory, state in entries],
        lines or [console.say("search.none_at_all" if everything else "search.none")],
    )


def _removed_with(keeper: Keeper, text: str) -> list[tuple[Memory, str]]:
    notice_vanished(keeper)
    with keeper.ledger() as ledger:
        return [(entry.memory, entry.why) for entry in removed_matching(keeper, ledger, text)]


def _lines(console: KeeperConsole, memory: Memory, state: str) -> list[str]:
    day = day_of(memory.updated_at, console.keeper.settings.zone)
    mark = "" if state == "visible" else f"  [{console.say(f'search.{state}')}]"
    return [
        f"{one_line(memory.id[:8])}  {day}  {one_line(memory.title)}{mark}",
        f"  {one_line(memory.content, 200)}",
    ]
