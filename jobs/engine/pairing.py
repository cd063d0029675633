"""Tying the ledger to its store, so that two stores' records never mix and two ledgers notice each other."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property

from jobs.core.errors import KeeperError
from jobs.core.memory import Decision
from jobs.engine.keeper import Keeper
from jobs.ledger.database import Ledger
from jobs.ledger.records import ARCHIVING_ACTIONS
from jobs.ledger.stores import FIRST_STORE, KnownStore
from jobs.mneme import identity
from jobs.mneme.identity import Signature
from jobs.mneme.store import Store, open_database

OTHER_LEDGER = "other_ledger"


class Pairing:
    """One ledger and one open store. The methods that write need the store's lane."""

    def __init__(self, keeper: Keeper, store: Store, ledger: Ledger) -> None:
        self._keeper, self._store, self._ledger = keeper, store, ledger
        self._signatures = identity.signatures(store)
        self._signed = False
        self.known = self._recognise()

    @property
    def others(self) -> dict[str, Signature]:
        """Those of ledgers that may hold pins and undos which this one lacks: lost ones, or other volumes'."""
        ours = self.known
        return {
            name: signature
            for name, signature in self._signatures.items()
            if ours is None or name != ours.name or signature.serial > ours.serial
        }

    @cached_property
    def _known_to_others(self) -> set[str]:
        if not self.others:
            return set()
        return identity.added_by(self._store, max(other.last_row for other in self.others.values()))

    def forbids(self, unit: Sequence[Decision]) -> bool:
        """Another ledger may hold a pin or an undo for any entry that it can have known."""
        is_triage = any(d.by != "user" and d.action in ("move", *ARCHIVING_ACTIONS) for d in unit)
        return is_triage and any(decision.memory in self._known_to_others for decision in unit)

    def take_up(self) -> KnownStore:
        """Make this store the ledger's current one."""
        ledger, now = self._ledger, self._keeper.now()
        with ledger.transaction():
            key = self.known.id if self.known else ledger.stores.add(now)
            turns = key != ledger.stores.current().id
            if turns:
                ledger.turn_to(key, now)
            if (
                witnesses := identity.witnesses(self._store)
            ) and witnesses != ledger.stores.current().witnesses:
                ledger.stores.set_witnesses(witnesses)
            if key == FIRST_STORE:
                ledger.meta.set("store", None)
            self.known = ledger.stores.current()
            if self.known.name in self.others:  # a copy of this ledger has worked on since
                ledger.stores.rename()
                self.known = ledger.stores.current()
            was_alone = not ledger.meta.get(OTHER_LEDGER)
            ledger.meta.set(OTHER_LEDGER, bool(self.others) or None)
        if turns:
            self._keeper.log.emit("store.taken_up", "warning")
        if self.others and was_alone:
            self._keeper.log.emit("ledger.other_found", "warning")
        return self.known

    def sign(self, decisions: Iterable[Decision]) -> None:
        """Call it before a change. Beside another ledger, only a person's choice is worth holding that one up."""
        if not self._signed and (not self.others or any(map(_is_choice, decisions))):
            self._signed = True
            self._ledger.stores.raise_serial()
            self._write(self.others)

    def sign_for_choices(self, remarks: Sequence[Decision]) -> None:
        """A pin or a review answer changes no entry, but another ledger must not overrule it."""
        if any(map(_is_choice, remarks)):
            with suppress(KeeperError):  # the choice is recorded, and the next run signs for it
                self.sign(remarks)

    def finish(self) -> None:
        """Sign for entries that the run added, and in place of a signature that failed or was rolled back."""
        ours = self._ledger.stores.current()
        found = self._signatures.get(ours.name, Signature(0, 0))
        if found.serial < ours.serial or (self._signed and found.last_row < identity.last_row(self._store)):
            with suppress(KeeperError):  # the next run tries again
                self._write(self.others)

    def claim(self) -> None:
        """A person says that this is the ledger to go by."""
        self._ledger.stores.raise_serial()
        self._write({})
        self._ledger.meta.set(OTHER_LEDGER, None)

    def _write(self, others: dict[str, Signature]) -> None:
        self.known = self._ledger.stores.current()
        signatures = others | {self.known.name: Signature(self.known.serial, identity.last_row(self._store))}
        identity.write_signatures(self._store, signatures)
        self._signatures = signatures

    def _recognise(self) -> KnownStore | None:
        stores = self._ledger.stores.known()
        for known in stores:
            if known.name in self._signatures:
                return known
        for known in stores:
            if identity.holds_any(self._store, known.witnesses) or self._is_format_1_store(known):
                return known
        has_no_records = not stores[0].witnesses and not stores[0].serial
        return stores[0] if has_no_records else None

    def _is_format_1_store(self, known: KnownStore) -> bool:
        """Format 1 kept the inode, and may name only entries that it purged. Its snapshots hold the rest."""
        if known.id != FIRST_STORE or (inode := self._ledger.meta.get("store")) is None:
            return False
        for path in self._keeper.volume.snapshots.glob("*.db"):
            with suppress(KeeperError), open_database(path, "ro") as snapshot:
                if identity.holds_any(self._store, identity.witnesses(snapshot)):
                    return True
        return inode == self._store.identity and not identity.last_row(self._store)


def _is_choice(decision: Decision) -> bool:
    return decision.by == "user" and decision.reason != "hand_edit"


def is_current_store(keeper: Keeper, store: Store, ledger: Ledger) -> bool:
    known = Pairing(keeper, store, ledger).known
    return known is not None and known.id == ledger.stores.current().id


def attend(keeper: Keeper, store: Store, ledger: Ledger) -> None:
    """For a reader outside the store's lane: if the ledger has left this store for another, turn back to it."""
    if len(stores := ledger.stores.known()) == 1:
        return
    pairing = Pairing(keeper, store, ledger)
    if pairing.known and pairing.known.id != stores[0].id:
        with keeper.volume.locked("store"):
            pairing.take_up()
