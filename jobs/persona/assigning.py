"""A person gives one entry to a persona, or shares it among all."""

from dataclasses import replace

from jobs.core.errors import KeeperError
from jobs.core.memory import PERSONA_PREFIX, change, persona_in
from jobs.engine.apply import writing
from jobs.engine.keeper import Keeper
from jobs.engine.run import Run, start_run
from jobs.persona.switch import checked_name, list_personas, plan_visibility, sync_visibility


def assign_persona(keeper: Keeper, memory_id: str, name: str, dry_run: bool = False) -> Run:
    """The entry then belongs to this persona alone, or with `none` to no persona."""
    persona = checked_name(name)
    with start_run(keeper, "persona", dry_run=dry_run) as run, writing(run) as applier:
        if not dry_run:
            sync_visibility(applier)  # first, or a wiped tag could be put back over the person's choice
        (memory,) = applier.as_edited([applier.store.find(memory_id)])
        if persona is None and not dry_run:
            run.ledger.choices.add("shared", [memory.id], keeper.now())
        if memory.personas == ({persona} if persona else set()):
            run.note("persona_unchanged")
            return run
        if persona and persona not in list_personas(applier.store).counts:
            run.note("persona_first", name=persona)
        tags = [tag for tag in memory.tags if persona_in(tag) is None]
        tagged = replace(memory, tags=(*tags, PERSONA_PREFIX + persona) if persona else tuple(tags))
        reason = "persona_given" if persona else "persona_shared"
        if not applier.apply([change(memory, tagged, "tag", "user", reason)]):
            raise KeeperError("not_applied", id=memory.id, reason=run.skipped[memory.id])
        if dry_run:
            applier.apply(plan_visibility([tagged], applier.store.persona()))
        else:
            sync_visibility(applier)
    return run
