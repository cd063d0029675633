"""The triage job: plan and apply under the store's lock, ask the model outside it, and plan again."""

from collections.abc import Callable, Collection
from dataclasses import replace

from jobs.core.memory import Decision
from jobs.engine.apply import Applier, writing
from jobs.engine.false_expiries import bring_back_false_expiries
from jobs.engine.keeper import Keeper
from jobs.engine.late_edits import bring_back_late_edits
from jobs.engine.run import Run, Trigger, start_run
from jobs.engine.wiped_tags import repair_tags
from jobs.ledger.database import Ledger
from jobs.ledger.records import ARCHIVING_ACTIONS
from jobs.llm.lessons import release_parked
from jobs.llm.limits import reason_to_wait
from jobs.llm.questions import Question
from jobs.mneme.store import Reading, Store
from jobs.triage.inputs import entries_around, gather
from jobs.triage.planning.cases import Case
from jobs.triage.planning.plan import Plan, plan_triage
from jobs.triage.questions.asking import (
    READING,
    SETTLING,
    note_what_would_be_sent,
    put_questions,
    questions_for_cues,
)
from jobs.triage.record import MAX_FOCUS, Settled, Sightings
from jobs.wording.catalogue import say

# Each round of answers can bring new groups together. Three rounds are usual.
_MAX_ROUNDS = 12
# An automatic run that would put more of the store away waits for a person.
HOLD_ABOVE_SHARE = 0.25
HOLD_ABOVE_COUNT = 50
_LAST_SCOPE = "triage_model_scope"

_Focus = set[str] | None


def triage(
    keeper: Keeper, trigger: Trigger = "manual", dry_run: bool = False, ask_model: bool | None = None
) -> Run:
    """An `activity` run judges only what has changed. By default a dry run asks no model."""
    settings = keeper.settings
    asks = settings.triage_asks_model and (not dry_run if ask_model is None else ask_model)
    with start_run(keeper, "triage", trigger, dry_run) as run:
        if ask_model and not asks:
            run.note("model_not_asked")
        if dry_run:
            _preview(run, asks)
        else:
            _carry_out(run, asks)
    return run


def count_new_entries(store: Store, ledger: Ledger) -> tuple[int, int]:
    """New entries and new characters since the last triage. Deletions take nothing off."""
    seen = ledger.seen.versions()
    versions = store.versions()
    growth = (chars - seen.get(key, ("", 0))[1] for key, (_, chars) in versions.items() - seen.items())
    return len(versions.keys() - seen.keys()), sum(max(0, chars) for chars in growth)


def _preview(run: Run, asks: bool) -> None:
    def plan_only() -> Plan:
        with writing(run) as applier:
            return _plan(applier, applier.store.visible(), None, False)

    if asks:
        _consult(run, plan_only(), plan_only, set())
    with writing(run) as applier:
        plan = _pass(applier, None, applier.store.versions())
        if not asks:
            note_what_would_be_sent(run, plan, _would_ask_for_cues(applier, plan))


def _would_ask_for_cues(applier: Applier, plan: Plan) -> list[Question]:
    settings = applier.run.keeper.settings
    if settings.has_model and not settings.triage_asks_model:
        return []
    planned = {decision.memory: decision.after for decision in plan.changes}
    memories = [planned.get(memory.id) or memory for memory in applier.store.visible().memories]
    return questions_for_cues(applier.run, applier.store, [memory for memory in memories if memory.visible])


def _carry_out(run: Run, asks: bool) -> None:
    model_is_ready = asks and not reason_to_wait(run.keeper, run.ledger, backs_off=run.trigger != "manual")
    if asks and release_parked(run.keeper, run.ledger):
        run.ledger.meta.set(_LAST_SCOPE, None)  # so that every entry is looked at
    with writing(run) as applier:
        versions = applier.store.versions()
        focus = _focus(run, versions, model_is_ready) if run.trigger == "activity" else None
        plan = _pass(applier, focus, versions, model_is_ready and run.keeper.settings.model_reads_all)
    run.ledger.meta.set(_LAST_SCOPE, _model_scope(run))

    def pass_again() -> Plan:
        # The store is read again, so an entry that changed meanwhile no longer matches its answer.
        changed = {decision.memory for decision in run.decisions if decision.writes}
        with writing(run) as applier:
            return _pass(applier, None if focus is None else focus | changed, applier.store.versions())

    asked: set[str] = set()
    # Cues come last, so that they use only what tidying leaves of the day's requests.
    if asks and _consult(run, plan, pass_again, asked):
        with writing(run) as applier:
            questions = questions_for_cues(run, applier.store, applier.store.visible().memories)
        put_questions(run, READING, [question for question in questions if question.key not in asked])


def _consult(run: Run, plan: Plan, plan_again: Callable[[], Plan], asked: set[str]) -> bool:
    """Whether the model may be asked more. Entries are read before groups are settled, since topics make the groups."""
    for _ in range(_MAX_ROUNDS):
        readings, groups = (
            [inquiry.question for inquiry in inquiries if inquiry.question.key not in asked]
            for inquiries in (plan.to_read, plan.to_settle)
        )
        if run.result == "held" or not (questions := readings or groups):
            break
        asked.update(question.key for question in questions)
        put_all = put_questions(run, READING if readings else SETTLING, questions)
        plan = plan_again()
        if not put_all:
            return False
    return run.result != "held"


def _focus(run: Run, versions: dict[str, tuple[str, int]], model_is_ready: bool) -> _Focus:
    seen = run.ledger.seen
    focus = {key for key, _ in versions.items() - seen.versions().items()}
    # Held changes must not slip through a few at a time.
    if model_is_ready and not seen.held():
        if run.ledger.meta.get(_LAST_SCOPE) != _model_scope(run):
            return None
        focus |= {case.memory for case in seen.unanswered_cases()}
    return focus if len(focus) <= MAX_FOCUS else None


def _model_scope(run: Run) -> str | None:
    settings = run.keeper.settings
    return ("all" if settings.model_reads_all else "open") if settings.triage_asks_model else None


def _pass(
    applier: Applier, focus: _Focus, versions: dict[str, tuple[str, int]], awaits_model: bool = False
) -> Plan:
    run, store = applier.run, applier.store
    brought_back = bring_back_late_edits(applier) + bring_back_false_expiries(applier)
    if brought_back:
        focus, versions = None, store.versions()
    # First, or a persona's entry that has lost its tag would merge with shared ones.
    retagged = {decision.memory: decision.after for decision in repair_tags(applier)}
    reading, settled = entries_around(store, run.ledger, focus, len(versions)), None
    if focus is None and not run.dry_run:
        settled = Settled(applier, reading)
        if (focus := settled.focus()) is not None:
            reading = entries_around(store, run.ledger, focus, len(versions))
    if run.dry_run:
        reading.memories = [retagged.get(memory.id) or memory for memory in reading.memories]
    plan = _plan(applier, reading, focus, awaits_model)
    _hold_if_sweeping(run, plan, len(versions))
    sightings = Sightings(run, plan, reading, focus)
    done = applier.apply(plan.changes)
    applier.apply(sightings.unlogged_remarks())
    if not run.dry_run:
        sightings.record(versions | store.versions({*retagged, *(decision.memory for decision in done)}))
    if settled:
        settled.record(plan, focus, done)
    return plan


def _plan(applier: Applier, reading: Reading, focus: Collection[str] | None, awaits_model: bool) -> Plan:
    keeper = applier.run.keeper
    memories = applier.as_edited(reading.memories)
    known = replace(gather(applier, memories, focus), awaits_model=awaits_model)

    def pulse(done: int, total: int) -> None:
        keeper.stop_if_asked()
        if total:
            keeper.progress("plan", done, total)

    return plan_triage(memories, keeper.settings, known, focus, pulse)


def _hold_if_sweeping(run: Run, plan: Plan, visible: int) -> None:
    """If so, the plan's changes become cases."""
    earlier, planned = _archives(run.decisions), _archives(plan.changes)
    if run.trigger == "manual" or earlier + planned <= max(
        HOLD_ABOVE_COUNT, HOLD_ABOVE_SHARE * (visible + earlier)
    ):
        return
    run.result = "held"
    run.emit("triage.held", "error", archives=planned, visible=visible, message=say("en", "warning.held"))
    originals = {d.memory: d.before for d in reversed(plan.changes) if d.before}
    plan.cases = [case for case in plan.cases if not any(memory.id in originals for memory in case.members)]
    plan.remarks = [decision for decision in plan.remarks if decision.memory not in originals]
    plan.cases += [
        Case(originals[d.memory], originals.get(d.into or ""), f"held_{d.action}")
        for d in plan.changes
        if d.action != "keep"
    ]
    plan.changes = []


def _archives(decisions: list[Decision]) -> int:
    return sum(decision.action in ARCHIVING_ACTIONS for decision in decisions)
