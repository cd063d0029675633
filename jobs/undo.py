"""Taking decisions back. What a person brings back is never triaged or purged away again."""

from collections.abc import Collection
from dataclasses import replace
from itertools import groupby

from jobs.apply import Applier, writing
from jobs.errors import KeeperError
from jobs.keeper import Keeper
from jobs.ledger.choices import Kind
from jobs.ledger.decisions import DecisionRecord
from jobs.ledger.runs import NOT_UNDONE, RunRecord
from jobs.mneme.rows import to_memory
from jobs.mneme.snapshot import revivals
from jobs.model import Decision, Memory, change
from jobs.persona.switch import switch_back, sync_visibility
from jobs.run import Run, start_run

_PUT_BACK_VERBATIM = ("tags", "content_history", "archived_at")
_CHOICE_BY_REASON: dict[str, Kind] = {
    "undone": "restored",
    "restored": "restored",
    "unpurged": "unpurged",
    "tag_undone": "shared",
}
_HISTORY_SEARCHED = 1000


def undo(keeper: Keeper, run_id: str, dry_run: bool = False) -> Run:
    with start_run(keeper, "undo", dry_run=dry_run) as run, writing(run) as applier:
        if (target := run.ledger.runs.get(run_id)) is None:
            raise KeeperError("run_unknown", id=run_id)
        switched = "persona" in target.detail and switch_back(applier, target)
        records = [
            record
            for key in (run_id, *reversed(run.ledger.runs.children(run_id)))
            for record in run.ledger.decisions.writes_of(key)
            if record.reason not in NOT_UNDONE
        ]
        if purged := [record for record in records if record.action == "purge"]:
            decisions = _revivals(run, applier, target, purged)
        else:
            decisions = _reversals(run, applier, records)
        _bring_back(applier, decisions)
        if not (decisions or switched or run.skipped):
            run.note("nothing_to_undo")
    return run


def restore(keeper: Keeper, memory_id: str, dry_run: bool = False) -> Run:
    """Make one entry visible again, from its snapshot if need be, or give it its old type back."""
    with start_run(keeper, "restore", dry_run=dry_run) as run, writing(run) as applier:
        history = run.ledger.decisions.search(memory=memory_id, limit=_HISTORY_SEARCHED) if memory_id else []
        if len({record.memory for record in history}) == 1 and history[0].action == "purge":
            purge_run = run.ledger.runs.get(history[0].run)
            _bring_back(applier, _revivals(run, applier, purge_run, history[:1]))
            if dry_run and run.decisions:
                return run  # the row is not there to be read
        memory = applier.store.find(memory_id)
        moves = [r for r in history if r.memory == memory.id and r.action == "move" and r.state == "applied"]
        if memory.hidden:
            raise KeeperError("memory_hidden", id=memory.id)
        if memory.archived or memory.forgotten:
            restored = replace(memory, archived=False, forgotten=False)
        elif moves and moves[0].before and memory.type == "project":
            restored = replace(memory, type=moves[0].before["type"])
        else:
            raise KeeperError("nothing_to_restore", id=memory.id)
        _bring_back(applier, [change(memory, restored, "restore", "user", "restored")])
        if reason := run.skipped.get(memory.id):
            raise KeeperError("not_applied", id=memory.id, reason=reason)
    return run


def _bring_back(applier: Applier, decisions: list[Decision]) -> None:
    run = applier.run
    if not run.dry_run:
        # Before the write, so that no crash leaves a restored entry open to the next triage.
        for reason, kind in _CHOICE_BY_REASON.items():
            run.ledger.choices.add(
                kind, [d.memory for d in decisions if d.reason == reason], run.keeper.now()
            )
        run.ledger.seen.update_cases(run.ledger.seen.cases_of([decision.memory for decision in decisions]))
    applier.apply(decisions)
    if not run.dry_run:
        sync_visibility(applier)


def _revivals(
    run: Run, applier: Applier, purge: RunRecord | None, records: list[DecisionRecord]
) -> list[Decision]:
    name = purge.detail.get("snapshot", "") if purge else ""
    if not (path := run.keeper.volume.snapshots / name).is_file():
        raise KeeperError("snapshot_gone", name=name)
    present = applier.store.images([record.memory for record in records])
    saved = revivals(path, [record.memory for record in records])
    decisions = []
    for record in records:
        if record.state == "undone" or record.memory in present:
            run.skip(record.memory, "already_undone")
        elif record.memory in saved:
            decisions.append(replace(saved[record.memory], undoes=record.id))
        else:
            run.skip(record.memory, "purged_since")
    return decisions


def _reversals(run: Run, applier: Applier, records: list[DecisionRecord]) -> list[Decision]:
    ids = {record.memory for record in records}
    current = {memory.id: memory for memory in applier.as_edited(applier.store.some(ids).memories)}
    decisions = []
    for _, grouped in groupby(reversed(records), key=lambda record: (record.run, record.unit)):
        unit = list(grouped)
        if obstacle := _obstacle(unit, current):
            for record in unit:
                run.skip(record.memory, obstacle)
            continue
        for record in unit:
            decisions.append(reversal := _reversal(record, current[record.memory]))
            current[record.memory] = reversal.after or current[record.memory]
    return decisions


def _obstacle(unit: Collection[DecisionRecord], current: dict[str, Memory]) -> str | None:
    for record in unit:
        if record.state == "undone":
            return "already_undone"
        if record.memory not in current or record.after is None:
            return "purged_since"
        if current[record.memory].shown.state != to_memory(record.after).shown.state:
            return "changed_since"
    return None


def _reversal(record: DecisionRecord, now: Memory) -> Decision:
    more = {"unit": f"{record.run} {record.unit}", "undoes": record.id}
    if record.before is None:  # we inserted it, and only purge deletes
        return change(now, replace(now.shown, archived=True), "archive", "user", "copy_undone", **more)
    was = to_memory(record.before)
    if was.hidden == now.hidden:
        verbatim = {
            name: record.before[name] for name in _PUT_BACK_VERBATIM if name in (record.written or {})
        }
    else:
        # A persona switch has come between. Visibility is settled afresh once the text is back.
        was, verbatim = was.shown, {}
        if "content_history" in (record.written or {}):
            verbatim["content_history"] = record.before["content_history"]
    restored = replace(
        now, type=was.type, title=was.title, content=was.content, tags=was.tags, importance=was.importance,
        archived=was.archived, forgotten=was.forgotten,
    )  # fmt: skip
    reason = "tag_undone" if record.action == "tag" else "undone"
    return change(now, restored, "restore", "user", reason, columns=verbatim, **more)
