"""Carrying out chosen decisions, as any job would, with no rule or model to choose them."""

from dataclasses import replace

from jobs.core.memory import change
from jobs.engine.apply import writing
from jobs.engine.run import start_run


def decide(world, plan, *ids):
    """`plan` is given the entries with these ids, and returns decisions."""
    with start_run(world.keeper(), "triage") as run, writing(run) as applier:
        applier.apply(plan(*map(applier.store.find, ids)))
    return run


def fold(world, member_id, survivor_id, action="merge", content=None):
    """Merge or supersede. The survivor keeps its own wording, unless `content` is given."""

    def plan(member, survivor):
        after = replace(survivor, content=content or survivor.content)
        role = "merge_keeper" if action == "merge" else "successor"
        archived = replace(member, archived=True)
        return [
            change(survivor, after, "keep", "model", role, unit="u"),
            change(member, archived, action, "model", "model_choice", into=survivor.id, unit="u"),
        ]

    return decide(world, plan, member_id, survivor_id)


def archive(world, key, reason="passing", by="rule"):
    return decide(world, lambda m: [change(m, replace(m, archived=True), "archive", by, reason)], key)


def move(world, key):
    return decide(world, lambda m: [change(m, replace(m, type="project"), "move", "rule", "project")], key)
