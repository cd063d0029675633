"""How the backups into backupDir stand. One made with `--to` is no part of that."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from jobs.backup.gathering import LAST_BACKUP
from jobs.backup.shelf import backup_folder, list_backups
from jobs.core.clock import to_iso
from jobs.core.errors import KeeperError, as_keeper_error
from jobs.engine.keeper import Keeper
from jobs.ledger.database import Ledger
from jobs.ledger.tables import AMONG, listed

# These say that a run could not begin or go on, and nothing against the backups.
_NO_FAULT = ("dsh_closed", "backup_off", "stopped")


@dataclass(frozen=True)
class GoodBackup:
    path: Path
    made: str
    size: int  # bytes


@dataclass(frozen=True)
class BackupState:
    folder: Path | None = None  # None while backups are off
    last_good: GoodBackup | None = None
    last_success: str | None = None  # later than the last good backup, if there was nothing new to write
    failing_since: str | None = None  # the first failure after the last success
    reason: str | None = None  # the latest failure's code
    error: KeeperError | None = None  # why the folder cannot be used right now


def backup_state(keeper: Keeper, ledger: Ledger) -> BackupState:
    """Cheap and read-only. Trouble with the folder is returned, not raised."""
    if (folder := keeper.settings.backup_dir) is None:
        return BackupState()
    error = None
    try:
        backup_folder(keeper.settings)
    except (KeeperError, OSError) as found:
        error = as_keeper_error(found)
    success = ledger.runs.latest("backup", successful=True)
    failures = failures_since_success(ledger)
    return BackupState(
        folder,
        _last_good(keeper, ledger, folder, reachable=error is None),
        success.finished if success else None,
        failures[0]["started"] if failures else None,
        failures[-1]["reason"] if failures else None,
        error,
    )


def failures_since_success(ledger: Ledger) -> list[dict[str, str]]:
    """When each began and its reason, oldest first. This does not touch the folder, which may hang."""
    success = ledger.runs.latest("backup", successful=True)
    sql = f"""SELECT started, reason FROM runs WHERE job = 'backup' AND result = 'failed' AND reason NOT {AMONG}
              AND rowid > coalesce((SELECT rowid FROM runs WHERE id = ?), 0) ORDER BY rowid"""
    return ledger.rows(sql, listed(_NO_FAULT), success and success.id)


def _last_good(keeper: Keeper, ledger: Ledger, folder: Path, reachable: bool) -> GoodBackup | None:
    last = ledger.meta.get(LAST_BACKUP) or {}
    with suppress(KeeperError, OSError):
        if "file" in last and (not reachable or (folder / last["file"]).is_file()):
            return GoodBackup(folder / last["file"], last["made"], last["bytes"])
        # After an upgrade or a restore, or once that file has been removed.
        for backup in list_backups(keeper.settings):
            if backup.created:
                return GoodBackup(backup.path, to_iso(backup.created), backup.size)
    return None
