"""The undo and restore jobs."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from jobs.core.errors import KeeperError
from jobs.core.memory import Decision, Memory, change
from jobs.engine.apply import Applier, writing
from jobs.engine.keeper import Keeper
from jobs.engine.run import Run, start_run
from jobs.ledger.choices import Kind
from jobs.ledger.records import ARCHIVING_ACTIONS, DecisionRecord
from jobs.ledger.runs import NOT_UNDONE, RunRecord
from jobs.mneme.snapshot import revivals, texts_in
from jobs.persona.switch import switch_back, sync_visibility
from jobs.review.settling import take_back
from jobs.undo.reversals import plan_reversals, time_before

_CHOICE_BY_REASON: dict[str, Kind] = {
    "undone": "restored",
    "restored": "restored",
    "unpurged": "unpurged",
    "tag_undone": "shared",
}
_HISTORY_SEARCHED = 1000


def undo(keeper: Keeper, run_id: str, dry_run: bool = False) -> Run:
    with start_run(keeper, "undo", dry_run=dry_run) as run, writing(run) as applier:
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
            if done := _revive(applier, run_id, purged):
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
    """Make one entry visible again, from its snapshot if need be, or give it its old type back."""
    with start_run(keeper, "restore", dry_run=dry_run) as run, writing(run) as applier:
        history = run.ledger.decisions.search(memory=memory_id, limit=_HISTORY_SEARCHED) if memory_id else []
        is_purged = len({record.memory for record in history}) == 1 and history[0].action == "purge"
        key = history[0].memory if is_purged else applier.store.find(memory_id).id
        _restore(applier, [key])
        reason = run.skipped.get(key)
        if reason in ("memory_hidden", "nothing_to_restore"):
            raise KeeperError(reason, id=key)
        if reason:
            raise KeeperError("not_applied", id=key, reason=reason)
    return run


def restore_all(keeper: Keeper, ids: Sequence[str], dry_run: bool = False) -> Run:
    """As `restore`, for several whole ids in one run. An entry that cannot be restored is skipped."""
    with start_run(keeper, "restore", dry_run=dry_run) as run, writing(run) as applier:
        _restore(applier, list(dict.fromkeys(ids)))
    return run


def _restore(applier: Applier, ids: list[str]) -> None:
    run = applier.run
    records = run.ledger.decisions.writes_on(ids)
    present = applier.store.images(ids)
    purges: dict[str, list[DecisionRecord]] = defaultdict(list)
    for record in {r.memory: r for r in records if r.action == "purge" and r.memory not in present}.values():
        purges[record.run].append(record)
    revived = {d.memory: d.after for key, purged in purges.items() for d in _revive(applier, key, purged)}
    history = defaultdict(list)
    for record in run.ledger.decisions.writes_on(ids) if revived else records:
        history[record.memory].append(record)
    memories = applier.store.by_id(ids)
    saved = run.ledger.decisions.times_found("archived")
    decisions = []
    for key in ids:
        if key in run.skipped or (run.dry_run and key in revived):
            continue
        if (memory := memories.get(key)) is None:
            run.skip(key, "purged_since")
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


def _revive(applier: Applier, purge_id: str, records: list[DecisionRecord]) -> list[Decision]:
    run, purge = applier.run, _run_on_this_store(applier, purge_id)
    if (source := run.keeper.volume.source_of_undo(purge.id)) is None:
        raise KeeperError("snapshot_gone", name=purge.detail.get("snapshot", ""))
    ids = [record.memory for record in records]
    present, saved = applier.store.images(ids), revivals(source, ids)
    decisions = []
    for record in records:
        if record.state == "undone" or record.memory in present:
            run.skip(record.memory, "already_undone", record.title)
        elif record.memory in saved:
            decisions.append(replace(saved[record.memory], undoes=record.id))
        else:
            run.skip(record.memory, "purged_since")
    done = _bring_back(applier, decisions)
    if not run.dry_run:  # with these, the decisions from before the purge can be undone again
        titles = [(d.undoes, d.memory, d.title, None, None) for d in done if d.undoes]
        run.ledger.decisions.put_texts_back([*texts_in(source, applier.store.images(ids)), *titles])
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
