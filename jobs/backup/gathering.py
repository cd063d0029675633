"""Collecting what a backup holds, with the store and the ledger as they were at one moment."""

import hashlib
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from jobs.backup import manifest as names
from jobs.backup.manifest import Item
from jobs.backup.shelf import ARCHIVE_NAME
from jobs.core.errors import KeeperError
from jobs.core.memory import Decision
from jobs.diary.changes import Changes
from jobs.diary.contents import DiaryContents, diary_contents
from jobs.diary.state import state_path
from jobs.diary.texts import host_path
from jobs.engine.keeper import Keeper
from jobs.engine.removed import read_old_purges
from jobs.engine.run import Run
from jobs.engine.vanishing import follow_store
from jobs.erase.record import RECORD_FILE, note_erased
from jobs.ledger.copying import copied_ledger, lasting_digest
from jobs.ledger.kept_rows import REMOVED_FILE, open_removed
from jobs.mneme.export import copy_without_keys, export_memories, store_files
from jobs.mneme.mirror.cut import mirror_files
from jobs.mneme.mirror.folder import Mirror
from jobs.mneme.store import Store, open_database
from jobs.mneme.writing.changes import changes_for
from jobs.mneme.writing.writes import write_changes
from jobs.settings.sources import config_path

LAST_BACKUP = "last_backup"  # in the ledger's meta
# These change with every run, or only along with another file.
_NO_NEWS = (names.LEDGER, names.DIARY_CHANGES, names.MEMORIES)


@dataclass
class Contents:
    scratch: Path
    sources: dict[str, Path] = field(default_factory=dict)
    files: dict[str, Item] = field(default_factory=dict)
    ledger_digest: str = ""
    diary: DiaryContents = field(default_factory=DiaryContents)
    unread: int = 0  # files in mneme's folders
    linked_folders: list[str] = field(default_factory=list)
    keys_left_out: list[str] = field(default_factory=list)

    @property
    def fingerprint(self) -> str:
        digest = hashlib.sha256(self.ledger_digest.encode())
        for name, item in sorted(self.files.items()):
            if name not in _NO_NEWS:
                digest.update(ascii((name, item.sha256)).encode())
        return digest.hexdigest()

    def add(self, name: str, path: Path) -> None:
        self.sources[name], self.files[name] = path, Item.of(path)

    def add_folder(self, keeper: Keeper, prefix: str, folder: Path, found: DiaryContents) -> None:
        """One file that has gone, or that we may not read, must not cost the backup of all the others."""
        self.linked_folders += [prefix + name for name in found.linked_folders]
        for name in found.files:
            keeper.stop_if_asked()
            try:
                self.add(prefix + name, folder / name)
            except FileNotFoundError:
                continue
            except PermissionError:
                found.unreachable.append(name)

    def reserve(self, name: str) -> Path:
        """A place in the scratch folder, for a copy that is hashed once the locks are released."""
        self.sources[name] = self.scratch / name.replace("/", "-")
        return self.sources[name]

    def copy_if_present(self, name: str, path: Path) -> None:
        if path.is_file():
            shutil.copy2(path, self.reserve(name))

    def add_readable_memories(self) -> int | None:
        """Returns how many there are, or None without a store."""
        if names.STORE not in self.sources:
            return None
        count = export_memories(self.sources[names.STORE], self.reserve(names.MEMORIES))
        self.add(names.MEMORIES, self.sources[names.MEMORIES])
        return count


def gather(run: Run, scratch: Path, destination: Path, guarded: object) -> Contents:
    """`guarded` is the folder that the ledger is to expect backups in, once it has been restored."""
    keeper, contents = run.keeper, Contents(scratch)
    volume, settings, with_keys = keeper.volume, keeper.settings, scratch / "with-keys.db"
    # These locks are ours alone. mneme goes on writing meanwhile.
    with volume.locked("store"):
        edits = _copy_store(run, contents, with_keys) if settings.wants_store else []
        _copy_removed(run, contents)
        with volume.locked("diary"):
            _copy_ledger(run, contents, guarded, edits)
            if settings.diary_dir:
                contents.copy_if_present(names.VERDICT, state_path(settings))
                contents.copy_if_present(names.DIARY_CHANGES, volume.diary_changes)
        contents.copy_if_present(names.LEDGER_LOST, volume.ledger_lost)
        contents.copy_if_present(names.SAVED_SETTINGS, volume.saved_settings)
    if settings.wants_store:
        contents.keys_left_out = copy_without_keys(with_keys, contents.reserve(names.STORE))
        with_keys.unlink()
    for name, path in contents.sources.items():
        contents.files[name] = Item.of(path)
    # Any of these may lie inside a folder that is backed up.
    private = [
        volume.root,
        volume.token,
        config_path(),
        settings.backup_dir,
        destination,
    ]
    without = [path for path in private if path]
    if settings.diary_dir:
        _add_diary(
            keeper, settings.diary_dir, contents, [*without, state_path(settings), settings.memory_dir]
        )
    if settings.wants_store:
        _add_memory_folders(keeper, contents, without)
    return contents


def _copy_store(run: Run, contents: Contents, target: Path) -> list[Decision]:
    """Hand edits that wait in the mirror go into the copy, and are returned. The store is not changed."""
    with run.keeper.store() as store:
        follow_store(run.keeper, store, run.ledger)
        store.back_up(target)
        mirror = Mirror(store, run.ledger.decisions.past_text)
    with open_database(target, "rw") as copy:
        edits = [edit for edit in mirror.hand_edits if _fold(edit, copy)]
    if mirror.disputed or mirror.unread or edits != mirror.hand_edits:  # for mneme or a person to settle
        for path in mirror_files(run.keeper.settings.memory_dir):
            contents.copy_if_present(names.MEMORY + path.name, path)
    return edits


def _fold(edit: Decision, copy: Store) -> bool:
    # Dated by the row, so that an edit that goes on waiting makes no new backup each night.
    stamp = edit.before.updated_at if edit.before else ""
    changes = changes_for([edit], copy.images([edit.memory]), stamp, copy.columns)
    return changes is not None and write_changes(copy, [changes]) == [None]


def _copy_removed(run: Run, contents: Contents) -> None:
    volume = run.keeper.volume
    read_old_purges(run.keeper, run.ledger)
    with open_removed(volume) as removed:
        removed.verify()
    contents.copy_if_present(names.REMOVED, volume.root / REMOVED_FILE)
    note_erased(run.keeper, run.ledger)
    contents.copy_if_present(names.ERASED, volume.root / RECORD_FILE)


def _copy_ledger(run: Run, contents: Contents, guarded: object, edits: list[Decision]) -> None:
    with copied_ledger(run.ledger, contents.reserve(names.LEDGER)) as copy:
        # Whoever restores this copy has a finished backup in hand, and none of its warnings.
        copy.runs.finish(run.id, "ok", None, run.keeper.now())
        copy.meta.set(LAST_BACKUP, {"folder": guarded})
        for edited in filter(None, (edit.before for edit in edits)):
            copy.choices.add("edited", [edited.id], edited.updated_at)
        contents.ledger_digest = lasting_digest(copy)


def _add_diary(keeper: Keeper, folder: Path, contents: Contents, without: list[Path]) -> None:
    settings, volume = keeper.settings, keeper.volume
    if not folder.is_dir():
        raise KeeperError("diary_dir_missing", path=host_path(settings))
    contents.diary = diary_contents(folder, without)
    if not contents.diary.files and not contents.diary.offloaded:
        record = Changes.load(volume.diary_changes, host_path(settings))
        if record.seen and record.folder == host_path(settings):
            raise KeeperError("diary_unavailable", path=host_path(settings))
    is_shared = settings.memory_dir.is_dir() and settings.memory_dir.samefile(folder)
    mnemes = {path.name for path in store_files(folder)} if is_shared else set()
    contents.diary.files = [
        name for name in contents.diary.files if name not in mnemes and not ARCHIVE_NAME.fullmatch(name)
    ]
    contents.add_folder(keeper, names.DIARY, folder, contents.diary)


def _add_memory_folders(keeper: Keeper, contents: Contents, without: list[Path]) -> None:
    for name, prefix in names.MEMORY_FOLDERS.items():
        if (folder := keeper.settings.memory_dir / name).is_dir():
            found = diary_contents(folder, without)
            contents.add_folder(keeper, prefix, folder, found)
            contents.unread += len(found.offloaded) + len(found.unreachable)
        elif folder.is_symlink():
            contents.unread += 1
