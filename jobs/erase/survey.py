"""Which entry is meant, all that it has ever said, and who else says the same."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import Literal, TypeVar

from jobs.confidential.finding import masked_entry
from jobs.core.errors import KeeperError, UsageError
from jobs.core.memory import COPY_SOURCE_PREFIX, Memory
from jobs.core.volume import Volume
from jobs.engine.apply import Applier
from jobs.erase import unfinished
from jobs.erase.redacting import Redaction
from jobs.erase.traces import Traces, Version, clauses_of, versions_in
from jobs.erase.volume_files import snapshots
from jobs.ledger.erasing import Erasing
from jobs.ledger.kept_rows import RemovedEntry, open_removed
from jobs.mneme import erasing
from jobs.mneme.store import Store, open_database

SHORT_ID = 8

T = TypeVar("T")
Shared = Literal["secret", "text", "copy", "merged"]


@dataclass(frozen=True)
class Holder:
    """Another entry, or mneme's settings, which `erase` leaves as they are."""

    id: str
    title: str
    state: str
    shares: Shared


@dataclass(frozen=True)
class Records:
    """Where an entry's text may be: in the running installation, or in a backup that has been unpacked."""

    store: Store | None
    ledger: Erasing
    volume: Volume
    waiting_edits: Mapping[str, Memory] = field(default_factory=dict)

    @classmethod
    def of(cls, applier: Applier) -> "Records":
        run = applier.run
        return cls(applier.store, Erasing(run.ledger.db), run.keeper.volume, applier.waiting_edits)

    def from_store(self, read: Callable[[Store], Iterable[T]]) -> Iterable[T]:
        return read(self.store) if self.store else ()

    def from_snapshots(self, read: Callable[[Store], Iterable[T]]) -> Iterator[T]:
        for path in snapshots(self.volume):
            # A damaged one is dealt with by its bytes.
            with suppress(KeeperError), open_database(path, "ro") as copy:
                yield from read(copy)

    def removed(self) -> list[RemovedEntry]:
        with open_removed(self.volume) as removed:
            return removed.entries()


def identify(applier: Applier, prefix: str) -> str:
    """The entry may be purged by now, or deleted in mneme."""
    if not prefix.strip():
        raise KeeperError("memory_unknown", id=prefix)
    records = Records.of(applier)
    ids = erasing.ids_beginning(applier.store, prefix) | records.ledger.ids_beginning(prefix)
    ids.update(records.from_snapshots(lambda copy: erasing.ids_beginning(copy, prefix)))
    with open_removed(records.volume) as removed:
        ids.update(removed.ids_beginning(prefix))
    ids.update(key for key in unfinished.load_all(applier.run.keeper) if key.startswith(prefix))
    if prefix in ids or (not ids and all_versions(records, prefix)):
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


def all_versions(records: Records, key: str, noted: Sequence[Version] = ()) -> list[Version]:
    """The present one first. `noted` are those that an interrupted erasure had found."""
    edited = records.waiting_edits.get(key)
    versions = [Version(edited.title, edited.content)] if edited else []
    with open_removed(records.volume) as removed:
        kept = list(Erasing(removed.db).records_of(key))
    for record, owner in chain(
        records.from_store(lambda store: erasing.records_of(store, key)),
        kept,
        records.from_snapshots(lambda copy: erasing.records_of(copy, key)),
        records.ledger.records_of(key),
    ):
        versions += versions_in(record, key, owner)
    versions = list(dict.fromkeys(versions))
    if records.ledger.was_ever_merged(key):
        versions += [clause for version in versions for clause in clauses_of(version)]
    return [version for version in dict.fromkeys([*versions, *noted]) if not version.is_erased]


def survey(records: Records, key: str, versions: list[Version]) -> tuple[Redaction, list[Holder]]:
    traces, survivors = Traces(versions), _survivors(records, key)
    bodies = {version.content.strip() for version in versions} - {""}
    held: dict[str, set[str]] = {}
    holders: dict[str, Holder] = {}
    for other in _others(records):
        if other.id == key:
            continue
        if edited := records.waiting_edits.get(other.id):
            other = other._replace(title=edited.title, text=edited.content)
        shared = traces.found_in(other.title) | traces.found_in(other.text, other.title)
        if lines := shared | traces.lines_in(other.text):
            held[other.id] = held.get(other.id, set()) | lines
        evidence: dict[Shared, object] = {
            "secret": shared & traces.secrets,
            "text": shared or other.text.strip() in bodies,
            "copy": other.source == COPY_SOURCE_PREFIX + key,
            "merged": other.id in survivors,
        }
        if other.id not in holders and (shares := next(filter(evidence.get, evidence), None)):
            holders[other.id] = Holder(
                other.id, masked_entry(other.title, other.text)[0], other.state, shares
            )
    return Redaction(key, traces, held), sorted(
        holders.values(), key=lambda holder: holder.shares != "secret"
    )


def _survivors(records: Records, key: str) -> set[str]:
    """The entries into which it was merged, and those into which they were. They may say it in other words."""
    found: set[str] = set()
    waiting = [key]
    for member in waiting:
        by_mneme = records.from_store(partial(erasing.merged_into, key=member))
        further = {*records.ledger.merged_into(member), *by_mneme} - found
        found |= further
        waiting += further
    return found


def _others(records: Records) -> Iterator[erasing.LiveText]:
    """The store's entries, and those that have left it and can still come back."""
    live = list(records.from_store(erasing.live_texts))
    yield from live
    present = {other.id for other in live}
    for entry in records.removed():
        if entry.is_readable and entry.memory.id not in present:
            memory = entry.memory
            text = f"{memory.content}\n{entry.row.get('_full_content') or ''}"
            yield erasing.LiveText(memory.id, entry.why, memory.title, text, memory.source or "")
    for other in records.from_snapshots(erasing.live_texts):
        if other.state != "setting" and other.id not in present:
            yield other._replace(state="purged")
