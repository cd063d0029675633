"""Carrying a restore out: unpack beside the targets, then swap by renaming. Nothing is deleted."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from filelock import Timeout

from jobs.backup import manifest as names
from jobs.backup.archive import verify
from jobs.backup.restore_plan import Part, RestorePlan, plan_parts
from jobs.brief.index import index_path, remove_index
from jobs.brief.job import LOCK as BRIEF_LOCK
from jobs.brief.job import refresh_brief
from jobs.core.errors import KeeperError, as_keeper_error
from jobs.core.files import PRIVATE_FOLDER
from jobs.core.host import joined
from jobs.core.volume import Volume
from jobs.diary.changes import Changes
from jobs.diary.scanning import scan_folder
from jobs.engine.keeper import Keeper
from jobs.engine.run import log_failure, new_run_id
from jobs.erase.again import ErasedAgain, erase_again, erased_so_far
from jobs.erase.record import ids_recorded_in, record_in
from jobs.ledger.kept_rows import REMOVED_FILE, open_removed

Move = tuple[Path, Path]

# These are added to the volume's own, since going back must not forget what was purged or erased since.
_ADDED = (names.REMOVED, names.ERASED)


class Restored(NamedTuple):
    set_aside_in: list[str]  # the folders that hold what was replaced
    erased_again: ErasedAgain


def restore_backup(keeper: Keeper, previewed: RestorePlan) -> Restored:
    """This is no recorded run: the ledger is among what it replaces, and may be damaged."""
    had_brief = index_path(keeper.volume).exists()
    try:
        with _alone(keeper):
            refuse_if_in_use(keeper)
            plan = plan_parts(keeper, previewed.archive, previewed.manifest)  # time has passed
            with _unpacked(plan) as arrivals:
                erased = _carry_over(keeper, plan)
                refuse_if_in_use(keeper)
                departures, folders = _departures(plan, new_run_id(keeper))
                _move_all([*departures, *arrivals])
            remove_index(keeper.volume)
            for part in plan.parts:
                if part.folder == keeper.settings.diary_dir and part.name == "diary":
                    _adopt_diary(keeper, plan, part)
    except Exception as error:
        raise log_failure(keeper, "backup-restore", error) from None
    keeper.log.emit(
        "backup.restored",
        job="backup-restore",
        file=plan.archive.name,
        files=len(arrivals),
        erased=erased.entries,
    )
    with suppress(KeeperError):  # through the plugin, the runner builds it once DSH is back
        if had_brief and keeper.access.way().name == "direct":
            refresh_brief(keeper)
    return Restored(folders, erased)


def _carry_over(keeper: Keeper, plan: RestorePlan) -> ErasedAgain:
    """Erase from the unpacked files what has been erased since, and add their removed entries to ours."""
    scratches = {part.name: part.scratch for part in plan.parts}
    volume, unpacked = keeper.volume, Volume(scratches["volume"])
    shelves = plan.archive.parent, keeper.settings.backup_dir
    erased = erased_so_far(keeper, filter(None, shelves))
    erased_before = ids_recorded_in(unpacked.root)
    done = erase_again(unpacked, scratches.get("store"), erased - erased_before)
    record_in(volume.root, erased | erased_before)
    if names.REMOVED in plan.manifest.files:
        with suppress(KeeperError), open_removed(volume) as removed:  # sets a damaged one aside
            removed.verify()
        with open_removed(volume, creating=True) as removed:
            removed.take_in(unpacked.root / REMOVED_FILE)
    return done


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
        for name in "job-backup", BRIEF_LOCK, "store", "diary", "settings":
            locks.enter_context(volume.locked(name))
        yield


@contextmanager
def _unpacked(plan: RestorePlan) -> Iterator[list[Move]]:
    """Yields the moves that put each unpacked file in its place."""
    moves = {
        name: (part.scratch / path.relative_to(part.folder), path)
        for part in plan.parts
        for name, path in part.written.items()
    }
    targets = {name: plan.parts[0].scratch / name.removeprefix(names.VOLUME) for name in _ADDED}
    targets |= {name: unpacked for name, (unpacked, _) in moves.items()}
    try:
        for part in plan.parts:
            shutil.rmtree(part.scratch, ignore_errors=True)
            part.folder.mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
            part.scratch.mkdir(PRIVATE_FOLDER)
        if verify(plan.archive, targets.get) != plan.manifest:
            raise KeeperError("backup_damaged", path=plan.archive)
        yield list(moves.values())
    except OSError as error:
        raise KeeperError("restore_failed", **as_keeper_error(error).values) from error
    finally:
        for part in plan.parts:
            shutil.rmtree(part.scratch, ignore_errors=True)


def _departures(plan: RestorePlan, run_id: str) -> tuple[list[Move], list[str]]:
    """The store leaves first and arrives last, so a crash leaves no store, never one with the wrong ledger."""
    moves, folders = [], []
    for part in reversed(plan.parts):
        # Hidden among a person's files, where it would be read as entries and backed up.
        aside = f"{'.' if part.name in ('diary', *names.MEMORY_FOLDERS) else ''}before-restore-{run_id}"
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
