"""Showing one persona's memories and hiding the others'. The store alone says what is hidden."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from difflib import get_close_matches

from jobs.core.errors import UsageError
from jobs.core.memory import HIDDEN_TAG, Decision, Memory, change, persona_in
from jobs.engine.apply import Applier, writing
from jobs.engine.keeper import Keeper
from jobs.engine.pairing import is_current_store
from jobs.engine.run import Run, start_run
from jobs.engine.successors import Successors
from jobs.engine.wiped_tags import plan_wiped_tags, remember_owners, repair_tags
from jobs.ledger.runs import RunRecord
from jobs.mneme.store import Store
from jobs.persona.announcing import announce, checked_description, keep_description

MAX_NAME_CHARS = 80
TAGGING_QUEUE = "persona_tagging"


@dataclass(frozen=True)
class Personas:
    current: str | None
    counts: dict[str, int]


def checked_name(name: str) -> str | None:
    """None for `none`."""
    tagged = persona_in(name)
    name = name.strip() if tagged is None else tagged
    unprintable = any(unicodedata.category(char) in ("Cc", "Cs") for char in name)
    if not name or len(name) > MAX_NAME_CHARS or unprintable or "{{" in name:
        raise UsageError("persona_name", limit=MAX_NAME_CHARS)
    return None if name.lower() == "none" else name


def list_personas(store: Store) -> Personas:
    living = [memory for memory in store.with_persona_tags().memories if memory.shown.visible]
    counts = Counter(name for memory in living for name in memory.personas)
    return Personas(store.persona(), dict(sorted(counts.items())))


def plan_visibility(memories: Iterable[Memory], persona: str | None) -> list[Decision]:
    decisions = []
    for memory in memories:
        belongs = persona is None or not memory.personas or persona in memory.personas
        if belongs and memory.hidden:
            decisions.append(change(memory, memory.shown, "show", "rule", "own_persona"))
        elif not belongs and not (memory.archived or memory.forgotten):
            # Both flags: mneme's consolidation still reads rows that are only forgotten.
            hidden = replace(memory, archived=True, forgotten=True, tags=(*memory.shown.tags, HIDDEN_TAG))
            decisions.append(change(memory, hidden, "hide", "rule", "other_persona"))
    return decisions


def sync_visibility(applier: Applier) -> None:
    """Bring the store in line with its current persona."""
    _show_only(applier, applier.store.persona())


def _show_only(applier: Applier, persona: str | None) -> None:
    run = applier.run
    retagged = {decision.memory: decision.after for decision in repair_tags(applier) if decision.after}
    reading = applier.store.with_persona_tags()
    memories = {memory.id: memory for memory in reading.memories} | (retagged if run.dry_run else {})
    for key, reason in reading.malformed.items():
        run.skip(key, reason)
    done = applier.apply(plan_visibility(memories.values(), persona))
    if not run.dry_run:
        memories |= {decision.memory: decision.after for decision in done if decision.after}
        remember_owners(memories.values(), run.ledger, run.skipped)


def switch(applier: Applier, persona: str | None, tags_outgoing: bool = True) -> None:
    run = applier.run
    outgoing = applier.store.persona()
    if not run.dry_run:
        run.ledger.runs.note(run.id, persona={"from": outgoing or "", "to": persona or ""})
    if persona != outgoing:
        if outgoing and tags_outgoing and run.keeper.settings.has_model and not run.dry_run:
            waiting = {"persona": outgoing, "before": run.keeper.now(), "run": run.id}
            run.ledger.meta.set(TAGGING_QUEUE, [*(run.ledger.meta.get(TAGGING_QUEUE) or []), waiting])
        applier.set_persona(persona)
    if not run.dry_run:
        announce(run.keeper, run.ledger, persona)
    _show_only(applier, persona)
    run.emit("persona.switched", persona=persona, previous=outgoing, dry_run=run.dry_run)
    run.note("persona_now" if persona else "persona_none", name=persona)


def switch_back(applier: Applier, target: RunRecord) -> bool:
    run = applier.run
    names = target.detail["persona"]
    if not run.dry_run:
        queue = run.ledger.meta.get(TAGGING_QUEUE) or []
        run.ledger.meta.set(TAGGING_QUEUE, [waiting for waiting in queue if waiting["run"] != target.id])
    if target.detail.get("undone"):
        return False
    if (applier.store.persona() or "") != names["to"]:
        run.note("persona_moved_on")
        return False
    switch(applier, names["from"] or None, tags_outgoing=False)
    if not run.dry_run:
        _mark_undone(run, target)
    return True


def _mark_undone(run: Run, target: RunRecord) -> None:
    """If the target was itself an undo, the switch that it took back stands again, and so on."""
    record: RunRecord | None = target
    undone = True
    while record:
        run.ledger.runs.note(record.id, undone=undone or None)
        record, undone = run.ledger.runs.get(record.detail.get("undoes", "")), not undone


def use_persona(keeper: Keeper, name: str, dry_run: bool = False, description: str | None = None) -> Run:
    """Without a `description`, the persona keeps the one that it has."""
    persona = checked_name(name)
    if description is not None:
        description = checked_description(description)
        if persona is None:
            raise UsageError("persona_none_described")
    with start_run(keeper, "persona", dry_run=dry_run) as run, writing(run) as applier:
        known = list_personas(applier.store).counts
        if persona and description is not None and not dry_run:
            keep_description(run.ledger, persona, description)
        switch(applier, persona)
        if persona and persona not in known:
            by_folded = {other.casefold(): other for other in known}
            near = get_close_matches(persona.casefold(), by_folded, n=1, cutoff=0.5)
            run.note(
                "persona_near" if near else "persona_new", name=persona, near=near and by_folded[near[0]]
            )
    return run


def follow_persona(keeper: Keeper) -> None:
    """For `serve`: hide late arrivals and put wiped tags back. It starts a run only if there is work."""
    with keeper.store() as store, keeper.ledger() as ledger:
        announce(keeper, ledger, store.persona())
        tagged = store.with_persona_tags().memories
        successors = Successors(store)
        planned = plan_visibility(tagged, store.persona())
        possible = [decision for decision in planned if not successors.are_needed_despite([decision])]
        if not (possible or plan_wiped_tags(store, ledger)) and is_current_store(keeper, store, ledger):
            remember_owners(tagged, ledger)
            return
    with start_run(keeper, "persona", "activity") as run, writing(run) as applier:
        sync_visibility(applier)
