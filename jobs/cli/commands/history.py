"""`history`."""

import json
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import click

from jobs.cli.keeper_console import KeeperConsole
from jobs.confidential.entries import masked_beside
from jobs.confidential.finding import each_text
from jobs.core.errors import KeeperError
from jobs.core.memory import Memory
from jobs.engine.keeper import Keeper
from jobs.engine.removed import removed_entries
from jobs.ledger.records import DecisionRecord, Image
from jobs.mneme.rows import compact_json
from jobs.reports.summary import local_time, one_line
from jobs.wording.catalogue import explain

_TEXT_COLUMNS = {"title", "content", "tags", "source", "content_history", "_full_content"}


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
        removed = removed_entries(console.keeper, ledger, erased) if erased else []
    purged = {entry.memory.id: entry.memory for entry in removed}
    versions = _versions(console.keeper, records, purged)
    lines, values, run = [], [], None
    for record in records:
        known = versions[record.memory]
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
        title = masked_beside(purged[record.memory].title if record.memory in purged else record.title, known)
        lines.append(f"  {action:7} {record.memory[:8]}{partner}  {one_line(title)}  ({why})")
        values.append(_as_json(record, known))
    console.show(values, lines or [console.say("run.no_history")])


def _versions(
    keeper: Keeper, records: list[DecisionRecord], purged: dict[str, Memory]
) -> dict[str, list[Memory]]:
    """Every text that each entry is known to have had. Any of them can show a title or a tag to hold a secret."""
    versions: dict[str, list[Memory]] = {record.memory: [] for record in records}
    now = dict(purged)
    with (
        suppress(KeeperError),
        keeper.store(stale_ok=True) as store,
    ):  # the ledger is worth reading without it
        now |= store.by_id(versions.keys())
    for memory in now.values():
        versions[memory.id].append(memory)
    for record in records:
        for memory in filter(None, (record.found, record.left)):
            earlier = (
                replace(memory, content=text) for text in _earlier_texts(record.after or record.before)
            )
            versions[record.memory] += [memory, *earlier]
    return versions


def _earlier_texts(image: Image | None) -> list[str]:
    with suppress(ValueError, TypeError, KeyError):
        return [str(version["content"]) for version in json.loads((image or {})["content_history"])]
    return []


def _as_json(record: DecisionRecord, known: list[Memory]) -> dict[str, Any]:
    """With fields named as in the log."""
    renamed = {"decider": "by", "survivor": "into"}
    fields: dict[str, Any] = asdict(record) | {"title": masked_beside(record.title, known)}
    for name in ("before", "written"):
        for column in _TEXT_COLUMNS & (fields[name] or {}).keys():
            fields[name][column] = _masked_cell(column, fields[name][column], known)
    return {
        renamed.get(name, name): value
        for name, value in fields.items()
        if name not in ("id", "unit", "undoes")
    }


def _masked_cell(column: str, value: object, known: list[Memory]) -> object:
    if not isinstance(value, str):
        return value
    mask = partial(masked_beside, memories=known)
    if column in ("tags", "content_history"):
        with suppress(ValueError):  # as JSON, where a secret's quotes and line ends are escaped
            return compact_json(each_text(json.loads(value), mask))
    return mask(value)
