"""Which entry is meant, all that it has ever said, and who else says the same."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal, TypeVar

from jobs.confidential.finding import masked_entry
from jobs.core.errors import KeeperError, UsageError
from jobs.core.memory import COPY_SOURCE_PREFIX
from jobs.engine.apply import Applier
from jobs.erase import unfinished
from jobs.erase.redacting import Redaction
from jobs.erase.traces import Traces, Version, versions_in
from jobs.erase.volume_files import snapshots
from jobs.ledger.erasing import Erasing
from jobs.mneme import erasing
from jobs.mneme.store import Store, open_database

SHORT_ID = 8

T = TypeVar("T")
Shared = Literal["secret", "text", "copy"]


@dataclass(frozen=True)
class Holder:
    """Another entry, or mneme's settings, which `erase` leaves as they are."""

    id: str
    title: str
    state: str
    shares: Shared


def identify(applier: Applier, prefix: str) -> str:
    """The entry may be purged by now, or deleted in mneme."""
    if not prefix.strip():
        raise KeeperError("memory_unknown", id=prefix)
    ids = erasing.ids_beginning(applier.store, prefix) | Erasing(applier.run.ledger.db).ids_beginning(prefix)
    ids.update(_from_snapshots(applier, lambda copy: erasing.ids_beginning(copy, prefix)))
    ids.update(key for key in unfinished.load_all(applier.run.keeper) if key.startswith(prefix))
    if prefix in ids or (not ids and all_versions(applier, prefix)):
        return _in_this_store(applier, prefix)
    if len(ids) != 1:
        raise KeeperError("memory_ambiguous" if ids else "memory_unknown", id=prefix)
    if len(prefix) < SHORT_ID:
        raise UsageError("erase_id_short", length=SHORT_ID)
    return _in_this_store(applier, ids.pop())


def _in_this_store(applier: Applier, key: str) -> str:
    """Erasing our records of another store's entry would leave the entry itself."""
    ledger, known = applier.run.ledger, applier.pairing.known
    if not erasing.ids_beginning(applier.store, key):
        for record in ledger.decisions.search(memory=key, limit=1):
            if (run := ledger.runs.get(record.run)) and (known is None or run.store != known.id):
                raise KeeperError("erase_other_store", id=key, path=applier.run.keeper.settings.memory_dir)
    return key


def all_versions(applier: Applier, key: str) -> list[Version]:
    """The present one first."""
    edited = applier.waiting_edits.get(key)
    versions = [Version(edited.title, edited.content)] if edited else []
    records = [
        *erasing.records_of(applier.store, key),
        *_from_snapshots(applier, lambda copy: erasing.records_of(copy, key)),
        *Erasing(applier.run.ledger.db).records_of(key),
    ]
    for record, owner in records:
        versions += versions_in(record, key, owner)
    if pending := unfinished.load_all(applier.run.keeper).get(key):
        versions += pending.versions or ()
    return [version for version in dict.fromkeys(versions) if not version.is_erased]


def survey(applier: Applier, key: str, versions: list[Version]) -> tuple[Redaction, list[Holder]]:
    traces = Traces(versions)
    held: dict[str, set[str]] = {}
    holders: dict[str, Holder] = {}
    for other in _others(applier):
        if other.id == key:
            continue
        if edited := applier.waiting_edits.get(other.id):
            other = other._replace(title=edited.title, text=edited.content)
        shared = traces.found_in(other.title) | traces.found_in(other.text, other.title)
        if lines := shared | traces.lines_in(other.text):
            held[other.id] = held.get(other.id, set()) | lines
        same_body = any(version.content.strip() == other.text.strip() != "" for version in versions)
        if shared or same_body or other.source == COPY_SOURCE_PREFIX + key:
            shares: Shared = (
                "secret" if shared & traces.secrets else "text" if shared or same_body else "copy"
            )
            holders.setdefault(
                other.id, Holder(other.id, masked_entry(other.title, other.text)[0], other.state, shares)
            )
    return Redaction(key, traces, held), sorted(
        holders.values(), key=lambda holder: holder.shares != "secret"
    )


def _others(applier: Applier) -> Iterator[erasing.LiveText]:
    """The store's entries, and the purged ones that an undo could bring back from a snapshot."""
    yield from erasing.live_texts(applier.store)
    present = applier.store.ids()
    for other in _from_snapshots(applier, erasing.live_texts):
        if other.state != "setting" and other.id not in present:
            yield other._replace(state="purged")


def _from_snapshots(applier: Applier, read: Callable[[Store], Iterable[T]]) -> Iterator[T]:
    for path in snapshots(applier.run.keeper.volume):
        # A damaged one is dealt with by its bytes.
        with suppress(KeeperError), open_database(path, "ro") as copy:
            yield from read(copy)
