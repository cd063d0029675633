"""The one applier: it carries decisions out for triage, purge, personas and undo alike.

The order is what keeps a crash harmless: intent into the ledger, then the store, then the mirror.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import groupby

from jobs.clock import MILLISECOND, to_iso
from jobs.ledger.decisions import DecisionRecord
from jobs.mneme.mirror import Mirror
from jobs.mneme.rows import Change, MalformedRow, Row, to_change, to_memory
from jobs.mneme.snapshot import take_snapshot
from jobs.mneme.store import Store
from jobs.mneme.writes import write_persona, write_units
from jobs.model import Decision, Memory
from jobs.run import Run

UNITS_PER_INTENT = 400
NOTES_PER_WRITE = 5000
MIRROR_TRIES = 4

Unit = list[Decision]


@contextmanager
def writing(run: Run) -> Iterator["Applier"]:
    """Hold the store's lane. Never call a model in here."""
    if run.dry_run:
        with run.keeper.store() as store:
            applier = Applier(run, store)
            applier.fold_hand_edits()
            yield applier
        return
    with run.keeper.volume.turn("store"), run.keeper.store() as store:
        applier = Applier(run, store)
        applier.recover()
        try:
            yield applier
        except Exception:
            with suppress(Exception):  # or else the next run does it
                applier.recover()
            raise
        applier.refresh_mirror()


class Applier:
    def __init__(self, run: Run, store: Store) -> None:
        self.run = run
        self.store = store
        self._ledger = run.ledger
        self._last_stamp = run.keeper.clock()
        self._mirror = self._read_mirror()

    @property
    def waiting_edits(self) -> dict[str, Memory]:
        return {edit.memory: edit.after for edit in self._mirror.hand_edits if edit.after}

    def as_edited(self, memories: list[Memory]) -> list[Memory]:
        """With waiting hand edits laid over them, as a dry run must see them."""
        edited = self.waiting_edits
        return [edited.get(memory.id, memory) for memory in memories] if edited else memories

    def apply(self, decisions: Sequence[Decision]) -> list[Decision]:
        """Carry decisions out in order, and return those that took effect."""
        done: list[Decision] = []
        units = [unit for unit in _units([d for d in decisions if d.writes]) if self._is_clear(unit)]
        for start in range(0, len(units), UNITS_PER_INTENT):
            self.run.keeper.stop_if_asked()
            done += self._write(units[start : start + UNITS_PER_INTENT])
            self.run.keeper.progress("apply", min(start + UNITS_PER_INTENT, len(units)), len(units))
            # With no digests, a running mneme would take a stale entry for a hand edit.
            if (dialect := self._mirror.dialect) and not dialect.digests:
                self.refresh_mirror()
        remarks = [decision for decision in decisions if not decision.writes]
        for start in range(0, len(remarks), NOTES_PER_WRITE):
            batch = remarks[start : start + NOTES_PER_WRITE]
            if not self.run.dry_run:
                self._ledger.decisions.note(self.run.id, self.run.keeper.now(), batch)
            self.run.report(batch)
        return done + remarks

    def set_persona(self, name: str | None) -> None:
        if not self.run.dry_run:
            self._snapshot_once()
            write_persona(self.store, name)

    def recover(self) -> None:
        """Make ledger, store and mirror agree, whatever an earlier run left, and fold hand edits in."""
        if pending := self._ledger.decisions.pending():
            rows = self.store.images({record.memory for record in pending})
            applied = _units_applied(pending, rows)
            self._ledger.decisions.settle(applied)
            self.run.emit(
                "ledger.reconciled", "warning", pending=len({r.unit for r in pending}), applied=len(applied)
            )
        self._erase_purged_text()
        self.fold_hand_edits()
        self.refresh_mirror()

    def refresh_mirror(self) -> None:
        if self.run.dry_run or not self._ledger.meta.get("mirror_stale"):
            return
        for _ in range(MIRROR_TRIES):
            self._mirror = self._read_mirror()
            self.fold_hand_edits()
            if self._mirror.refresh(self.run.keeper.now()):
                self._ledger.meta.set("mirror_stale", None)
                break
        if files := self._mirror.left_to_mneme:
            self.run.emit("mirror.left", "warning", files=files)
        self._mirror = self._read_mirror()

    def _read_mirror(self) -> Mirror:
        return Mirror(self.store, self._ledger.decisions.past_text)

    def fold_hand_edits(self) -> None:
        if self._mirror.hand_edits:
            self._write([[edit] for edit in self._mirror.hand_edits])
            self._mirror = self._mirror if self.run.dry_run else self._read_mirror()

    def _is_clear(self, unit: Unit) -> bool:
        obstacle = next(filter(None, map(self._mirror.obstacle, unit)), None)
        for decision in unit if obstacle else ():
            self.run.skip(decision.memory, str(obstacle))
        return obstacle is None

    def _write(self, units: list[Unit]) -> list[Decision]:
        if self.run.dry_run:
            done = [decision for unit in units for decision in unit]
            self.run.report(done)
            return done
        planned = self._changes(units)
        if not planned:
            return []
        self._snapshot_once()
        with self._ledger.transaction():
            self._ledger.meta.set("mirror_stale", True)
            intents = ([(d, c.before, c.values) for d, c in zip(*pair, strict=True)] for pair in planned)
            numbers = self._ledger.decisions.intend(self.run.id, self.run.keeper.now(), intents)
            if purged := [c.id for _, changes in planned for c in changes if c.values is None]:
                self._ledger.meta.set("purging", purged)
        applied = write_units(self.store, [changes for _, changes in planned])
        self._ledger.decisions.settle([number for number, ok in zip(numbers, applied, strict=True) if ok])
        self._erase_purged_text()
        done = []
        for (unit, _), ok in zip(planned, applied, strict=True):
            if ok:
                done += unit
            else:
                self._skip_changed(unit)
        self.run.report(done)
        return done

    def _changes(self, units: list[Unit]) -> list[tuple[Unit, list[Change]]]:
        rows = self.store.images({decision.memory for unit in units for decision in unit})
        planned = []
        for unit in units:
            if not all(_is_as_planned(decision, rows.get(decision.memory)) for decision in unit):
                self._skip_changed(unit)
                continue
            changes = [to_change(d, rows.get(d.memory), self._stamp(), self.store.columns) for d in unit]
            planned.append((unit, changes))
            # A later unit may build on this one. If this one fails, that one's guard fails too.
            rows |= {c.id: c.before | c.values for c in changes if c.before and c.values}
        return planned

    def _skip_changed(self, unit: Unit) -> None:
        for decision in unit:
            self.run.skip(decision.memory, "changed_since")

    def _stamp(self) -> str:
        """A new `updated_at`, distinct from the last: mneme orders rows by it."""
        self._last_stamp = max(self.run.keeper.clock(), self._last_stamp + MILLISECOND)
        return to_iso(self._last_stamp)

    def _snapshot_once(self) -> None:
        if self._ledger.meta.get("store") != self.store.identity:
            path = self.run.keeper.volume.snapshots / f"first-{self.run.id}.db"
            take_snapshot(self.store, path)
            self._ledger.meta.set("store", self.store.identity)
            self.run.emit("snapshot.taken", file=path.name)

    def _erase_purged_text(self) -> None:
        if ids := self._ledger.meta.get("purging"):
            gone = sorted(set(ids) - self.store.images(ids).keys())
            with self._ledger.transaction():
                self._ledger.erase(gone)
                self._ledger.meta.set("purging", None)


def _units(decisions: list[Decision]) -> list[Unit]:
    return [list(unit) for _, unit in groupby(decisions, key=lambda decision: decision.unit or id(decision))]


def _is_as_planned(decision: Decision, row: Row | None) -> bool:
    if decision.before is None or row is None:
        return decision.before is None and row is None
    try:
        found = to_memory(row)
    except MalformedRow:
        return False
    planned = decision.before
    # Age is what condemns a row, so a purge also minds the time.
    same_time = decision.after is not None or found.updated_at == planned.updated_at
    same_place = all(getattr(found, name) == getattr(planned, name) for name in _PLACE)
    return found.state == planned.state and same_time and same_place


_PLACE = ("agent_scope", "workspace_scope", "sensitivity", "stub", "disposed")


def _units_applied(pending: list[DecisionRecord], rows: dict[str, Row]) -> set[int]:
    """Which pending units reached the store before a crash."""
    applied: set[int] = set()
    built_on: set[tuple[str, str]] = set()  # versions of rows that an applied unit started from
    for number, records in groupby(reversed(pending), key=lambda record: record.unit or 0):
        unit = list(records)
        signs = [_was_applied(record, rows.get(record.memory), built_on) for record in unit]
        if max(signs, key=abs) > 0:
            applied.add(number)
            built_on |= {(record.memory, record.before["updated_at"]) for record in unit if record.before}
    return applied


def _was_applied(record: DecisionRecord, row: Row | None, built_on: set[tuple[str, str]]) -> int:
    """Positive for yes and negative for no; 2 is proof, and 1 is what the values suggest."""
    if record.written is None:
        return 2 if row is None else -2
    if record.before is None:
        return -2 if row is None else 2
    if not record.written or row is None:
        return 0
    stamp = record.written["updated_at"]
    if row["updated_at"] == stamp or (record.memory, stamp) in built_on:
        return 2
    if row["updated_at"] == record.before["updated_at"]:
        return -2
    # mneme has written the row since.
    changed = [
        name for name in ("type", "archived", "forgotten", "tags", "content") if name in record.written
    ]
    return 1 if changed and row[changed[0]] == record.written[changed[0]] else -1
