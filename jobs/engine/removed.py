"""Entries that have left the store, purged or vanished, and that `restore` can bring back."""

from collections.abc import Collection
from pathlib import Path

from jobs.core.clock import to_iso
from jobs.core.errors import KeeperError
from jobs.core.health import Problem
from jobs.engine.keeper import Keeper
from jobs.language.matching import Words
from jobs.ledger.database import Ledger
from jobs.ledger.kept_rows import RemovedEntry, open_present, open_removed
from jobs.mneme.references import References
from jobs.mneme.snapshot import DAMAGE, rows_without_vectors, texts_in, time_taken
from jobs.mneme.store import Store, open_database


def removed_entries(
    keeper: Keeper, ledger: Ledger, ids: Collection[str] | None = None, since: str = ""
) -> list[RemovedEntry]:
    """Newest first, without those of the ledger's other stores. It does not open the store."""
    read_old_purges(keeper, ledger)
    others = {store.name for store in ledger.stores.known()[1:]}
    with open_removed(keeper.volume) as removed:
        return [
            entry for entry in removed.entries(ids, since) if entry.store not in others and entry.is_readable
        ]


def removed_warnings(keeper: Keeper) -> list[Problem]:
    """Later backups lack what a damaged file held, so this stays until a person has dealt with it."""
    return [{"code": "removed_damaged"}] if any(keeper.volume.root.glob("removed.damaged-*.db")) else []


def removed_matching(keeper: Keeper, ledger: Ledger, text: str) -> list[RemovedEntry]:
    words = Words(text)
    return [
        entry
        for entry in removed_entries(keeper, ledger)
        if words.are_in(
            " ".join([entry.memory.title, entry.memory.content, *entry.memory.tags]), entry.memory.id
        )
    ]


def keep_before_purge(keeper: Keeper, store: Store, ledger: Ledger, run: str, ids: Collection[str]) -> None:
    """When this returns, the entries' rows are on the disk."""
    entries = _as_purged(store, ids, keeper.now(), run, ledger.stores.current().name)
    with open_removed(keeper.volume, creating=True) as removed:
        removed.keep(entries)
    with open_present(keeper.volume) as present:  # or they would seem to vanish
        present.drop(ids)


def read_old_purges(keeper: Keeper, ledger: Ledger) -> None:
    """Take in, once each, the snapshots in which earlier releases kept what they purged."""
    folder = keeper.volume.snapshots
    with open_removed(keeper.volume) as removed:
        read = removed.snapshots_read()
    for path in (*folder.glob("rows-*.db"), *folder.glob("purge-*.db")):
        if path.name in read:
            continue
        try:
            entries = _purged_in(keeper, ledger, path)
        except KeeperError as error:
            if error.code not in DAMAGE:
                raise
            entries = []
        with open_removed(keeper.volume, creating=True) as removed, removed.transaction():
            removed.keep(entries, replacing=False)
            removed.note_snapshot(path.name)


def _purged_in(keeper: Keeper, ledger: Ledger, path: Path) -> list[RemovedEntry]:
    run = path.stem.partition("-")[2]
    names = {store.id: store.name for store in ledger.stores.known()}
    with open_database(path, "ro") as snapshot:
        if record := ledger.runs.get(run):
            ids, at, name = ledger.decisions.purged_by(run), record.started, names.get(record.store)
            ledger.decisions.put_texts_back(texts_in(snapshot, ids))
        else:  # the ledger was lost. Those of these that are still in the store get marked as back.
            ids = [memory.id for memory in snapshot.archived().memories]
            at, name = to_iso(time_taken(path, keeper.settings.zone) or keeper.clock()), None
        return _as_purged(snapshot, ids, at, run, name)


def _as_purged(store: Store, ids: Collection[str], at: str, run: str, name: str | None) -> list[RemovedEntry]:
    references = References(store).rows_of(ids)
    return [
        RemovedEntry(row, "purged", at, run, name, references[row["id"]])
        for row in rows_without_vectors(store, ids)
    ]
