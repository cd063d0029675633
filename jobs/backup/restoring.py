"""Carrying a restore out: unpack beside the targets, then swap by renaming. Nothing is deleted."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import Timeout

from jobs.backup import manifest as names
from jobs.backup.archive import verify
from jobs.backup.restore_plan import Part, RestorePlan, plan_parts
from jobs.core.errors import KeeperError, as_keeper_error
from jobs.core.files import PRIVATE_FOLDER, draft_of
from jobs.core.host import joined
from jobs.diary.changes import Changes
from jobs.diary.scanning import scan_folder
from jobs.engine.keeper import Keeper
from jobs.engine.run import log_failure, new_run_id

Move = tuple[Path, Path]


def restore_backup(keeper: Keeper, previewed: RestorePlan) -> list[str]:
    """Returns the folders that hold what was replaced.

    This is no recorded run: the ledger is among what it replaces, and may be damaged.
    """
    try:
        with _alone(keeper):
            refuse_if_in_use(keeper)
            plan = plan_parts(keeper, previewed.archive, previewed.manifest)  # time has passed
            with _unpacked(plan) as arrivals:
                refuse_if_in_use(keeper)
                departures, folders = _departures(plan, new_run_id(keeper))
                _move_all([*departures, *arrivals])
            for part in plan.parts:
                if part.name == "diary":
                    _adopt_diary(keeper, plan, part)
    except Exception as error:
        raise log_failure(keeper, "backup-restore", error) from None
    keeper.log.emit("backup.restored", job="backup-restore", file=plan.archive.name, files=len(arrivals))
    return folders


def refuse_if_in_use(keeper: Keeper) -> None:
    try:
        is_open = keeper.access.is_open_elsewhere()
    except KeeperError as error:
        if error.code != "store_damaged":
            raise
        is_open = False  # a holder's lock would have been met before the damage
    if is_open:
        raise KeeperError("restore_store_open", path=keeper.settings.memory_dir)


@contextmanager
def _alone(keeper: Keeper) -> Iterator[None]:
    volume = keeper.volume
    volume.prepare()
    with ExitStack() as locks:
        try:
            locks.enter_context(volume.lock_file("serve", wait_seconds=0))
        except Timeout:
            raise KeeperError("restore_runner_up") from None
        for name in "job-backup", "store", "diary", "settings":
            locks.enter_context(volume.locked(name))
        yield


@contextmanager
def _unpacked(plan: RestorePlan) -> Iterator[list[Move]]:
    """Yields the moves that put each unpacked file in its place."""
    scratches = {part.name: draft_of(part.folder / f"restore-{part.name}") for part in plan.parts}
    moves = {
        name: (scratches[part.name] / path.relative_to(part.folder), path)
        for part in plan.parts
        for name, path in part.written.items()
    }
    try:
        for part in plan.parts:
            shutil.rmtree(scratches[part.name], ignore_errors=True)
            part.folder.mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
            scratches[part.name].mkdir(PRIVATE_FOLDER)
        if verify(plan.archive, lambda name: moves[name][0] if name in moves else None) != plan.manifest:
            raise KeeperError("backup_damaged", path=plan.archive)
        yield list(moves.values())
    except OSError as error:
        raise KeeperError("restore_failed", **as_keeper_error(error).values) from error
    finally:
        for scratch in scratches.values():
            shutil.rmtree(scratch, ignore_errors=True)


def _departures(plan: RestorePlan, run_id: str) -> tuple[list[Move], list[str]]:
    """The store leaves first and arrives last, so a crash leaves no store, never one with the wrong ledger."""
    moves, folders = [], []
    for part in reversed(plan.parts):
        # Hidden in the diary, where it would be read as entries.
        aside = f"{'.' if part.name == 'diary' else ''}before-restore-{run_id}"
        moves += [(path, part.folder / aside / path.relative_to(part.folder)) for path in part.set_aside]
        if part.set_aside:
            folders.append(joined(part.shown, aside))
    return moves, list(dict.fromkeys(folders))


def _move_all(moves: list[Move]) -> None:
    """All or none."""
    done: list[Move] = []
    try:
        for source, target in moves:
            target.parent.mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
            if os.path.lexists(target):
                raise KeeperError("restore_raced", path=target)
            source.rename(target)
            done.append((source, target))
    except BaseException:
        for source, target in reversed(done):
            with suppress(OSError):
                target.rename(source)
        raise


def _adopt_diary(keeper: Keeper, plan: RestorePlan, diary: Part) -> None:
    """Tell the record of changes that these are the files it knows, whatever their path and times are now."""
    if names.DIARY_CHANGES not in plan.manifest.files:
        return
    changes = Changes.load(keeper.volume.diary_changes, diary.shown)
    backed_up = {
        name.removeprefix(names.DIARY): (item.mtime_ns, item.size)
        for name, item in plan.manifest.files.items()
        if name.startswith(names.DIARY)
    }
    changes.adopt(diary.shown, backed_up, scan_folder(diary.folder))
    changes.save(keeper.volume.diary_changes)
