"""What the safety net takes up in the volume."""

from jobs.erase.job import erase
from jobs.persona.switch import use_persona
from jobs.purge.job import purge
from jobs.retention import tidy
from jobs.undo.job import undo
from tests.support.deciding import archive
from tests.support.stores import ALLERGY, TRIVIA

VECTOR = "[" + "0.12345," * 1000 + "1]"


def snapshot_bytes(world):
    return sum(path.stat().st_size for path in (world.data / "snapshots").iterdir())


def test_nightly_purges_keep_under_three_times_the_store_and_each_can_be_undone(world):
    world.store.add_all([ALLERGY | {"embedding": VECTOR}] * 300)
    archive(world, world.store.add(TRIVIA), "reviewed", "user")
    runs = []
    for _ in range(14):
        world.store.add_all([TRIVIA | {"archived": 1, "embedding": VECTOR}] * 10, days_ago=40)
        runs.append(purge(world.keeper()))
        tidy(world.keeper())
        assert snapshot_bytes(world) < 3 * world.store.path.stat().st_size
        world.clock.advance(days=1, seconds=-60)
    assert [undo(world.keeper(), run.id).counts for run in (runs[0], runs[7], runs[-1])] == [
        {"restore": 10}
    ] * 3


def test_purging_nearly_everything_twice_keeps_under_it_too(world):
    archive(world, world.store.add(TRIVIA | {"id": "first"}), "reviewed", "user")
    for _ in range(2):
        world.store.add_all([TRIVIA | {"archived": 1, "embedding": VECTOR}] * 200, days_ago=40)
        run = purge(world.keeper())
    assert snapshot_bytes(world) < 3 * world.store.path.stat().st_size
    assert undo(world.keeper(), run.id).counts == {"restore": 200}


def test_erasing_a_purged_entry_reaches_the_rows_kept_for_undo(world):
    erased, other = world.store.add_all([{"title": "独一无二的标题", "content": "独一无二的内容。"}, TRIVIA])
    for key in erased, other:
        archive(world, key, "reviewed", "user")
    world.clock.advance(days=31)
    run = purge(world.keeper())
    erase(world.keeper(), erased)
    files = [path for path in world.data.rglob("*") if path.is_file()]
    assert [path.name for path in files if "独一无二".encode() in path.read_bytes()] == []
    assert [decision.memory for decision in undo(world.keeper(), run.id).decisions] == [other]


def test_a_switch_of_a_thousand_entries_adds_under_300_kb_to_the_ledger(world):
    world.store.add_all([ALLERGY | {"tags": ["persona:a"]}] * 1000)
    use_persona(world.keeper(), "a")
    for name in "b", "a":
        before = (world.data / "ledger.db").stat().st_size
        assert len(use_persona(world.keeper(), name).decisions) == 1000
        assert (world.data / "ledger.db").stat().st_size - before < 300_000
