"""The triage job: rules under the store's lock, the model outside it, then the model's answers."""

from collections.abc import Collection
from dataclasses import replace

from jobs.apply import Applier, writing
from jobs.keeper import Keeper
from jobs.ledger import Ledger
from jobs.mneme.store import Reading, Store
from jobs.model import Decision
from jobs.run import Run, Trigger, start_run
from jobs.triage.gist import Gist
from jobs.triage.index import neighbours
from jobs.triage.judge import consult_model
from jobs.triage.plan import Case, Known, Plan, may_be_compared, plan_triage
from jobs.triage.sightings import Sightings
from jobs.wiped_tags import repair_tags
from jobs.wording import say

HOLD_ABOVE_SHARE = 0.25
HOLD_ABOVE_COUNT = 50
# Past this many changed entries, a full pass is cheaper than a search for each.
MAX_FOCUS = 60


def triage(
    keeper: Keeper, trigger: Trigger = "manual", dry_run: bool = False, ask_model: bool | None = None
) -> Run:
    """An `activity` run judges only what has changed. By default a dry run asks no model."""
    settings = keeper.settings
    asks = settings.llm_fallback and settings.has_model and (not dry_run if ask_model is None else ask_model)
    with start_run(keeper, "triage", trigger, dry_run) as run:
        if ask_model and not asks:
            run.note("model_not_asked")
        if dry_run and asks:
            with writing(run) as applier:
                cases = _plan(applier, applier.store.visible(), None).cases
            consult_model(run, cases)
        with writing(run) as applier:
            _pass(applier, only_changed=trigger == "activity")
        if (
            asks
            and not dry_run
            and run.result != "held"
            and (answered := consult_model(run, _open_cases(run)))
        ):
            # The store is read again, so an entry that changed meanwhile no longer matches its answer.
            with writing(run) as applier:
                _pass(applier, answered)
    return run


def news(store: Store, ledger: Ledger) -> tuple[int, int]:
    """New entries and new characters since the last triage. Deletions take nothing off."""
    seen = ledger.seen.versions()
    versions = store.versions()
    growth = (chars - seen.get(key, ("", 0))[1] for key, (_, chars) in versions.items() - seen.items())
    return len(versions.keys() - seen.keys()), sum(max(0, chars) for chars in growth)


def _changed(versions: dict[str, tuple[str, int]], ledger: Ledger) -> set[str]:
    return {key for key, _ in versions.items() - ledger.seen.versions().items()}


def _open_cases(run: Run) -> list[Case]:
    waiting = run.ledger.seen.unanswered_cases()
    with run.keeper.store() as store:
        memories = store.by_id({key for case in waiting for key in case[:2]})
    cases = (
        (
            Case(memories[case.memory], memories.get(case.other), case.reason, tuple(case.allowed.split())),
            case,
        )
        for case in waiting
        if case.memory in memories
    )
    return [case for case, stored in cases if case.question == stored.question and case.memory.visible]


def _pass(applier: Applier, focus: Collection[str] | None = None, only_changed: bool = False) -> None:
    run, store = applier.run, applier.store
    # First, or a persona's entry that has lost its tag would merge with shared ones.
    retagged = {decision.memory: decision.after for decision in repair_tags(applier)}
    versions = store.versions()
    if only_changed:
        focus = _changed(versions, run.ledger)
    if focus is not None and len(focus) > MAX_FOCUS:
        focus = None
    reading = store.visible() if focus is None else _around(store, run.ledger, focus)
    if run.dry_run:
        reading.memories = [retagged.get(memory.id) or memory for memory in reading.memories]
    plan = _plan(applier, reading, focus)
    if _is_sweeping(run, plan, len(versions)):
        _hold(run, plan, len(versions))
    sightings = Sightings(run, plan, reading, focus)
    done = applier.apply(plan.changes)
    applier.apply(sightings.unlogged_remarks())
    if not run.dry_run:
        sightings.record(versions | store.versions({decision.memory for decision in done}))


def _around(store: Store, ledger: Ledger, focus: Collection[str]) -> Reading:
    fresh = [Gist(memory) for memory in store.some(focus).memories if may_be_compared(memory)]
    partners = {key for case in ledger.seen.cases_of(focus) for key in case[:2]}
    reading = store.some({*focus, *partners, *neighbours(fresh, ledger.seen.keys())})
    return replace(reading, memories=[memory for memory in reading.memories if memory.visible])


def _plan(applier: Applier, reading: Reading, focus: Collection[str] | None) -> Plan:
    run, ledger = applier.run, applier.run.ledger
    memories = applier.as_edited(reading.memories)
    # What we archived or moved, and is now back, was put back by a person, in mneme.
    archived, moved = ledger.decisions.effects("archived"), ledger.decisions.effects("moved")
    put_back = {m.id for m in memories if m.id in archived or (m.id in moved and m.type != "project")}
    known = Known(
        pinned=ledger.choices.of("pinned"),
        restored=ledger.choices.of("restored") | put_back,
        kept=ledger.choices.of("kept"),
        edited=ledger.choices.of("edited") | applier.waiting_edits.keys(),
        keepers=ledger.decisions.effects("keeper"),
        distinct=ledger.choices.distinct_pairs(),
        open_pairs=ledger.seen.open_pairs(),
        answers=ledger.answers.actions() if run.keeper.settings.llm_fallback else {},
    )

    def pulse(done: int, total: int) -> None:
        run.keeper.stop_if_asked()
        if total:
            run.keeper.progress("plan", done, total)

    return plan_triage(memories, run.keeper.settings, known, focus, pulse)


def _archives(decisions: list[Decision]) -> int:
    return sum(decision.action in ("archive", "merge") for decision in decisions)


def _is_sweeping(run: Run, plan: Plan, visible: int) -> bool:
    earlier = _archives(run.decisions)
    archives = earlier + _archives(plan.changes)
    return run.trigger != "manual" and archives > max(
        HOLD_ABOVE_COUNT, HOLD_ABOVE_SHARE * (visible + earlier)
    )


def _hold(run: Run, plan: Plan, visible: int) -> None:
    """Turn the plan's changes into cases for a person."""
    run.result = "held"
    run.emit(
        "triage.held",
        "error",
        archives=_archives(plan.changes),
        visible=visible,
        message=say("en", "warning.held"),
    )
    originals = {d.memory: d.before for d in reversed(plan.changes) if d.before}
    plan.cases = [
        case for case in plan.cases if not {case.memory.id, case.other and case.other.id} & originals.keys()
    ]
    plan.remarks = [decision for decision in plan.remarks if decision.memory not in originals]
    plan.cases += [
        Case(originals[d.memory], originals.get(d.into or ""), f"held_{d.action}")
        for d in plan.changes
        if d.action != "keep"
    ]
    plan.changes = []
