"""`erase`: the one command that cannot be undone."""

import sys
from collections.abc import Iterator
from dataclasses import asdict

import click

from jobs.cli.console import dry_run_option, print_line
from jobs.cli.keeper_console import KeeperConsole
from jobs.core.errors import UsageError
from jobs.core.host import on_host
from jobs.erase.job import Erasure, erase, preview, resume
from jobs.reports.summary import one_line


@KeeperConsole.command("erase")
@click.argument("memory_id")
@dry_run_option
@click.option("--yes", is_flag=True, help="Do not ask first.")
def erase_command(console: KeeperConsole, memory_id: str, dry_run: bool, yes: bool) -> None:
    """Remove one entry and its text for good. This cannot be undone."""
    if not dry_run and (resumed := resume(console.keeper, memory_id)):  # it was confirmed the first time
        console.show(_document(resumed, resumed, dry_run), _result_lines(console, resumed))
        return
    plan = preview(console.keeper, memory_id)
    if dry_run:
        lines = [*_plan_lines(console, plan), *_out_of_reach(console, plan), console.say("erase.dry_run")]
        console.show(_document(plan, plan, dry_run), lines)
        return
    if not console.as_json:
        print_line("\n".join(_plan_lines(console, plan)))
    if not yes:
        if console.as_json or not sys.stdin.isatty():
            raise UsageError("erase_unconfirmed")
        if not click.confirm(console.say("erase.question")):
            print_line(console.say("erase.declined"))
            return
    done = erase(console.keeper, plan.id, plan.fingerprint)
    console.show(_document(plan, done, dry_run), _result_lines(console, done))


def _document(plan: Erasure, result: Erasure, dry_run: bool) -> dict[str, object]:
    """It holds no text of the entry: scripts keep what they print."""
    return {
        "id": plan.id,
        "dry_run": dry_run,
        "finished": result.finished,
        "tables": plan.tables,
        "files": list(map(on_host, plan.files)),
        "holders": list(map(asdict, result.holders)),
        "remaining": list(map(on_host, result.remaining)),
        "damaged": list(map(on_host, result.damaged)),
    }


def _plan_lines(console: KeeperConsole, plan: Erasure) -> Iterator[str]:
    yield f"{plan.id}  {one_line(plan.title)}"
    if plan.content:
        yield f"  {one_line(plan.content, 200)}"
    yield console.say("erase.found_in" if plan.tables or plan.files else "erase.found_nowhere")
    if plan.tables:
        yield "  " + console.say("erase.store", tables=", ".join(plan.tables))
    yield from (f"  {on_host(path)}" for path in plan.files)
    if plan.holders:
        yield console.say("erase.holders")
    for holder in plan.holders:
        facts = {name: console.say(f"erase.{name}_{getattr(holder, name)}") for name in ("state", "shares")}
        yield "  " + console.say("erase.holder", id=holder.id, title=one_line(holder.title), **facts)


def _result_lines(console: KeeperConsole, done: Erasure) -> Iterator[str]:
    yield console.say("erase.done" if done.finished else "erase.waiting", id=done.id)
    yield from (console.say("erase.damaged", path=path) for path in done.damaged)
    if done.holders:
        yield console.say("erase.still_held", ids=", ".join(holder.id for holder in done.holders))
    yield from _out_of_reach(console, done)


def _out_of_reach(console: KeeperConsole, erasure: Erasure) -> Iterator[str]:
    yield from (console.say("erase.remaining", path=path) for path in erasure.remaining)
    yield console.say("erase.out_of_reach")
    if folder := console.keeper.settings.backup_dir:
        yield console.say("erase.backups", path=folder)
