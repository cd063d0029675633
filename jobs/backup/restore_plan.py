"""What a restore would write and set aside. Nothing here changes a file."""

import os
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

from jobs.backup import manifest as names
from jobs.backup.archive import verify
from jobs.backup.manifest import Item, Manifest
from jobs.core.errors import KeeperError
from jobs.core.files import draft_of
from jobs.core.host import joined, on_host
from jobs.core.install import in_image
from jobs.diary.contents import stub_of
from jobs.diary.state import state_path
from jobs.diary.texts import host_path
from jobs.engine.keeper import Keeper
from jobs.ledger.kept_rows import PRESENT_FILE
from jobs.ledger.schema import FORMAT as LEDGER_FORMAT
from jobs.mneme.export import store_files
from jobs.settings.schema import Settings

_VOLUME_FILES = (names.LEDGER_LOST, names.SAVED_SETTINGS)


@dataclass
class Part:
    """What a restore does in one folder. Each may be a mount of its own, so files move only within it."""

    name: str  # volume, diary, verdict, diaries, documents or store
    folder: Path
    shown: str  # the folder as the user knows it
    written: dict[str, Path] = field(default_factory=dict)  # by name in the archive
    set_aside: list[Path] = field(default_factory=list)

    @property
    def scratch(self) -> Path:
        return draft_of(self.folder / f"restore-{self.name}")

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
    parts: list[Part]  # the volume comes first, and the store last
    left_out: list[str]  # what cannot be restored here: diary, store, offloaded or linked

    @property
    def keys_to_enter(self) -> tuple[str, ...]:
        return () if "store" in self.left_out else self.manifest.keys_left_out

    def leave_out(self, what: str) -> None:
        if what not in self.left_out:
            self.left_out.append(what)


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
        _add_files(plan, Part("diary", settings.diary_dir, host_path(settings)), names.DIARY)
        plan.parts.append(_verdict(settings, manifest))
    elif manifest.has_diary:
        plan.left_out.append("diary")
    if names.STORE in manifest.files:
        if in_image() and "memory_dir" not in settings.model_fields_set:
            plan.left_out.append("store")
        else:
            for name, prefix in names.MEMORY_FOLDERS.items():
                if any(member.startswith(prefix) for member in manifest.files):
                    folder = settings.memory_dir / name
                    _add_files(plan, Part(name, folder, str(on_host(folder))), prefix)
            plan.parts.append(_store(settings.memory_dir, manifest))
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
    part = Part("volume", root, str(on_host(root)), {names.LEDGER: keeper.volume.ledger})
    has_diary = manifest.has_diary and keeper.settings.diary_dir
    whole = (*_VOLUME_FILES, names.DIARY_CHANGES) if has_diary else _VOLUME_FILES
    # SQLite would roll a leftover journal into the restored ledger.
    part.clear(keeper.volume.ledger, Path(f"{keeper.volume.ledger}-journal"))
    part.clear(root / PRESENT_FILE)  # or what was saved since the backup would seem to have vanished
    for name in *whole, *(name for name in manifest.files if name.startswith(names.SNAPSHOTS)):
        path = root / name.removeprefix(names.VOLUME)
        if name in manifest.files:
            part.put(name, path, manifest.files[name])
        else:
            part.clear(path)
    return part


def _add_files(plan: RestorePlan, whole: Part, prefix: str) -> None:
    """Files that the backup lacks, such as later entries, stay. A linked folder is a part of its own."""
    # The diary folder may also be one of mneme's.
    taken = {os.path.realpath(path) for part in plan.parts for path in part.written.values()}
    paths = {
        name: whole.folder / name.removeprefix(prefix)
        for name in plan.manifest.files
        if name.startswith(prefix)
    }
    by_top: dict[Path, list[str]] = {whole.folder: []}
    top_of = cache(partial(_nearest_link, whole.folder))
    for name, path in paths.items():
        if not (taken and os.path.realpath(path) in taken):
            by_top.setdefault(top_of(path.parent), []).append(name)
    for top, members in by_top.items():
        below = top.relative_to(whole.folder)
        part = Part(whole.name, top, joined(whole.shown, *below.parts)) if below.parts else whole
        # Through a link, only into the folder that the files came from.
        was_linked = top == whole.folder or prefix + below.as_posix() in plan.manifest.linked_folders
        leads_nowhere = top.is_symlink() and not top.is_dir()
        if leads_nowhere or not (was_linked or any(paths[name].exists() for name in members)):
            plan.leave_out("linked")
            continue
        plan.parts.append(part)
        for name in members:
            # Writing over an offloaded file would replace iCloud's version, which we cannot set aside.
            if stub_of(paths[name]).exists():
                plan.leave_out("offloaded")
            else:
                part.put(name, paths[name], plan.manifest.files[name])


def _nearest_link(root: Path, folder: Path) -> Path:
    """The linked folder that `folder` is or lies in, or else `root`."""
    return next(above for above in (folder, *folder.parents) if above == root or above.is_symlink())


def _verdict(settings: Settings, manifest: Manifest) -> Part:
    path = state_path(settings)
    part = Part("verdict", path.parent, str(on_host(path.parent)))
    if names.VERDICT in manifest.files:
        part.put(names.VERDICT, path, manifest.files[names.VERDICT])
    else:
        part.clear(path)
    return part


def _store(folder: Path, manifest: Manifest) -> Part:
    # The store is never read here: that may be unsafe, or impossible.
    members = [name for name in (*names.MIRROR, names.STORE) if name in manifest.files]
    part = Part("store", folder, str(on_host(folder)), {name: folder / Path(name).name for name in members})
    part.clear(*store_files(folder))
    return part
