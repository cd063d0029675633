"""The checks on all but the store and the model."""

import os
import sys
from collections.abc import Iterator

from jobs.backup.shelf import list_backups
from jobs.core.clock import from_ms, to_ms
from jobs.core.errors import KeeperError
from jobs.core.health import assess_health, read_status
from jobs.core.host import on_host
from jobs.core.install import in_image, variable
from jobs.diary.layers import Diary
from jobs.diary.scanning import scan_folder
from jobs.diary.texts import host_path
from jobs.engine.keeper import Keeper
from jobs.ledger.reading import read_ledger
from jobs.reports.doctor import brief
from jobs.reports.doctor.notes import Note, note, problem_note
from jobs.reports.status.warnings import RUNNER_WARNINGS, ledger_warnings
from jobs.reports.summary import local_time
from jobs.setup.dsh_plugins import OURS, installed, old_plugins
from jobs.setup.plugin_files import copy_folder, has_copy, is_copy_current


def volume(keeper: Keeper) -> Iterator[Note]:
    root = keeper.volume.root
    nearest = next(path for path in (root, *root.parents) if path.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        yield note("error", "volume_unwritable", path=root)
        return
    with read_ledger(keeper.volume) as ledger:
        ledger.verify()
        problems = [found for found in ledger_warnings(keeper, ledger) if found["code"] not in brief.WARNINGS]
    lost = {"code": "ledger_lost"}
    if lost not in problems and keeper.volume.has_had_a_ledger() and not keeper.volume.ledger.exists():
        problems.append(lost)  # no job has noticed yet
    if lost not in problems:
        yield note("ok", "volume" if keeper.volume.ledger.exists() else "volume_new", path=root)
    for problem in problems:
        yield problem_note("error" if problem == lost else "warning", problem)


def ownership(keeper: Keeper) -> Iterator[Note]:
    settings = keeper.settings
    if sys.platform == "win32":
        return
    paths = [keeper.volume.root, *filter(None, [settings.diary_dir]), settings.memory_dir]
    if keeper.access.way().name == "direct":
        paths += settings.memory_dir.glob("memory.db*")
    paths += [*settings.memory_dir.glob("*.md"), *keeper.volume.root.glob("*")]
    owners = {path.stat().st_uid: path for path in reversed(paths) if path.exists()}
    if len(owners) > 1:
        named = ", ".join(f"{on_host(path)} (uid {uid})" for uid, path in owners.items())
        yield note("error", "owners_differ", owners=named)
    else:
        yield note("ok", "owner", uid=next(iter(owners), os.geteuid()))


def runner(keeper: Keeper) -> Iterator[Note]:
    health = assess_health(read_status(keeper.volume), to_ms(keeper.clock()))
    # The other checks find the other warnings for themselves.
    problems = health.failures + [found for found in health.warnings if found["code"] in RUNNER_WARNINGS]
    yield from (problem_note("warning", problem) for problem in problems)
    if not problems:
        yield note("ok", "runner")
    yield from (problem_note("ok", notice) for notice in health.notices)


def zone(keeper: Keeper) -> Iterator[Note]:
    if in_image() and not variable("TZ"):
        yield note("warning", "zone_unset", zone=keeper.settings.zone)
    else:
        yield note("ok", "zone", zone=keeper.settings.zone, now=local_time(keeper.settings, keeper.clock()))


def diary(keeper: Keeper) -> Iterator[Note]:
    settings = keeper.settings
    if settings.diary_dir is None:
        yield note("ok", "diary_off")
        return
    if not settings.diary_dir.is_dir():
        raise KeeperError("diary_dir_missing", path=host_path(settings))
    found = Diary.of(scan_folder(settings.diary_dir))
    if found.names:
        yield note("ok", "diary", path=host_path(settings), count=len(found.names))
    else:
        yield note("warning", "diary_empty", path=host_path(settings))
    if found.unrecognised:
        yield note("warning", "diary_unrecognised", count=len(found.unrecognised))
    yield from (problem_note("warning", {"code": code}) for code in found.warnings)


def backup(keeper: Keeper) -> Iterator[Note]:
    settings = keeper.settings
    if settings.backup_dir is None:
        yield note("ok", "backup_off")
    elif times := [found.created for found in list_backups(settings) if found.created and not found.problem]:
        yield note(
            "ok", "backup", path=settings.backup_dir, count=len(times), when=local_time(settings, max(times))
        )
    else:
        yield note("warning", "backup_none", path=settings.backup_dir)


def plugin(keeper: Keeper) -> Iterator[Note]:
    if seen := read_status(keeper.volume).get("pluginSeenMs"):
        yield note("ok", "plugin", when=local_time(keeper.settings, from_ms(seen)))
    elif rows := [row for row in installed(OURS) if not row.disabled]:
        yield note("warning", "plugin_waits", path=rows[0].source)
    else:
        yield note("warning", "plugin_unseen")
    if has_copy(keeper.volume.root) and not is_copy_current(keeper.volume.root):
        yield note("warning", "plugin_copy_outdated", path=copy_folder(keeper.volume.root))
    for name, source in old_plugins().items():
        yield note("warning", "old_plugin", name=name, path=source)
