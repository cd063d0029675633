"""What a restore would write and set aside. Nothing here changes a file."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from jobs.backup import manifest as names
from jobs.backup.archive import verify
from jobs.backup.manifest import Item, Manifest
from jobs.core.errors import KeeperError
from jobs.core.host import on_host
from jobs.core.install import in_image
from jobs.diary.contents import stub_of
from jobs.diary.state import state_path
from jobs.diary.texts import host_path
from jobs.engine.keeper import Keeper
from jobs.ledger.schema import FORMAT as LEDGER_FORMAT
from jobs.mneme.export import store_files
from jobs.mneme.location import STORE_FILE
from jobs.settings.schema import Settings

_VOLUME_FILES = (names.LEDGER, names.LEDGER_LOST, names.SAVED_SETTINGS)


@dataclass
class Part:
    """What a restore does in one folder. Each may be a mount of its own, so files move only within it."""

    name: str  # volume, diary, verdict or store
    folder: Path
    shown: str  # the folder as the user knows it
    written: dict[str, Path] = field(default_factory=dict)  # by name in the archive
    set_aside: list[Path] = field(default_factory=list)

    def put(self, name: str, path: Path, item: Item) -> None:
        """A file that is already as the backup has it stays."""
        if not (path.is_file() and path.stat().st_size == item.size and Item.of(path).sha256 == item.sha256):
            self.written[name] = path
            self.clear(path)

    def clear(self, *paths: Path) -> None:
        self.set_aside += [path for path in paths if os.path.lexists(path)]


@dataclass(frozen=True)
class RestorePlan:
    archive: Path
    manifest: Manifest
    parts: list[Part]  # the store comes last
    left_out: list[str]  # what cannot be restored here: diary, store or offloaded


def plan_restore(keeper: Keeper, file: Path) -> RestorePlan:
    """Refuses an archive that is not sound."""
    archive = _located(keeper.settings, file)
    manifest = verify(archive)
    if manifest.ledger_format > LEDGER_FORMAT:
        raise KeeperError("backup_newer", path=archive)
    return plan_parts(keeper, archive, manifest)


def plan_parts(keeper: Keeper, archive: Path, manifest: Manifest) -> RestorePlan:
    settings = keeper.settings
    plan = RestorePlan(archive, manifest, [_volume(keeper, manifest)], [])
    if manifest.has_diary and settings.diary_dir:
        plan.parts.extend([_diary(settings, settings.diary_dir, plan), _verdict(settings, manifest)])
    elif manifest.has_diary:
        plan.left_out.append("diary")
    if names.STORE in manifest.files:
        if in_image() and "memory_dir" not in settings.model_fields_set:
            plan.left_out.append("store")
        else:
            plan.parts.append(_store(settings.memory_dir))
    for part in plan.parts:
        _check_stays_inside(part)
    return plan


def _located(settings: Settings, file: Path) -> Path:
    """A backup in backupDir may be given by its name alone, or by its path on the host."""
    if not file.exists() and settings.backup_dir:
        shelved = settings.backup_dir / file.name
        if file in (Path(file.name), on_host(shelved)):
            file = shelved
    if not file.is_file():
        raise KeeperError("backup_missing", path=file)
    return file.absolute()


def _volume(keeper: Keeper, manifest: Manifest) -> Part:
    root = keeper.volume.root
    part = Part("volume", root, str(on_host(root)))
    has_diary = manifest.has_diary and keeper.settings.diary_dir
    whole = (*_VOLUME_FILES, names.DIARY_CHANGES) if has_diary else _VOLUME_FILES
    # SQLite would roll a leftover journal into the restored ledger.
    part.clear(Path(f"{keeper.volume.ledger}-journal"))
    for name in *whole, *(name for name in manifest.files if name.startswith(names.SNAPSHOTS)):
        path = root / name.removeprefix(names.VOLUME)
        if name in manifest.files:
            part.put(name, path, manifest.files[name])
        else:
            part.clear(path)
    return part


def _diary(settings: Settings, folder: Path, plan: RestorePlan) -> Part:
    """Files that the backup lacks, such as later entries, stay."""
    part = Part("diary", folder, host_path(settings))
    for name, item in plan.manifest.files.items():
        if name.startswith(names.DIARY):
            path = folder / name.removeprefix(names.DIARY)
            # Writing over an offloaded file would replace iCloud's version, which we cannot set aside.
            if not stub_of(path).exists():
                part.put(name, path, item)
            elif "offloaded" not in plan.left_out:
                plan.left_out.append("offloaded")
    return part


def _verdict(settings: Settings, manifest: Manifest) -> Part:
    path = state_path(settings)
    part = Part("verdict", path.parent, str(on_host(path.parent)))
    if names.VERDICT in manifest.files:
        part.put(names.VERDICT, path, manifest.files[names.VERDICT])
    else:
        part.clear(path)
    return part


def _store(folder: Path) -> Part:
    # The store is never read here: that may be unsafe, or impossible.
    part = Part("store", folder, str(on_host(folder)), {names.STORE: folder / STORE_FILE})
    part.clear(*store_files(folder))
    return part


def _check_stays_inside(part: Part) -> None:
    root = part.folder.resolve()
    for folder in {path.parent for path in part.written.values()}:
        if not folder.resolve().is_relative_to(root):
            raise KeeperError("restore_through_link", path=folder)
