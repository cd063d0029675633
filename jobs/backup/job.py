"""The backup job: gather, write if anything is new, verify, and only then thin out."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from jobs.backup.archive import verify, write_archive
from jobs.backup.gathering import LAST_BACKUP, Contents, gather
from jobs.backup.manifest import Item, Manifest
from jobs.backup.shelf import Backup, archive_name, backup_folder, described, is_sound, list_backups
from jobs.backup.thinning import Dated, before_recent_falls, thin_out
from jobs.core.clock import to_iso
from jobs.core.errors import KeeperError, as_keeper_error
from jobs.core.files import PRIVATE_FOLDER, draft_of, rename
from jobs.core.health import Problem
from jobs.core.host import on_host
from jobs.diary.contents import DiaryContents
from jobs.engine.keeper import Keeper
from jobs.engine.run import Run, Trigger, start_run
from jobs.erase.record import note_erased
from jobs.ledger.database import Ledger
from jobs.ledger.schema import FORMAT as LEDGER_FORMAT
from jobs.settings.schema import Settings

# The ledger files a backup to another folder under this name: it says nothing of the nightly one.
COPY_JOB = "backup-copy"
_ORIGIN = "backup_origin"  # in the ledger's meta
_WARNINGS = ("backup_incomplete", "backup_rotten", "backup_shrunk")
_ATTEMPTS = 3


def back_up(
    keeper: Keeper, trigger: Trigger = "manual", folder: Path | None = None, afresh: bool = False
) -> Run:
    """Into `folder`, or backupDir. `afresh` accepts a backupDir whose earlier backups are all gone."""
    settings = keeper.settings
    is_usual = folder is None or _is_backup_dir(settings, folder)
    with (
        nullcontext() if is_usual else keeper.volume.locked(f"job-{COPY_JOB}"),
        start_run(keeper, "backup", trigger) as run,
    ):
        if not is_usual:
            run.ledger.run("UPDATE runs SET job = ? WHERE id = ?", COPY_JOB, run.id)
        folder = backup_folder(settings, folder)
        shelf = list_backups(settings, folder)
        usual = str(on_host(settings.backup_dir)) if settings.backup_dir else None
        guarded = _last_backup(run.ledger).get("folder")
        # An unplugged disk often leaves an empty mount point behind.
        if is_usual and not (shelf or afresh) and guarded == usual:
            raise KeeperError("backup_dir_emptied", path=folder)
        earlier = _ours(run, shelf)
        damaged = [backup.path for backup in shelf if backup.problem == "backup_damaged"]
        with _scratch_folder(keeper) as scratch:
            contents = gather(run, scratch, folder, usual if is_usual else guarded)
            newest = next(iter(earlier), None)
            is_current = newest is not None and newest.fingerprint == contents.fingerprint
            if newest and is_current and not is_sound(newest.path):
                damaged.append(newest.path)
                del earlier[newest]
                is_current = False
            if newest and is_current:
                run.emit("backup.unchanged", file=newest.path.name)
                run.note("backup_unchanged", path=newest.path)
            else:
                earlier = {described(_write(run, contents, folder)): keeper.clock()} | earlier
        if is_usual:
            note_erased(keeper, run.ledger)
            damaged += _thin_out(run, earlier, contents.diary)
        problems = _report_problems(run, contents, damaged, before_recent_falls(earlier, keeper.clock()))
        if is_usual:
            good, made = next(iter(earlier.items()))
            last = {"folder": usual, "file": good.path.name, "bytes": good.size, "made": to_iso(made)}
            run.ledger.meta.set(LAST_BACKUP, last | problems)
    return run


def _is_backup_dir(settings: Settings, folder: Path) -> bool:
    return settings.backup_dir is not None and settings.backup_dir.resolve() == folder.expanduser().resolve()


def backup_warnings(keeper: Keeper, ledger: Ledger) -> list[Problem]:
    """What the last backup into backupDir found wrong."""
    last = _last_backup(ledger) if keeper.settings.backup_dir else {}
    return [{"code": code, "count": str(last[code])} for code in _WARNINGS if last.get(code)]


def _last_backup(ledger: Ledger) -> dict[str, object]:
    return dict(ledger.meta.get(LAST_BACKUP) or {})


def _origin(ledger: Ledger) -> str:
    ledger.meta.set(_ORIGIN, ledger.meta.get(_ORIGIN) or secrets.token_hex(8))
    return str(ledger.meta.get(_ORIGIN))


def _ours(run: Run, shelf: list[Backup]) -> Dated:
    """This installation's backups, newest first. One dated in the future neither counts nor is removed."""
    origin, now = _origin(run.ledger), run.keeper.clock()
    dated = {backup: backup.created for backup in shelf if backup.created and backup.origin == origin}
    newest_first = sorted(dated, key=dated.__getitem__, reverse=True)
    return {backup: dated[backup] for backup in newest_first if dated[backup] <= now}


@contextmanager
def _scratch_folder(keeper: Keeper) -> Iterator[Path]:
    # In the volume, since the container's /tmp is memory. The name is fixed, so crashes cannot pile copies up.
    scratch = draft_of(keeper.volume.root / "backup")
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(PRIVATE_FOLDER)
    try:
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _write(run: Run, contents: Contents, folder: Path) -> Path:
    origin, memories = _origin(run.ledger), contents.add_readable_memories()
    has_diary = run.keeper.settings.diary_dir is not None
    target, draft = folder / archive_name(run.id), draft_of(folder / origin)
    for attempts_left in reversed(range(_ATTEMPTS)):
        run.keeper.stop_if_asked()
        manifest = Manifest(
            run.keeper.clock(),
            origin,
            contents.fingerprint,
            LEDGER_FORMAT,
            memories,
            has_diary,
            contents.files,
            tuple(contents.linked_folders),
            tuple(contents.keys_left_out),
        )
        try:
            _write_verified(draft, target, manifest, contents)
            break
        except KeeperError:
            if not (attempts_left and _take_in_edits(contents)):
                raise
    size = target.stat().st_size
    run.emit("backup.created", file=target.name, bytes=size, files=len(manifest.files))
    run.note("backup_created", path=target, memories=memories or 0, files=manifest.diary_files, mb=size / 1e6)
    return target


def _write_verified(draft: Path, target: Path, manifest: Manifest, contents: Contents) -> None:
    try:
        draft.unlink(missing_ok=True)
        write_archive(draft, manifest, contents.sources)
        verify(draft)
        rename(draft, target)
    except OSError as error:
        if error.filename in map(str, contents.sources.values()):  # the backup's disk is not to blame
            raise as_keeper_error(error) from error
        cause = as_keeper_error(error).values["cause"]
        raise KeeperError("backup_failed", path=target.parent, cause=cause) from error
    except KeeperError:
        raise KeeperError("backup_unverified", path=target.parent) from None
    finally:
        with suppress(OSError):
            draft.unlink()
    # The new name must be on the disk before an old backup goes. Not every system can sync a folder.
    with suppress(OSError):
        descriptor = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _take_in_edits(contents: Contents) -> bool:
    """Whether a person's file was written to while we packed it, which is why a checksum can fail."""
    before = dict(contents.files)
    for name in before:
        if not contents.sources[name].is_relative_to(contents.scratch):
            try:
                contents.files[name] = Item.of(contents.sources[name])
            except FileNotFoundError:
                del contents.files[name]
    return contents.files != before


def _thin_out(run: Run, backups: Dated, diary: DiaryContents) -> list[Path]:
    absent = diary.offloaded + diary.unreachable
    removed, damaged = thin_out(backups, run.keeper.settings, run.keeper.clock(), absent)
    for path in removed:
        run.emit("backup.removed", file=path.name)
    if removed:
        run.note("backup_removed", count=len(removed))
    return damaged


def _report_problems(
    run: Run, contents: Contents, damaged: list[Path], fuller: list[Backup]
) -> dict[str, int]:
    """Returns a count for each warning."""
    offloaded, links = len(contents.diary.offloaded), len(contents.diary.unreachable) + contents.unread
    if offloaded or links:
        run.emit("backup.incomplete", "warning", count=offloaded + links, links=links)
    if offloaded:
        run.note("backup_incomplete", count=offloaded)
    if links:
        run.note("backup_unreachable", count=links)
    for path in damaged:
        run.emit("backup.damaged", "warning", file=path.name)
        run.note("backup_rotten", path=path)
    for backup in fuller:
        run.emit("backup.shrunk", "warning", file=backup.path.name)
        run.note("backup_shrunk", path=backup.path, memories=backup.memories or 0, files=backup.diary_files)
    return dict(zip(_WARNINGS, (offloaded + links, len(damaged), len(fuller)), strict=True))
