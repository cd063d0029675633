from dataclasses import replace

import pytest

from jobs.core.memory import Memory
from jobs.engine import read_once as module
from jobs.engine.read_once import read_once
from jobs.engine.run import start_run

ENTRY = Memory("a", "preference", "Tea", "Likes tea.")


@pytest.fixture
def ledger(world):
    with start_run(world.keeper(), "triage") as run:
        yield run.ledger


def test_an_entry_is_read_again_only_when_its_text_or_the_rules_change(ledger, monkeypatch):
    def reading(memory, result, **more):
        return read_once(ledger, "test", [memory], lambda memory: result, **more)["a"]

    assert reading(ENTRY, (1, "茶")) == [1, "茶"]
    assert reading(replace(ENTRY, importance=5), 2) == [1, "茶"]
    assert reading(replace(ENTRY, title="Drink"), 3) == 3
    assert reading(ENTRY, 4, depends_on=lambda memory: "Monday") == 4
    monkeypatch.setattr(module, "rules_version", lambda: "next")
    assert reading(ENTRY, 5, depends_on=lambda memory: "Monday") == 5


def test_a_reading_of_none_leaves_nothing_in_the_ledger(ledger):
    read_once(ledger, "test", [ENTRY], lambda memory: memory.content)
    assert read_once(ledger, "test", [replace(ENTRY, content="secret")], lambda memory: None) == {"a": None}
    assert ledger.readings.of("test", ["a"]) == {}
