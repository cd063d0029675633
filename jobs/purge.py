"""Deleting entries that have been archived for long enough. Nothing else ever deletes."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

from jobs.apply import writing
from jobs.clock import from_iso
from jobs.errors import KeeperError
from jobs.keeper import Keeper
from jobs.ledger import Ledger
from jobs.mneme.snapshot import memories_in, take_snapshot
from jobs.mneme.store import Store
from jobs.model import IMPORTANT, Decision, Memory, digest
from jobs.run import Run, Trigger, start_run


@dataclass
class PurgePlan:
    decisions: list[Decision] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    archived: int = 0

    @property
    def fingerprint(self) -> str:
        return digest(*sorted(decision.memory for decision in self.decisions))


def archived_since(memory: Memory, archived_by_us: str | None) -> datetime | None:
    """The latest of the times that we know, or None if any of them is unreadable."""
    times = [
        from_iso(text) for text in (memory.updated_at, memory.archived_at, archived_by_us) if text is not None
    ]
    return max(filter(None, times)) if all(times) else None


def plan_purge(keeper: Keeper, store: Store, ledger: Ledger, at: datetime) -> PurgePlan:
    settings = keeper.settings
    cutoff = at - timedelta(days=settings.purge_days)
    ours = ledger.decisions.effects("archived")
    spared = ledger.choices.of("pinned", "restored", "unpurged") | store.cited_as_evidence()
    spared |= {key for key, was in ledger.seen.owners().items() if was.hidden}  # should its marker be wiped
    reading = store.archived()
    plan = PurgePlan(skipped=reading.malformed, archived=sum(not m.hidden for m in reading.memories))
    for memory in reading.memories:
        if memory.hidden or memory.id in spared or memory.importance > settings.purge_max_importance:
            continue
        if (since := archived_since(memory, ours.get(memory.id))) is None:
            plan.skipped[memory.id] = "bad_time"
        elif since < cutoff:
            # mneme archives by itself too, and its archive may be the only copy of something that matters.
            reason = (
                "expired_important" if memory.importance >= IMPORTANT and memory.id not in ours else "expired"
            )
            plan.decisions.append(Decision(memory.id, "purge", "rule", reason, memory.title, before=memory))
    return plan


def purge(
    keeper: Keeper, trigger: Trigger = "manual", dry_run: bool = False, previewed: str | None = None
) -> Run:
    """With `previewed`, a plan's fingerprint, it deletes exactly what was shown, or nothing."""
    with start_run(keeper, "purge", trigger, dry_run) as run:
        run.ledger.verify()
        if keeper.volume.ledger_lost.exists():
            if not dry_run:
                raise KeeperError("ledger_lost")
            run.note("ledger_lost")
        with writing(run) as applier:
            plan = plan_purge(keeper, applier.store, run.ledger, keeper.clock())
            if previewed not in (None, plan.fingerprint):
                raise KeeperError("purge_plan_changed")
            for memory, reason in plan.skipped.items():
                run.skip(memory, reason)
            decisions = plan.decisions
            if decisions and not dry_run:
                decisions = _with_snapshot(run, applier.store, decisions)
            done = applier.apply(decisions)
        if important := sum(decision.reason == "expired_important" for decision in done):
            run.note("important_archived", count=important)
        if staying := plan.archived - len(done):
            run.note("archived_staying", count=staying, days=keeper.settings.purge_days)
    return run


def confirm_ledger_loss(keeper: Keeper) -> None:
    """A person accepts that the pins in a lost ledger no longer protect anything."""
    with keeper.ledger():
        keeper.volume.ledger_lost.unlink(missing_ok=True)
    keeper.log.emit("ledger.loss_confirmed")


def _with_snapshot(run: Run, store: Store, decisions: list[Decision]) -> list[Decision]:
    """Take the snapshot, and keep only the decisions whose row it is seen to hold."""
    path = run.keeper.volume.snapshots / f"purge-{run.id}.db"
    take_snapshot(store, path)
    saved = memories_in(path, [decision.memory for decision in decisions])
    with run.ledger.transaction():
        run.ledger.runs.note(run.id, snapshot=path.name)
        run.ledger.meta.set("store", store.identity)  # it serves as the first snapshot too
    run.emit("snapshot.taken", file=path.name)
    run.note("snapshot", days=run.keeper.settings.snapshot_days)
    for decision in decisions:
        if saved.get(decision.memory) != decision.before:
            run.skip(decision.memory, "changed_since")
    return [decision for decision in decisions if decision.memory not in run.skipped]
