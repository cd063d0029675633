"""Driving the runner's ticks by hand, on the world's clock."""

import json

from jobs.core.clock import to_ms
from jobs.core.health import assess_health
from jobs.runner.ticks import Ticks
from jobs.web.context import Live
from jobs.web.metrics import KeeperCollector

NOTE = {"type": "history", "title": "事", "content": "一件事"}


def runner(world, now="2027-01-05T12:00Z", **settings):
    if now:
        world.clock.set(now)
    ticks = Ticks(world.keeper(**{"debounce_ms": 5000} | settings))
    ticks.start()
    step(world, ticks)
    return ticks


def step(world, ticks, **amount):
    world.clock.advance(**amount)
    for tick in (
        ticks.requests,
        ticks.diary,
        ticks.store,
        ticks.triage,
        lambda: ticks.nightly("purge"),
        ticks.tagging,
        ticks.brief,
    ):
        tick()


def runs(world, job="triage", trigger="activity"):
    return len(world.logged("job.started", job=job, trigger=trigger))


def health(world, ticks):
    ticks.inspect()
    ticks.heartbeat()
    return assess_health(json.loads(world.text("status.json")), to_ms(world.clock())).as_json()


def metrics(ticks):
    families = KeeperCollector(Live(ticks.keeper, ticks.watch, ticks.board.status, ticks.heartbeat)).collect()
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


def request(world, name, **fields):
    (world.data / "requests" / name).write_text(json.dumps({"createdMs": to_ms(world.clock())} | fields))
    return world.data / "replies" / name
