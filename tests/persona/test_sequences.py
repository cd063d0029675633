"""The promise that no order of events loses a persona's memory."""

import itertools
import os
import shutil
import signal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jobs.ledger.tables import Tables
from jobs.mneme.store import Store
from jobs.persona.switch import use_persona
from jobs.purge.job import purge
from jobs.triage.job import triage
from tests.support.stores import LONG, PROJECT, SHORT, TRIVIA

OWNERS = (["a"], ["b"], ["a", "b"])
steps = st.tuples(
    st.sampled_from(["a", "b", "c", "none", "triage", "purge"]), st.none() | st.integers(1, 160)
)


def take(world, step):
    jobs = {"triage": triage, "purge": purge}
    return jobs[step](world.keeper()) if step in jobs else use_persona(world.keeper(), step)


def take_until_killed(world, step, statements):
    """In a child process that gets SIGKILL before its nth SQL statement, on either database."""
    if child := os.fork():
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) in (0, -signal.SIGKILL)
        return
    count = itertools.count(1)

    def fatal(method):
        return lambda *a: os.kill(os.getpid(), signal.SIGKILL) if next(count) == statements else method(*a)

    try:
        Store.query, Tables.run = fatal(Store.query), fatal(Tables.run)
        take(world, step)
        os._exit(0)
    finally:
        os._exit(1)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@given(st.lists(steps, min_size=2, max_size=7))
@settings(max_examples=30)
def test_after_any_switches_triages_purges_and_kills_none_shows_every_personas_facts(world, sequence):
    shutil.rmtree(world.data, ignore_errors=True)
    world.use_schema("later")
    facts = [(entry, names) for names in OWNERS for entry in (SHORT, LONG, PROJECT, TRIVIA)]
    world.store.add_all([entry | {"tags": [f"persona:{name}" for name in names]} for entry, names in facts])
    put_away = world.store.add(TRIVIA, tags=["persona:a"], forgotten=1)
    world.store.write_mirror()
    for step, statements in sequence:
        world.clock.advance(days=40)
        take_until_killed(world, step, statements) if statements else take(world, step)
    use_persona(world.keeper(), "none")

    shown = [world.store.row(key) for key in world.store.visible()]
    for entry, names in facts:
        holders = [row for row in shown if entry["content"].rstrip("。") in row["content"]]
        assert names in [[name for name in "ab" if f"persona:{name}" in row["tags"]] for row in holders]
    assert put_away not in world.store.visible()
