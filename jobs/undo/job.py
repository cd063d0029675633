"""The undo and restore jobs."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from jobs.core.errors import KeeperError
from jobs.core.memory import Decision, Memory, change
from jobs.engine.apply import Applier, writing
from jobs.engine.keeper import Keeper
from jobs.engine.removed import removed_entries
from jobs.engine.run import Run, start_run
from jobs.engine.vanishing import notice_vanished
from jobs.ledger.choices import Kind
from jobs.ledger.kept_rows import RemovedEntry, open_removed
from jobs.ledger.records import ARCHIVING_ACTIONS, DecisionRecord
from jobs.ledger.runs import NOT_UNDONE, RunRecord
from jobs.mneme.erasing import ids_beginning
from jobs.mneme.rows import Row
from jobs.mneme.snapshot import vectors_of
from jobs.mneme.store import open_database
from jobs.persona.switch import switch_back, sync_visibility
from jobs.review.settling import take_back
from jobs.undo.reversals import plan_reversals, time_before

_CHOICE_BY_REASON: dict[str, Kind] = {
    "undone": "restored",
    "restored": "restored",
    "unpurged": "unpurged",
    "tag_undone": "shared",
}


def undo(keeper: Keeper, run_id: str, dry_run: bool = False) -> Run:
    with start_run(keeper, "undo", dry_run=dry_run) as run, writing(run) as applier:
        if run.ledger.runs.get(run_id) is None and _undo_unrecorded_purge(applier, run_id):
            return run
        target = _run_on_this_store(applier, run_id)
        if not dry_run:
            run.ledger.runs.note(run.id, undoes=run_id)
        switched = "persona" in target.detail and switch_back(applier, target)
        written = [
            record
            for key in (run_id, *reversed(run.ledger.runs.children(run_id)))
            for record in run.ledger.decisions.writes_of(key)
        ]
        records = [record for record in written if record.reason not in NOT_UNDONE]
        if purged := [record for record in records if record.action == "purge"]:
            if done := _undo_purge(applier, purged):
                run.note("unpurged_archived", count=len(done))
        elif "answers" in target.detail:
            # The question is open again, so nothing is shielded from triage.
            done = applier.apply(_reversals(applier, records))
            done += take_back(applier, target, done)
            if not dry_run:
                sync_visibility(applier)
        else:
            done = _bring_back(applier, _reversals(applier, records))
        if done and set(run.skipped.values()) - {"already_undone", "already_back"}:
            run.note("partly_undone")
        if not (done or switched or run.skipped):
            run.note(
                "only_purge_deletes" if any(r.reason == "unpurged" for r in written) else "nothing_to_undo"
            )
    return run


def restore(keeper: Keeper, memory_id: str, dry_run: bool = False) -> Run:
    """Make one entry visible again, from our copy if it has left the store, or give it its old type back."""
    if dry_run:
        notice_vanished(keeper)
    with start_run(keeper, "restore", dry_run=dry_run) as run, writing(run) as applier:
        key = _whole_id(applier, memory_id)
        _restore(applier, [key])
        reason = run.skipped.get(key)
        if reason in ("memory_hidden", "nothing_to_restore", "snapshot_gone"):
            raise KeeperError(reason, id=key)
        if reason:
            raise KeeperError("not_applied", id=key, reason=reason)
    return run


def restore_all(keeper: Keeper, ids: Sequence[str], dry_run: bool = False) -> Run:
    """As `restore`, for several whole ids in one run. An entry that cannot be restored is skipped."""
    with start_run(keeper, "restore", dry_run=dry_run) as run, writing(run) as applier:
        _restore(applier, list(dict.fromkeys(ids)))
    return run


def _whole_id(applier: Applier, prefix: str) -> str:
    """Of an entry in the store, or of one that has left it."""
    run = applier.run
    with open_removed(run.keeper.volume) as removed:
        gone = set(removed.ids_beginning(prefix))
    gone.update(r.memory for r in run.ledger.decisions.search(memory=prefix, action="purge", limit=2))
    present = ids_beginning(applier.store, prefix)
    if not prefix or prefix in present or not gone - present:
        return applier.store.find(prefix).id
    if prefix not in gone and len(gone | present) > 1:
        raise KeeperError("memory_ambiguous", id=prefix)
    key = prefix if prefix in gone else gone.pop()
    for record in run.ledger.decisions.search(memory=key, action="purge", limit=1):
        _run_on_this_store(applier, record.run)
    return key


def _restore(applier: Applier, ids: list[str]) -> None:
    run = applier.run
    absent = set(ids) - applier.store.images(ids).keys()
    removed = removed_entries(run.keeper, run.ledger, absent) if absent else []
    revived = {decision.memory for decision in _revive(applier, removed)} if removed else set()
    history = defaultdict(list)
    for record in run.ledger.decisions.writes_on(ids):
        history[record.memory].append(record)
    memories = applier.store.by_id(ids)
    saved = run.ledger.decisions.times_found("archived")
    decisions = []
    for key in ids:
        memory = memories.get(key)
        if key in run.skipped or (key in revived and (memory is None or memory.visible or memory.hidden)):
            continue
        if memory is None:
            run.skip(key, "snapshot_gone")
        elif memory.hidden:
            run.skip(key, "memory_hidden", memory.title)
        elif restored := _restored(memory, history[key], saved.get(key)):
            decisions.append(change(memory, restored, "restore", "user", "restored"))
        else:
            run.skip(key, "nothing_to_restore", memory.title)
    _bring_back(applier, decisions)


def _restored(memory: Memory, history: list[DecisionRecord], saved: str | None) -> Memory | None:
    if memory.archived or memory.forgotten:
        archivings = [record for record in history if record.action in ARCHIVING_ACTIONS]
        saved = time_before(archivings[-1], memory) if archivings else saved or memory.updated_at
        return replace(memory, archived=False, forgotten=False, updated_at=saved)
    moves = [record for record in history if record.action == "move"]
    if moves and (found := moves[-1].found) and memory.type == "project":
        return replace(memory, type=found.type, updated_at=time_before(moves[-1], memory))
    return None


def _run_on_this_store(applier: Applier, run_id: str) -> RunRecord:
    if (record := applier.run.ledger.runs.get(run_id)) is None:
        raise KeeperError("run_unknown", id=run_id)
    if applier.pairing.known is None or applier.pairing.known.id != record.store:
        raise KeeperError("other_store", id=run_id, path=applier.run.keeper.settings.memory_dir)
    return record


def _reversals(applier: Applier, records: list[DecisionRecord]) -> list[Decision]:
    run = applier.run
    reading = applier.store.some({record.memory for record in records})
    reading.memories = applier.as_edited(reading.memories)
    undone = run.ledger.decisions.by_id(record.undoes for record in records if record.undoes)
    plan = plan_reversals(records, reading, undone)
    for record, reason in plan.skipped:
        run.skip(record.memory, reason, record.title)
    return plan.decisions


def _undo_purge(applier: Applier, records: list[DecisionRecord]) -> list[Decision]:
    run, ids = applier.run, [record.memory for record in records]
    present = applier.store.images(ids)
    kept = {entry.memory.id: entry for entry in removed_entries(run.keeper, run.ledger, ids)}
    waiting = [record for record in records if record.state != "undone" and record.memory not in present]
    if waiting and not kept:
        raise KeeperError("snapshot_gone")
    for record in records:
        if record.state == "undone" or record.memory in present:
            run.skip(record.memory, "already_undone", record.title)
        elif record.memory not in kept:
            run.skip(record.memory, "snapshot_gone")
    return _revive(applier, [kept[record.memory] for record in waiting if record.memory in kept])


def _undo_unrecorded_purge(applier: Applier, purge: str) -> bool:
    """Its record has expired, or went with a lost ledger. False if no removed entry names that run."""
    run = applier.run
    entries = [entry for entry in removed_entries(run.keeper, run.ledger) if entry.run == purge]
    if entries and (done := _revive(applier, entries)):
        run.note("unpurged_archived", count=len(done))
    return bool(entries)


def _revive(applier: Applier, entries: list[RemovedEntry]) -> list[Decision]:
    """Put the rows back as they were, with their vectors if the purge's snapshot still has them."""
    run, ids = applier.run, [entry.memory.id for entry in entries]
    purges = {r.memory: r.id for r in run.ledger.decisions.writes_on(ids) if r.action == "purge"}
    vectors: dict[str, Row] = {}
    for purge in {entry.run for entry in entries if entry.run}:
        with suppress(KeeperError), open_database(run.keeper.volume.purge_snapshot(purge), "ro") as snapshot:
            vectors |= vectors_of(snapshot, [entry.memory.id for entry in entries if entry.run == purge])
    decisions = [
        Decision(
            key, "restore", "user", "unpurged", entry.memory.title, after=entry.memory,
            columns=entry.row | vectors.get(key, {}), references=entry.references, undoes=purges.get(key),
        )
        for key, entry in zip(ids, entries, strict=True)
    ]  # fmt: skip
    done = _bring_back(applier, decisions)
    if not run.dry_run:  # a purge is recorded with no title
        run.ledger.decisions.put_texts_back(
            [(d.undoes, d.memory, d.title, None, None) for d in done if d.undoes]
        )
    return done


def _bring_back(applier: Applier, decisions: list[Decision]) -> list[Decision]:
    run = applier.run
    if not run.dry_run:
        # Before the write, so that no crash leaves a restored entry open to the next triage.
        for reason, kind in _CHOICE_BY_REASON.items():
            run.ledger.choices.add(
                kind, [d.memory for d in decisions if d.reason == reason], run.keeper.now()
            )
        run.ledger.seen.update_cases(run.ledger.seen.cases_of([decision.memory for decision in decisions]))
    done = applier.apply(decisions)
    if not run.dry_run:
        sync_visibility(applier)
    return done
