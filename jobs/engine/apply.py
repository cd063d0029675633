"""The one applier: it carries decisions out for triage, purge, personas and undo alike.

The order is what keeps a crash harmless: intent into the ledger, then the store, then the mirror.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import groupby

from jobs.confidential.entries import masked_title
from jobs.core.memory import Decision, Memory
from jobs.engine.pairing import Pairing, attend
from jobs.engine.reconcile import units_applied
from jobs.engine.run import Run
from jobs.engine.successors import Successors
from jobs.engine.vanishing import follow_store
from jobs.ledger.stores import FIRST_STORE
from jobs.mneme.mirror.folder import Mirror
from jobs.mneme.rows import Change, Row
from jobs.mneme.snapshot import take_snapshot
from jobs.mneme.store import Store
from jobs.mneme.writing.changes import changes_for, is_as_planned
from jobs.mneme.writing.writes import write_changes, write_persona

UNITS_PER_INTENT = 400
NOTES_PER_WRITE = 5000
MIRROR_TRIES = 4

Unit = list[Decision]


@contextmanager
def writing(run: Run) -> Iterator["Applier"]:
    """Hold the store's lane. Never call a model in here."""
    if run.dry_run:
        with run.keeper.store() as store:
            attend(run.keeper, store, run.ledger)
            applier = Applier(run, store)
            applier.fold_hand_edits()
            applier.note_unread_edits()
            yield applier
        return
    with run.keeper.volume.locked("store"), run.keeper.store() as store:
        applier = Applier(run, store)
        if (taken_up := applier.pairing.take_up()).id != FIRST_STORE:
            run.ledger.runs.note(run.id, store=taken_up.id)
        applier.recover()
        applier.note_unread_edits()
        follow_store(run.keeper, store, run.ledger)
        try:
            yield applier
        except Exception:
            with suppress(Exception):  # or else the next run does it
                applier.recover()
            raise
        applier.pairing.finish()
        applier.refresh_mirror()
        if written := {decision.memory for decision in run.decisions if decision.writes}:
            follow_store(run.keeper, store, run.ledger, written)


class Applier:
    def __init__(self, run: Run, store: Store) -> None:
        self.run = run
        self.store = store
        self._ledger = run.ledger
        self.pairing = Pairing(run.keeper, store, run.ledger)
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
        successors = Successors(self.store)
        units = [unit for unit in _units([d for d in decisions if d.writes]) if self._is_clear(unit)]
        waiting = [unit for unit in units if successors.are_removed_by(unit)]
        done = self._write_all([unit for unit in units if not successors.are_removed_by(unit)])
        successors.note(done)
        # A successor goes only once its predecessors are seen to have gone.
        while free := [unit for unit in waiting if not successors.are_needed_despite(unit)]:
            waiting = [unit for unit in waiting if successors.are_needed_despite(unit)]
            written = self._write_all(free)
            successors.note(written)
            done += written
        for unit in waiting:
            self._skip(unit, "successor_needed")
        remarks = [decision for decision in decisions if not decision.writes]
        for start in range(0, len(remarks), NOTES_PER_WRITE):
            batch = remarks[start : start + NOTES_PER_WRITE]
            if not self.run.dry_run:
                self._ledger.decisions.note(self.run.id, self.run.keeper.now(), batch)
            self.run.report(batch)
        if not self.run.dry_run and self.run.job != "triage":  # triage only repeats earlier choices
            self.pairing.sign_for_choices(remarks)
        return done + remarks

    def set_persona(self, name: str | None) -> None:
        if not self.run.dry_run:
            self._snapshot_once()
            self.pairing.sign([])
            write_persona(self.store, name)

    def recover(self) -> None:
        """Make ledger, store and mirror agree, whatever an earlier run left, and fold hand edits in."""
        if pending := self._ledger.decisions.pending():
            rows = self.store.images({record.memory for record in pending})
            applied = units_applied(pending, rows)
            self._ledger.decisions.settle(applied)
            self.run.emit(
                "ledger.reconciled", "warning", pending=len({r.unit for r in pending}), applied=len(applied)
            )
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

    def note_unread_edits(self) -> None:
        files = ", ".join(self._mirror.unread)
        if files and not any(key == "note.mirror_unread" for key, _ in self.run.notes):
            self.run.note("mirror_unread", files=files)

    def _is_clear(self, unit: Unit) -> bool:
        if self.pairing.forbids(unit):
            self._skip(unit, "other_ledger")
            return False
        obstacles = {d.memory: obstacle for d in unit if (obstacle := self._mirror.obstacle(d))}
        if obstacles:
            self._skip(unit, "partner_skipped", obstacles)
        return not obstacles

    def _write_all(self, units: list[Unit]) -> list[Decision]:
        done: list[Decision] = []
        for start in range(0, len(units), UNITS_PER_INTENT):
            self.run.keeper.stop_if_asked()
            done += self._write(units[start : start + UNITS_PER_INTENT])
            self.run.keeper.progress("apply", min(start + UNITS_PER_INTENT, len(units)), len(units))
            # With no digests, a running mneme would take a stale entry for a hand edit.
            if (dialect := self._mirror.dialect) and not dialect.digests:
                self.refresh_mirror()
        return done

    def _write(self, units: list[Unit]) -> list[Decision]:
        if self.run.dry_run:
            done = [decision for unit in units for decision in unit]
            self.run.report(done)
            return done
        planned = self._changes(units)
        if not planned:
            return []
        self._snapshot_once()
        self.pairing.sign(decision for unit, _ in planned for decision in unit)
        with self._ledger.transaction():
            self._ledger.meta.set("mirror_stale", True)
            intents = ([(d, c.before, c.values) for d, c in zip(*pair, strict=True)] for pair in planned)
            numbers = self._ledger.decisions.intend(self.run.id, self.run.keeper.now(), intents)
        refusals = write_changes(self.store, [changes for _, changes in planned])
        self._ledger.decisions.settle(
            [n for n, refusal in zip(numbers, refusals, strict=True) if not refusal]
        )
        done = []
        for (unit, _), refusal in zip(planned, refusals, strict=True):
            if refusal == "changed_since":
                self._skip_changed(unit, self.store.images([decision.memory for decision in unit]))
            elif refusal:
                self._skip(unit, refusal)
            else:
                done += unit
        self.run.report(done)
        return done

    def _changes(self, units: list[Unit]) -> list[tuple[Unit, list[Change]]]:
        rows = self.store.images({decision.memory for unit in units for decision in unit})
        planned, now = [], self.run.keeper.now()
        for unit in units:
            if (changes := changes_for(unit, rows, now, self.store.columns)) is None:
                self._skip_changed(unit, rows)
                continue
            planned.append((unit, changes))
            # A later unit may build on this one. If this one fails, that one's guard fails too.
            rows |= {c.id: c.before | c.values for c in changes if c.before and c.values}
        return planned

    def _skip(self, unit: Unit, reason: str, own_reasons: Mapping[str, str] | None = None) -> None:
        for decision in unit:
            self.run.skip(
                decision.memory, (own_reasons or {}).get(decision.memory, reason), masked_title(decision)
            )

    def _skip_changed(self, unit: Unit, rows: Mapping[str, Row]) -> None:
        changed = {
            d.memory: "changed_since" if d.memory in rows else "purged_since"
            for d in unit
            if not is_as_planned(d, rows.get(d.memory))
        }
        # With none found, only a row's time has moved.
        self._skip(unit, "partner_skipped" if changed else "changed_since", changed)

    def _snapshot_once(self) -> None:
        if not self._ledger.stores.current().saved:
            path = self.run.keeper.volume.snapshots / f"first-{self.run.id}.db"
            take_snapshot(self.store, path)
            self._ledger.stores.note_snapshot()
            self.run.emit("snapshot.taken", file=path.name)


def _units(decisions: list[Decision]) -> list[Unit]:
    return [list(unit) for _, unit in groupby(decisions, key=lambda decision: decision.unit or id(decision))]
