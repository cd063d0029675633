"""The purge job: gathering the facts, keeping each row in the volume, and only then deleting it from the store."""

from dataclasses import replace
from datetime import datetime

from jobs.core.errors import KeeperError
from jobs.core.memory import Decision
from jobs.engine.apply import Applier, writing
from jobs.engine.clock_guard import read_clock
from jobs.engine.holds import purge_hold
from jobs.engine.keeper import Keeper
from jobs.engine.pairing import Pairing
from jobs.engine.removed import keep_before_purge, read_old_purges
from jobs.engine.run import Run, Trigger, start_run
from jobs.engine.vanishing import follow_store
from jobs.ledger.database import Ledger
from jobs.ledger.kept_rows import open_removed
from jobs.mneme import ties
from jobs.mneme.snapshot import take_snapshot
from jobs.mneme.store import Store
from jobs.purge.plan import PurgePlan, find_due, plan_from
from jobs.purge.risks import Facts

_MAX_TIMES_THE_STORE = 3
_NEGLIGIBLE_BYTES = 2_000_000


def plan_purge(keeper: Keeper, store: Store, ledger: Ledger, at: datetime) -> PurgePlan:
    """Read the facts, and plan the purge that would run at the time `at`."""
    reading = store.archived()
    protected = ledger.choices.of("pinned", "restored", "unpurged") | ties.pinned(store)
    protected |= store.cited_as_evidence()
    protected |= {
        key for key, was in ledger.seen.owners().items() if was.hidden
    }  # should its marker be wiped
    facts = Facts(
        archived=reading.memories,
        protected=protected,
        in_conflict=ties.in_conflict(store),
        archived_by_us=ledger.decisions.effects("archived"),
        archivings=ledger.archivings.by_id(),
        timeline=read_clock(keeper, ledger),
    )
    if find_due(facts, keeper.settings, at)[0]:  # only then is it worth reading the whole store
        hidden = [memory for memory in reading.memories if memory.hidden]
        facts = replace(facts, living=store.visible().memories + hidden)
    plan = plan_from(facts, keeper.settings, at)
    plan.skipped |= reading.malformed
    plan.hold = purge_hold(keeper, store, ledger)
    return plan


def purge(
    keeper: Keeper, trigger: Trigger = "manual", dry_run: bool = False, previewed: str | None = None
) -> Run:
    """With `previewed`, a plan's fingerprint, it deletes exactly what was shown, or nothing."""
    return purge_with_plan(keeper, trigger, dry_run, previewed)[0]


def purge_with_plan(
    keeper: Keeper, trigger: Trigger = "manual", dry_run: bool = False, previewed: str | None = None
) -> tuple[Run, PurgePlan]:
    with start_run(keeper, "purge", trigger, dry_run) as run:
        run.ledger.verify()
        with writing(run) as applier:
            plan = plan_purge(keeper, applier.store, run.ledger, keeper.clock())
            if plan.hold and _stops(run, plan.hold):
                return run, plan
            if previewed not in (None, plan.fingerprint):
                raise KeeperError("purge_plan_changed")
            for memory, reason in plan.skipped.items():
                run.skip(memory, reason)
            done = _apply(applier, plan.decisions)
        _report(run, plan, done)
    return run, plan


def confirm_ledger_loss(keeper: Keeper) -> None:
    """A person accepts that the pins in a lost ledger, or in another volume's, no longer protect anything."""
    with keeper.volume.locked("store"), keeper.store() as store, keeper.ledger() as ledger:
        pairing = Pairing(keeper, store, ledger)
        pairing.take_up()
        pairing.claim()
        keeper.volume.ledger_lost.unlink(missing_ok=True)
    keeper.log.emit("ledger.loss_confirmed")


def _stops(run: Run, hold: KeeperError) -> bool:
    # A clock may come right by itself, so that hold is no failure to retry.
    if not run.dry_run and hold.code != "clock_jumped":
        raise hold
    run.note(hold.code, **hold.values)
    if not run.dry_run:
        run.result = "held"
        run.emit("purge.held", "error", reason=hold.code, message=str(hold))
    return not run.dry_run


def _take_snapshot(run: Run, store: Store) -> None:
    """Only the latest purge keeps one, apart from a store's first."""
    volume, ledger = run.keeper.volume, run.ledger
    read_old_purges(run.keeper, ledger)
    path = volume.purge_snapshot(run.id)
    earlier = list(volume.snapshots.glob("purge-*.db"))
    with open_removed(volume, creating=True) as removed:
        removed.note_snapshot(path.name)
    take_snapshot(store, path)
    with ledger.transaction():
        is_first = not ledger.stores.current().saved
        ledger.runs.note(run.id, snapshot=path.name, first_snapshot=is_first or None)
        ledger.stores.note_snapshot()
    run.emit("snapshot.taken", file=path.name)
    for old in earlier:
        record = ledger.runs.get(old.stem.partition("-")[2])
        if record and record.store == ledger.stores.current().id and not record.detail.get("first_snapshot"):
            old.unlink()
    allowed_bytes = max(_NEGLIGIBLE_BYTES, _MAX_TIMES_THE_STORE * path.stat().st_size)
    if sum(file.stat().st_size for file in volume.snapshots.glob("*.db")) >= allowed_bytes:
        path.unlink()


def _apply(applier: Applier, decisions: list[Decision]) -> list[Decision]:
    run, store = applier.run, applier.store
    if run.dry_run or not decisions:
        return applier.apply(decisions)
    ids = [decision.memory for decision in decisions]
    _take_snapshot(run, store)
    # The applier deletes a row only while it is as planned, and so as it is kept here.
    keep_before_purge(run.keeper, store, run.ledger, run.id, ids)
    try:
        done = applier.apply(decisions)
    finally:
        follow_store(run.keeper, store, run.ledger, ids)  # for those that stayed after all
    run.note("purged_kept")
    return done


def _report(run: Run, plan: PurgePlan, done: list[Decision]) -> None:
    if important := sum(decision.reason == "expired_important" for decision in done):
        run.note("important_archived", count=important)
    if staying := plan.archived - len(done):
        run.note("archived_staying", count=staying, days=run.keeper.settings.purge_days)
    if plan.spared:
        run.note("spared", count=len(plan.spared))
    if run.dry_run:  # or every night would log them all again
        lines = (
            {"job": run.job, "run": run.id, "memory": s.memory.id, "reason": s.reason} for s in plan.spared
        )
        run.keeper.log.emit_all("purge.spared", "info", lines)
