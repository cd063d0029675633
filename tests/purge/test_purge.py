import json

import pytest

from jobs.core.errors import KeeperError
from jobs.engine.pins import pin
from jobs.purge.job import confirm_ledger_loss, purge
from jobs.triage.job import triage
from jobs.undo.job import restore, undo
from tests.support.stores import ALLERGY, TRIVIA, UNCLEAR, stamp
from tests.support.world import saying

TABLES = ("memories", "entities", "entity_attrs", "entity_relations", "conflict_pending")


def old_archive(world, **more):
    return world.store.add(TRIVIA | {"archived": 1} | more, days_ago=40)


def test_only_rows_archived_for_long_enough_and_not_spared_are_deleted(world):
    due = old_archive(world)
    pin(world.keeper(), old_archive(world))
    world.store.add(UNCLEAR, evidence=json.dumps([{"memory_id": old_archive(world), "op": "cite"}]))
    for spared in (
        {"archived": 0}, {"archived": 0, "forgotten": 1}, {"updated_at": stamp(29)}, {"archived_at": stamp(29)},
        {"updated_at": stamp(-5)}, {"updated_at": "1999"}, {"archived_at": "long ago"}, {"importance": 5},
        {"forgotten": 1}, {"forgotten": 1, "tags": ["persona:a", "keeper:hidden"]},
    ):  # fmt: skip
        old_archive(world, **spared)
    before = world.store.rows()
    assert purge(world.keeper(purge_max_importance=4), dry_run=True).counts == {"purge": 1}
    assert world.store.rows() == before
    run = purge(world.keeper())
    assert before.keys() - world.store.rows().keys() == {due} and set(run.skipped.values()) == {"bad_time"}


@pytest.mark.direct_only
def test_a_snapshot_outlasts_a_rename_that_is_refused_for_a_moment(world, refusing_renames):
    old_archive(world)
    refused = refusing_renames(world.data / "snapshots")
    assert purge(world.keeper()).counts == {"purge": 1}
    assert refused and all(path.exists() for path in refused)


def test_our_own_time_of_archiving_counts(world):
    world.use_schema("0.6")
    key = world.store.add(TRIVIA)
    triage(world.keeper())
    world.store.update(key, updated_at=stamp(400))
    assert not purge(world.keeper()).decisions
    world.clock.advance(days=30, minutes=1)
    assert purge(world.keeper()).counts == {"purge": 1}


def test_a_preview_points_out_important_entries_that_mneme_archived(world):
    important = old_archive(world, importance=5)
    old_archive(world)
    output = world.cli("purge", "--dry-run")
    assert (
        output.startswith(f"purge  {important[:8]}  想吃面  (IMPORTANT")
        and "1 of these are important" in output
    )


def test_references_go_with_the_row_and_undo_brings_all_back_for_good(world):
    key, other = old_archive(world, embedding="[0.5]"), world.store.add(ALLERGY)
    for n, owner in enumerate([key, other]):
        world.store.sql("INSERT INTO entities VALUES (?, 'e', ?)", n, owner)
        world.store.sql("INSERT INTO entity_attrs VALUES (?, 'e', 'k', 'v', ?, '', NULL)", n, owner)
        world.store.sql("INSERT INTO entity_relations VALUES (?, ?)", n, owner)
        world.store.sql("INSERT INTO conflict_pending VALUES (?, ?, ?)", n, other, owner)

    def dump():
        return {table: world.store.sql(f"SELECT * FROM {table} ORDER BY id") for table in TABLES}

    before = dump()
    run = purge(world.keeper())
    assert key not in json.dumps(dump()) and [len(rows) for rows in dump().values()] == [1, 2, 1, 1, 1]
    undo(world.keeper(), run.id)
    assert dump() == before
    assert not purge(world.keeper()).decisions


def test_no_snapshot_no_purge_and_nothing_to_delete_no_snapshot(world, monkeypatch):
    purge(world.keeper())
    assert not list((world.data / "snapshots").iterdir())
    key = old_archive(world)
    monkeypatch.setattr("jobs.engine.run.new_run_id", lambda keeper: "blocked")
    (world.data / "snapshots" / ".purge-blocked.db.keeper-draft").mkdir()
    with pytest.raises(KeeperError, check=saying("No snapshot")):
        purge(world.keeper())
    assert world.store.row(key)


@pytest.mark.parametrize("damage", ["garbage", "middle", "emptied", "deleted"])
def test_after_the_ledger_is_lost_purge_refuses_until_a_person_confirms(world, damage):
    world.store.add(TRIVIA)
    triage(world.keeper())
    pin(world.keeper(), key := old_archive(world))
    ledger = world.data / "ledger.db"
    data = ledger.read_bytes()
    if damage == "deleted":
        ledger.unlink()
    else:
        ledger.write_bytes(
            {"garbage": b"x" * 5000, "middle": data[:8192] + b"x" * (len(data) - 8192), "emptied": b""}[
                damage
            ]
        )
    for _ in range(2):
        with pytest.raises(KeeperError) as caught:
            purge(world.keeper())
    assert caught.value.code == "ledger_lost" and world.store.row(key)
    assert len(list(world.data.glob("ledger.damaged-*"))) == (damage in ("garbage", "middle"))
    assert triage(world.keeper()).result == "ok"
    confirm_ledger_loss(world.keeper())
    assert purge(world.keeper()).counts == {"purge": 1}


def test_what_a_person_restored_is_spared_when_mneme_archives_it_again(world):
    key = old_archive(world)
    restore(world.keeper(), key)
    world.store.update(key, archived=1)
    world.clock.advance(days=400)
    assert not purge(world.keeper()).decisions
