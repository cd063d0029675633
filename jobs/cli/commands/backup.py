"""`backup create`, `list` and `restore`."""

import sys
from pathlib import Path
from typing import Any

import click

from jobs.backup.job import back_up
from jobs.backup.restore_plan import RestorePlan, plan_restore
from jobs.backup.restoring import restore_backup
from jobs.backup.shelf import Backup, list_backups
from jobs.cli.console import dry_run_option, print_line
from jobs.cli.keeper_console import KeeperConsole
from jobs.core.clock import to_iso
from jobs.core.errors import KeeperError, UsageError
from jobs.core.host import on_host
from jobs.reports.summary import harmless, local_time, one_line


@KeeperConsole.command("create")
@click.option("--to", "folder", type=Path, metavar="FOLDER", help="Write here, not to backupDir.")
@click.option("--afresh", is_flag=True, help="Accept a backupDir whose earlier backups are all gone.")
def create_command(console: KeeperConsole, folder: Path | None, afresh: bool) -> None:
    """Write a verified backup, unless nothing has changed."""
    run = back_up(console.worker, folder=folder, afresh=afresh)
    if not console.as_json:
        print_line("\n".join(console.say(key, **values) for key, values in run.notes))


@KeeperConsole.command("list")
def list_command(console: KeeperConsole) -> None:
    """List the backups in backupDir, newest first."""
    backups = list_backups(console.keeper.settings)
    values = [
        {
            "file": backup.path.name,
            "path": on_host(backup.path),
            "bytes": backup.size,
            "created": backup.created and to_iso(backup.created),
            "memories": backup.memories,
            "diary_files": backup.diary_files,
            "problem": backup.problem,
        }
        for backup in backups
    ]
    console.show(values, [_listed(console, backup) for backup in backups] or [console.say("backup.none")])


@KeeperConsole.command("restore")
@click.argument("file", type=Path)
@dry_run_option
@click.option("--yes", is_flag=True, help="Do not ask before restoring.")
def restore_command(console: KeeperConsole, file: Path, dry_run: bool, yes: bool) -> None:
    """Go back to a backup. What it replaces is set aside. Stop DSH and the runner first."""
    console.ignores_saved_settings = True  # they name no folder, may be damaged, and are about to be replaced
    plan = plan_restore(console.keeper, file)
    if not console.as_json:
        print_line("\n".join(_preview(console, plan)))
    if dry_run:
        console.show(
            _as_json(plan) | {"restored": False},
            [*_keys_to_enter(console, plan), console.say("backup.previewed")],
        )
        return
    if not yes:
        if console.as_json or not sys.stdin.isatty():
            raise UsageError("restore_unconfirmed")
        if not click.confirm(console.say("backup.confirm")):
            raise KeeperError("restore_declined")
    folders, erased = restore_backup(console.keeper, plan)
    lines = [console.say("backup.set_aside", path=folder) for folder in folders]
    if erased.entries:
        lines.append(console.say("backup.erased_again", count=erased.entries))
    if erased.held_by:
        lines.append(console.say("backup.erased_but_held", ids=harmless(", ".join(erased.held_by))))
    console.show(
        _as_json(plan) | {"restored": True, "set_aside_in": folders, "erased_again": erased._asdict()},
        [*lines, console.say("backup.restored"), *_keys_to_enter(console, plan)],
    )


def _keys_to_enter(console: KeeperConsole, plan: RestorePlan) -> list[str]:
    return [
        console.say(
            f"backup.key_{name if name in ('vector', 'external_api') else 'other'}", name=one_line(name)
        )
        for name in plan.keys_to_enter
    ]


def _listed(console: KeeperConsole, backup: Backup) -> str:
    if backup.problem:
        return console.say("backup.unreadable", name=backup.path.name, reason=backup.problem)
    return console.say(
        "backup.listed",
        name=backup.path.name,
        when=local_time(console.keeper.settings, backup.created),
        memories=backup.memories or 0,
        files=backup.diary_files,
        mb=backup.size / 1e6,
    )


def _preview(console: KeeperConsole, plan: RestorePlan) -> list[str]:
    manifest = plan.manifest
    when = local_time(console.keeper.settings, manifest.created)
    lines = [
        console.say("backup.sound", when=when, memories=manifest.memories or 0, files=manifest.diary_files)
    ]
    lines += [
        console.say(
            "backup.part",
            part=console.say(f"backup.part_{part.name}"),
            path=part.shown,
            written=len(part.written),
            set_aside=len(part.set_aside),
        )
        for part in reversed(plan.parts)
    ]
    return lines + [console.say(f"backup.left_out_{name}") for name in plan.left_out]


def _as_json(plan: RestorePlan) -> dict[str, object]:
    parts: dict[str, dict[str, Any]] = {}
    for part in plan.parts:
        whole = parts.setdefault(part.name, {"folder": part.shown, "written": 0, "set_aside": 0})
        whole["written"] += len(part.written)
        whole["set_aside"] += len(part.set_aside)
    return {
        "file": plan.archive.name,
        "created": to_iso(plan.manifest.created),
        "memories": plan.manifest.memories,
        "diary_files": plan.manifest.diary_files,
        "parts": parts,
        "left_out": plan.left_out,
        "keys_to_enter": plan.keys_to_enter,
    }


backup_command = click.Group(
    "backup", [create_command, list_command, restore_command], help="Back everything up, and restore it."
)
