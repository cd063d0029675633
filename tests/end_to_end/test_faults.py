"""Seeded faults, with real processes. `pytest --long` runs them at full length."""

import errno
import json
import random
import re
import shutil
import sqlite3
import subprocess
import sys
import time
from collections import Counter
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from jobs.core.clock import MILLISECOND, from_iso, to_iso
from jobs.core.errors import KeeperError
from jobs.core.memory import HIDDEN_TAG
from jobs.engine.apply import writing
from jobs.engine.pins import pin
from jobs.engine.run import start_run
from jobs.mneme.mirror.parse import parse_file
from jobs.mneme.rows import compact_json
from jobs.persona.switch import use_persona
from jobs.purge.job import purge
from jobs.runner.ticks import Ticks
from jobs.triage.job import triage
from jobs.triage.planning.known import Known
from jobs.triage.planning.plan import plan_triage
from jobs.undo.job import restore, undo
from tests.support.stores import ALLERGY, FILES, LONG, PROJECT, SHORT, TRIVIA, MnemeStore, stamp
from tests.support.world import COMMAND, program, saying, wait_for


def fill(store, groups, first=0):
    """Returns (member, keeper) pairs, and the personas' entries."""
    merges, traits, entries = [], [], []
    for n in range(first, first + groups):
        parts = {
            "member": SHORT | {"content": "用户想要回答先给出例子。"}, "keeper": LONG, "trivia": TRIVIA, "project": PROJECT,
            "trait": ALLERGY | {"tags": [f"persona:{'abc'[n % 3]}"]},
            "old": TRIVIA | {"archived": 1, "updated_at": stamp(40)},
        }  # fmt: skip
        entries += [entry | {"id": f"{name}-{n}", "agent_scope": f"s{n}"} for name, entry in parts.items()]
        merges.append((f"member-{n}", f"keeper-{n}"))
        traits.append(f"trait-{n}")
    store.add_all(entries)
    return merges, traits


def check_no_harm(store, merges):
    assert store.sql("PRAGMA integrity_check") == [{"integrity_check": "ok"}]
    rows = store.rows()
    for member, keeper in merges:
        assert bool(rows[member]["archived"]) == ('"a"' in rows[keeper]["tags"])
    for kind, name in FILES.items():
        if name in (files := store.mirror_files()):
            assert parse_file(kind, files[name]).reproducible


def check_ledger_agrees(world, original):
    """Replaying the ledger's writes over the original rows gives the store."""
    ledger = sqlite3.connect(world.data / "ledger.db")
    assert not ledger.execute("SELECT 1 FROM decisions WHERE state = 'pending'").fetchall()
    assert not ledger.execute("SELECT 1 FROM runs WHERE result = 'running'").fetchall()
    expected = {key: dict(row) for key, row in original.items()}
    sql = "SELECT decisions.memory, action, written FROM decisions LEFT JOIN images ON decision = id WHERE unit ORDER BY id"
    for key, action, written in ledger.execute(sql):
        if action == "purge":
            del expected[key]
        elif action in ("hide", "show"):  # these keep no image
            hides, row = action == "hide", expected[key]
            tags = [tag for tag in json.loads(row["tags"]) if tag != HIDDEN_TAG] + [HIDDEN_TAG] * hides
            row |= {"archived": int(hides), "forgotten": int(hides), "tags": compact_json(tags)}
            row["updated_at"] = to_iso(from_iso(row["updated_at"]) + MILLISECOND)
        elif written:
            expected[key] = expected.get(key, {}) | json.loads(written)
    ledger.close()
    assert expected == world.store.rows()


def test_kills_at_random_points_lose_nothing_and_the_next_run_finishes(world, long):
    rng, kills, wanted = random.Random(6), Counter(), 200 if long else 6
    reconciled = 0
    while kills.total() < wanted:
        shutil.rmtree(world.data, ignore_errors=True)
        family = rng.choice("AB")
        world.use_schema("later")
        merges, traits = fill(world.store, 150)
        world.store.write_mirror(family)
        original, keeper, past_runs = world.store.rows(), world.keeper(), []
        for job in ["triage", *rng.sample(["triage", "purge", "persona", "persona", "undo", "undo"], 6)]:
            argument = rng.choice(past_runs if job == "undo" else ["a", "b", "none"])
            arguments = {"persona": ["persona", "use", argument], "undo": ["undo", argument]}.get(job, [job])
            with subprocess.Popen(
                [*COMMAND, *arguments, "--json"], stdout=(out := (world.root / "out").open("wb"))
            ) as process:
                wait_for(lambda: (world.root / "out").stat().st_size)
                time.sleep(rng.uniform(0, 0.7))
                process.kill()
            out.close()
            kills[job] += process.returncode == -9
            check_no_harm(world.store, merges)
            again = {"triage": triage, "purge": purge, "persona": use_persona, "undo": undo}[job]
            run = again(keeper, *([argument] if job in ("persona", "undo") else []))
            killed_run = json.loads((world.root / "out").read_bytes().split(b"\n")[0])["run"]
            with keeper.ledger() as ledger:
                past_runs += [key for key in (run.id, killed_run) if ledger.runs.get(key)]
            check_no_harm(world.store, merges)
            check_ledger_agrees(world, original)
            assert world.store.mirror_files() == world.store.expected_mirror(family)
            if job in ("triage", "purge"):
                assert not [decision for decision in again(keeper, dry_run=True).decisions if decision.writes]
        use_persona(keeper, "none")
        assert world.store.visible() >= set(traits)
        assert not world.logged("decision", reason="hand_edit")
        reconciled += len(world.logged("ledger.reconciled"))
        world.lines.clear()
    print(f"kills: {dict(kills)}; with writes in doubt: {reconciled}")


@pytest.mark.parametrize("landed", [False, True])
@pytest.mark.parametrize("mneme_wrote_since", [False, True])
def test_a_crash_around_the_commit_is_reconciled(world, landed, mneme_wrote_since):
    merges, _ = fill(world.store, 1)
    world.store.write_mirror("A")
    script = f"""
import os, jobs.engine.apply, jobs.cli.main
real = jobs.engine.apply.write_changes
def crash(*arguments):
    {"real(*arguments)" if landed else "pass"}
    os._exit(9)
jobs.engine.apply.write_changes = crash
jobs.cli.main.main()
"""
    assert subprocess.run([sys.executable, "-c", script, "triage"]).returncode == 9
    if mneme_wrote_since:
        world.store.sql("UPDATE memories SET updated_at = ?", stamp(-0.001))
    pin(world.keeper(), "trait-0")
    assert world.logged("ledger.reconciled", pending=3, applied=3 * landed) and world.logged(
        "job.interrupted"
    )
    check_no_harm(world.store, merges)
    assert world.store.mirror_files() == world.store.expected_mirror("A")


WRITER = """
import sqlite3, sys, time, datetime, pathlib
db = sqlite3.connect(sys.argv[1], timeout=5, isolation_level=None)
count, longest = 0, 0
while not pathlib.Path(sys.argv[3]).exists():
    now = datetime.datetime.now(datetime.UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    began = time.monotonic()
    db.execute("UPDATE memories SET content = content || ?, updated_at = ? WHERE id = ?",
               [f"[{count}]", now, f"keeper-{count % int(sys.argv[2])}"])
    count, longest = count + 1, max(longest, time.monotonic() - began)
    time.sleep(0.01)
print(count, round(longest * 1000))
"""


def test_a_second_writer_loses_no_update_and_meets_no_lock_failure(world, long):
    groups = 2000 if long else 400
    fill(world.store, groups)
    world.store.add_all([TRIVIA | {"archived": 1}] * groups * 4, days_ago=40)
    done = world.root / "done"
    with subprocess.Popen(
        [sys.executable, "-c", WRITER, world.store.path, str(groups), done], stdout=subprocess.PIPE
    ) as writer:
        try:
            assert triage(world.keeper()).counts["merge"] and purge(world.keeper()).counts == {
                "purge": groups * 5
            }
        finally:
            done.touch()
        count, longest_ms = map(int, writer.stdout.read().split())
    marks = [mark for row in world.store.rows().values() for mark in re.findall(r"\[(\d+)\]", row["content"])]
    assert writer.returncode == 0 and sorted(map(int, marks)) == list(range(count))
    print(f"writes: {count}; longest wait: {longest_ms} ms")


@pytest.fixture
def small_disk(world):
    disk = world.root / "disk"
    disk.mkdir()
    if subprocess.run(
        [program("mount"), "-t", "tmpfs", "-o", "size=4m", "tmpfs", disk], capture_output=True
    ).returncode:
        pytest.skip("this user cannot mount a tmpfs")
    yield disk
    world.close()
    subprocess.run(["umount", "--lazy", disk], check=True)


def fill_disk(disk, leave=0):
    try:
        (disk / "filler").write_bytes(b"x" * (shutil.disk_usage(disk).free - leave))
    except OSError as error:  # a running `serve` may take the last blocks first
        if leave or error.errno != errno.ENOSPC:
            raise


@pytest.mark.parametrize("full", ["volume", "store"])
@pytest.mark.parametrize("leave", [0, 40_000, 150_000])
def test_a_full_disk_fails_clearly_and_the_work_finishes_once_there_is_room(world, small_disk, full, leave):
    if full == "store":
        world.store = MnemeStore(small_disk / "memory")
    else:
        world.data = small_disk / "keeper"
    world.set(memory_dir=world.store.folder, data_dir=world.data)
    merges, _ = fill(world.store, 150)
    world.store.write_mirror()
    original = world.store.rows()
    fill_disk(small_disk, leave)
    assert "space" in world.cli("triage", code=1)
    (small_disk / "filler").unlink()
    check_no_harm(world.store, merges)
    world.cli("triage")
    check_ledger_agrees(world, original)
    assert len(world.store.visible()) == 450 and world.store.mirror_files() == world.store.expected_mirror(
        "B"
    )


def test_serve_outlives_a_full_volume_and_refuses_a_read_only_one(world, small_disk):
    world.data = small_disk / "keeper"
    server = world.serve(data_dir=world.data)
    fill_disk(small_disk)
    trivia, *_ = world.store.add_all([TRIVIA, ALLERGY, PROJECT])
    server.wait("job.failed", job="triage")
    assert trivia in world.store.visible()
    (small_disk / "filler").unlink()
    server.wait("decision", memory=trivia, action="archive")
    server.stop()

    subprocess.run(["mount", "-o", "remount,ro", small_disk], check=True)
    trivia = world.store.add(TRIVIA)
    assert "Read-only file system" in world.cli("triage", code=1) + world.cli("serve", code=1)
    assert trivia in world.store.visible()


def test_a_store_replaced_mid_run_is_not_written_and_the_new_one_gets_its_own_snapshot(world):
    world.store.add(TRIVIA)
    other = MnemeStore(world.root / "other")
    key = other.add(TRIVIA)
    with (
        pytest.raises(KeeperError, check=saying("was replaced")),
        start_run(world.keeper(), "triage") as run,
        writing(run) as applier,
    ):
        plan = plan_triage(applier.store.visible().memories, run.keeper.settings, Known())
        world.store.folder.rename(world.root / "old")
        other.folder.rename(world.store.folder)
        applier.apply(plan.changes)
    assert world.store.visible() == {key}
    assert triage(world.keeper()).counts == {"archive": 1} and len(world.logged("snapshot.taken")) == 2


@pytest.mark.parametrize("cron", ["30 1 * * *", "30 2 * * *"], ids=["repeated hour", "skipped hour"])
def test_a_simulated_year_runs_each_slot_once_and_stays_bounded(world, long, cron):
    rng, zone = random.Random(1), ZoneInfo("America/New_York")
    pinned = world.store.add(TRIVIA, archived=1)
    restored = world.store.add(TRIVIA, archived=1)
    world.clock.set("2027-01-01T12:00Z")
    keeper = world.keeper(
        tz=zone.key, triage_cron=cron, purge_cron=cron, purge_on_schedule=True, history_days=40
    )
    pin(keeper, pinned)
    restore(keeper, restored)
    ticks, nights = Ticks(keeper), {"triage": Counter(), "purge": Counter()}

    def tick(night):
        seen = len(world.lines)
        ticks.triage(), ticks.nightly("purge")
        for line in world.lines[seen:]:
            if line["event"] == "job.finished":
                nights[line["job"]][night] += 1

    tick(None)
    days = [datetime(2027, 1, 2, tzinfo=zone) + timedelta(days=n) for n in range(365)]
    changes = [day for day in days if day.utcoffset() != (day + timedelta(days=1)).utcoffset()]
    awake = [day for day in days if day in changes or rng.random() < (0.9 if long else 0.05)]
    for day in awake:
        world.clock.set(day.isoformat())
        tick(None)  # one run for the nights that it slept through
        if rng.random() < 0.1:
            ticks = Ticks(keeper)
        world.store.add(TRIVIA, updated_at=keeper.now(), agent_scope=str(day))
        for _ in range(18):
            world.clock.advance(minutes=20)
            tick(day)
        if rng.random() < 0.2:  # set back past the slot, which then comes round again
            for hours in -6, 6:
                world.clock.advance(hours=hours)
                tick(day)
        if day == awake[5]:  # far into the future, and back
            for amount in 3000, -3000:
                world.clock.advance(days=amount)
                tick(None)
        (world.data / "replies" / f"{day.date()}.json").write_text("{}")
        ticks.upkeep()

    for counts in nights.values():
        assert 0 < counts.pop(None) <= len(days) - len(awake) + 1
        assert counts == dict.fromkeys(awake, 1)
    assert len(changes) == 2 and not world.logged("job.failed")
    assert world.store.row(pinned) and restored in world.store.visible()
    with keeper.ledger() as ledger:
        old = ledger.value(
            "SELECT count(*) FROM runs WHERE started < ?",
            (keeper.clock() - timedelta(days=41)).astimezone(UTC).isoformat(),
        )
        assert old <= 2 and ledger.value("SELECT count(*) FROM seen") <= len(world.store.rows())
    assert (
        len(list((world.data / "snapshots").iterdir())) <= 17
        and len(list((world.data / "replies").iterdir())) <= 1
    )
    print(f"nights: {len(awake)}; ledger: {(world.data / 'ledger.db').stat().st_size // 1024} KB")
