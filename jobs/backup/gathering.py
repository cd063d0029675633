"""Collecting what a backup holds, with the store and the ledger as they were at one moment."""

import hashlib
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from jobs.backup import manifest as names
from jobs.backup.manifest import Item
from jobs.backup.shelf import ARCHIVE_NAME
from jobs.core.errors import KeeperError
from jobs.core.volume import Volume
from jobs.diary.changes import Changes
from jobs.diary.contents import DiaryContents, diary_contents
from jobs.diary.state import state_path
from jobs.diary.texts import host_path
from jobs.engine.keeper import Keeper
from jobs.engine.run import Run
from jobs.ledger.copying import copied_ledger, lasting_digest
from jobs.mneme.export import export_memories, store_files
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

    @property
    def fingerprint(self) -> str:
        digest = hashlib.sha256(self.ledger_digest.encode())
        for name, item in sorted(self.files.items()):
            if name not in _NO_NEWS:
                digest.update(ascii((name, item.sha256)).encode())
        return digest.hexdigest()

    def add(self, name: str, path: Path) -> None:
        self.sources[name], self.files[name] = path, Item.of(path)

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
    volume = keeper.volume
    # These locks are ours alone. mneme goes on writing meanwhile.
    with volume.locked("store"):
        if keeper.settings.wants_store:
            with keeper.store() as store:
                store.back_up(contents.reserve(names.STORE))
        for snapshot in _sources_of_undo(volume):
            contents.copy_if_present(names.SNAPSHOTS + snapshot.name, snapshot)
        with volume.locked("diary"):
            _copy_ledger(run, contents, guarded)
            if keeper.settings.diary_dir:
                contents.copy_if_present(names.VERDICT, state_path(keeper.settings))
                contents.copy_if_present(names.DIARY_CHANGES, volume.diary_changes)
        contents.copy_if_present(names.LEDGER_LOST, volume.ledger_lost)
        contents.copy_if_present(names.SAVED_SETTINGS, volume.saved_settings)
    for name, path in contents.sources.items():
        contents.files[name] = Item.of(path)
    if keeper.settings.diary_dir:
        _add_diary(keeper, keeper.settings.diary_dir, contents, destination)
    return contents


def _sources_of_undo(volume: Volume) -> list[Path]:
    """The snapshots that hold purged rows. Whole copies of the store that nothing reads stay out."""
    paths = sorted(volume.snapshots.glob("*.db"))
    return [path for path in paths if path == volume.source_of_undo(path.stem.partition("-")[2])]


def _copy_ledger(run: Run, contents: Contents, guarded: object) -> None:
    with copied_ledger(run.ledger, contents.reserve(names.LEDGER)) as copy:
        # Whoever restores this copy has a finished backup in hand, and none of its warnings.
        copy.runs.finish(run.id, "ok", None, run.keeper.now())
        copy.meta.set(LAST_BACKUP, {"folder": guarded})
        contents.ledger_digest = lasting_digest(copy)


def _add_diary(keeper: Keeper, folder: Path, contents: Contents, destination: Path) -> None:
    settings, volume = keeper.settings, keeper.volume
    if not folder.is_dir():
        raise KeeperError("diary_dir_missing", path=host_path(settings))
    # Any of these may lie inside the diary.
    private = (
        volume.root, volume.token, config_path(), state_path(settings), settings.memory_dir, settings.backup_dir,
        destination,
    )  # fmt: skip
    contents.diary = diary_contents(folder, without=[path for path in private if path])
    if not contents.diary.files and not contents.diary.offloaded:
        record = Changes.load(volume.diary_changes, host_path(settings))
        if record.seen and record.folder == host_path(settings):
            raise KeeperError("diary_unavailable", path=host_path(settings))
    is_shared = settings.memory_dir.is_dir() and settings.memory_dir.samefile(folder)
    mnemes = {path.name for path in store_files(folder)} if is_shared else set()
    for name in contents.diary.files:
        keeper.stop_if_asked()
        if name not in mnemes and not ARCHIVE_NAME.fullmatch(name):
            contents.add(names.DIARY + name, folder / name)
