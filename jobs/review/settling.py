"""Carrying out a person's answers, and taking them back."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, combinations

from jobs.confidential.entries import masked_memory
from jobs.core.errors import KeeperError, UsageError
from jobs.core.memory import Decision, Memory, change, remark
from jobs.edit.forgetting import plan_forgetting
from jobs.engine.apply import Applier, writing
from jobs.engine.keeper import Keeper
from jobs.engine.run import Run, start_run
from jobs.language.parts import entry_id
from jobs.ledger.queue import PARTS, REASONS_BY_KIND, SECRET
from jobs.ledger.runs import RunRecord
from jobs.ledger.seen import OpenCase
from jobs.review.backlog import cases_naming
from jobs.review.checking import ENTRY_ANSWERS, Checked, check_shown, named_entries
from jobs.review.offers import would_garble
from jobs.review.trimming import Trims, plan_trims
from jobs.triage.inputs import LAST_REVIEW
from jobs.triage.planning.cases import Case, ReviewAnswer
from jobs.triage.planning.merge import merge, supersede

_FOR_ANY_TYPE = {*REASONS_BY_KIND["stale"], SECRET} - {"held_move"}


def settle_all(keeper: Keeper, answers: Iterable[ReviewAnswer], skip_stale: bool = False) -> Run:
    """One run. All the answers are checked first, so that a bad one changes nothing.

    With `skip_stale`, an answer is skipped unless its case is still open as it was shown.
    """
    with start_run(keeper, "review") as run, writing(run) as applier:
        if skip_stale:
            checked = _still_open(applier, list(answers))
        else:
            checked = [(answer, named_entries(applier, answer)) for answer in answers]
            check_shown(applier, checked)
        trims = plan_trims(applier, [item for item in checked if item[0].names_parts])
        whole = [item for item in checked if not item[0].names_parts]
        if done := applier.apply(trims.decisions + _plan(run, whole, trims.decisions)):
            _remember(run, done, trims)
        elif run.skipped and not skip_stale:
            key, reason = next(iter(run.skipped.items()))
            raise KeeperError("not_applied", id=key, reason=reason)
    return run


def was_applied(run: Run, answer: ReviewAnswer) -> bool:
    """Cases can overlap, so a skipped entry may also be in an answer that was carried out."""
    ids, action = set(map(entry_id, answer.ids)), "keep" if answer.verb == "distinct" else answer.verb
    if answer.names_parts:
        return any(d.memory in ids and (d.action == "trim" or d.reason == "distinct") for d in run.decisions)
    others = answer.ids if answer.verb == "distinct" else (None,)
    return any(
        d.memory in ids and d.action == action and d.other in others and d.reason in ("reviewed", "distinct")
        for d in run.decisions
    )


def take_back(applier: Applier, answered: RunRecord, reversed_writes: Sequence[Decision]) -> list[Decision]:
    """Forget a review run's choices and open its cases again, once its changes to the store are undone."""
    run, record = applier.run, answered.detail["answers"]
    memories = applier.store.by_id([*record["kept"], *chain.from_iterable(record["distinct"])])
    remarks = applier.apply([remark(memory, "keep", "user", "answer_undone") for memory in memories.values()])
    if not run.dry_run:
        with run.ledger.transaction():
            reversed_ids = [decision.memory for decision in reversed_writes]
            run.ledger.decisions.forget_effects(reversed_ids)
            run.ledger.savings.forget(reversed_ids)
            run.ledger.choices.take_back(record["kept"], record["distinct"])
            run.ledger.seen.update_cases([], [OpenCase(*case[:4]) for case in record["cases"]])
            run.ledger.runs.note(answered.id, answers=None, undone=True)
    return remarks


def _still_open(applier: Applier, answers: list[ReviewAnswer]) -> list[Checked]:
    run = applier.run
    named = {key for answer in answers for key in answer.ids}
    cases = cases_naming(applier.store, run.ledger, named)
    open_cases = [(case.question, {memory.id for memory in case.members}) for case in cases]
    checked = []
    for answer in answers:
        keys = answer.named
        try:
            if not any(question == answer.shown and ids.issuperset(keys) for question, ids in open_cases):
                raise KeeperError("not_applied", reason="case_stale")
            checked.append((answer, named_entries(applier, answer)))
        except UsageError:
            raise
        except KeeperError as error:
            for key in keys:
                run.skip(key, str(error.values.get("reason", error.code)))
    return checked


def _plan(run: Run, checked: Sequence[Checked], earlier: list[Decision]) -> list[Decision]:
    """Groups can overlap, so one answer may put away an entry that another names."""
    named = {verb: {m.id for a, found in checked if a.verb == verb for m in found} for verb in ENTRY_ANSWERS}
    if both := named["keep"] & (named["archive"] | named["move"] | named["forget"]):
        raise UsageError("answers_clash", id=min(both))
    current = {memory.id: memory for _, entries in checked for memory in entries}
    current |= {decision.memory: decision.after for decision in earlier if decision.after}
    decisions: list[Decision] = []
    went_into: dict[str, str] = {}
    # Forgetting and archiving come first, so that nothing is put away in favour of an entry that is about to go.
    for answer, found in sorted(
        checked, key=lambda item: (item[0].verb != "forget", item[0].verb != "archive")
    ):
        keys = [memory.id for memory in found]
        while answer.into and keys[-1] in went_into:
            keys[-1] = went_into[keys[-1]]
        entries = [current[key] for key in keys if current[key].visible]
        if answer.into and (not current[keys[-1]].visible or keys[-1] in keys[:-1]):
            run.skip(keys[0], "answers_clash", masked_memory(found[0]).title)
            continue
        if answer.verb == "merge" and len(entries) > 1 and would_garble(Case.of(entries)):
            run.note("merge_may_garble", id=keys[-1])
        planned = _decisions(answer.verb, entries)
        current |= {decision.memory: decision.after for decision in planned if decision.after}
        went_into |= {decision.memory: decision.into for decision in planned if decision.into}
        decisions += planned
    return decisions


def _decisions(verb: str, entries: list[Memory]) -> list[Decision]:
    if verb == "keep":
        return [remark(memory, "keep", "user", "reviewed") for memory in entries]
    if verb == "distinct":
        return [
            remark(first, "keep", "user", "distinct", second.id) for first, second in combinations(entries, 2)
        ]
    if verb == "move":
        return [change(m, replace(m, type="project"), "move", "user", "reviewed") for m in entries]
    if verb == "archive":
        return [change(m, replace(m, archived=True), "archive", "user", "reviewed") for m in entries]
    if verb == "forget":
        return plan_forgetting(entries, "reviewed")
    *going, staying = entries
    return (merge if verb == "merge" else supersede)(staying, going, "user", "reviewed") if going else []


def _remember(run: Run, done: list[Decision], trims: Trims) -> None:
    ledger, now = run.ledger, run.keeper.now()
    gone = {d.memory for d in done if d.after and d.after.archived}
    kept = {d.memory for d in done if d.action == "keep" and d.reason == "reviewed"}
    moved = {d.memory for d in done if d.action == "move"}
    trimmed = {d.memory for d in done if d in trims.decisions}
    apart = {(d.memory, d.other) for d in done if d.other} | trims.apart

    def is_answered(case: OpenCase) -> bool:
        if not gone.isdisjoint(case[:2]) or not apart.isdisjoint((case[:2], case[1::-1])):
            return True
        return not case.other and case.memory in (trimmed if case.reason in PARTS else kept | moved)

    closed = list(filter(is_answered, ledger.seen.cases_of({d.memory for d in done})))
    # Its new type would not stop such a case from returning.
    kept |= moved & {case.memory for case in closed if not case.other and case.reason in _FOR_ANY_TYPE}
    with ledger.transaction():
        record = {
            "kept": sorted(kept - ledger.choices.of("kept")),
            "distinct": sorted(map(sorted, set(map(frozenset, apart)) - ledger.choices.distinct_pairs())),
            "cases": closed,
        }
        ledger.choices.add("kept", kept, now)
        for first, second in apart:
            ledger.choices.add_distinct(first, second, now)
        ledger.seen.update_cases(closed)
        ledger.savings.keep(row for row in trims.savings if row[0] in trimmed)
        ledger.savings.forget({d.into for d in done if d.action == "merge" and d.into})
        ledger.seen.forget(gone & ledger.seen.with_secrets())
        ledger.runs.note(run.id, answers=record)
        ledger.meta.set(LAST_REVIEW, now)
