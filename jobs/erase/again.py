"""Erasing entries from a backup that has been unpacked, before any of it is put in place."""

from collections.abc import Iterable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from jobs.core.errors import KeeperError
from jobs.core.volume import Volume
from jobs.engine.keeper import Keeper
from jobs.erase import unfinished, volume_files
from jobs.erase.record import ids_recorded_in
from jobs.erase.survey import Records, all_versions, survey
from jobs.ledger.erasing import Erasing, open_as_found
from jobs.ledger.reading import read_ledger
from jobs.mneme.erasing import compact_copy, erase_from_copy
from jobs.mneme.location import STORE_FILE
from jobs.mneme.mirror.cut import cut_entry, mirror_files
from jobs.mneme.store import open_database


class ErasedAgain(NamedTuple):
    entries: int  # that the backup held
    held_by: list[str]  # other entries that, as the backup has them, say some of the same


def erased_so_far(keeper: Keeper, shelves: Iterable[Path]) -> set[str]:
    """By every record that can still be read: a restore is often needed because something is damaged."""
    ids: set[str] = set()
    for folder in keeper.volume.root, *shelves:
        with suppress(OSError):
            ids |= ids_recorded_in(folder)
    with suppress(KeeperError), read_ledger(keeper.volume) as ledger:
        ids.update(Erasing(ledger.db).erased_ids())
    with suppress(KeeperError):
        ids.update(unfinished.load_all(keeper))
    return ids


def erase_again(volume: Volume, memory_folder: Path | None, ids: set[str]) -> ErasedAgain:
    if not ids:
        return ErasedAgain(0, [])
    count, held_by = 0, set[str]()
    with ExitStack() as files:
        ledger = files.enter_context(open_as_found(volume.ledger, "rw"))
        store = (
            files.enter_context(open_database(memory_folder / STORE_FILE, "rw")) if memory_folder else None
        )
        records = Records(store, ledger, volume)
        for key in sorted(ids):
            if not (versions := all_versions(records, key)):
                continue
            count += 1
            redaction, holders = survey(records, key, versions)
            held_by.update(holder.id for holder in holders)
            ledger.erase(redaction)
            volume_files.clean_databases(volume, redaction)
            if store:
                erase_from_copy(store, redaction, live=True)
                for path in mirror_files(store.path.parent):
                    cut_entry(path, key)
        if store and count:
            compact_copy(store)
    return ErasedAgain(count, sorted(held_by - ids))
