"""Batches sent to the real plugin: late, twice, damaged, and with either side killed."""

import json
import random
import shutil
import subprocess
import threading
import time
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from jobs.core.errors import KeeperError
from jobs.mneme.access import link, wire
from jobs.mneme.writing.operations import Increment, Insert
from jobs.mneme.writing.writes import write_operations
from jobs.purge.job import purge
from jobs.triage.job import triage
from jobs.undo.job import undo
from tests.end_to_end.test_faults import check_ledger_agrees, check_no_harm, fill
from tests.support.stores import TRIVIA
from tests.support.world import COMMAND, wait_for

COUNT = {"kind": "increment", "table": "counter", "where": [["name", "n"]], "column": "value"}
ONE_MORE = [Increment("counter", {"name": "n"}, "value")]
SKEWED_CLOCK = "const now = Date.now; Date.now = () => now() + {} * 3_600_000;"
REFUSED_RENAMES = """
const fs = require("node:fs"), rename = fs.renameSync;
let calls = 0;
fs.renameSync = (from, to) => {
  if (++calls % 3) throw Object.assign(new Error(), { code: "EPERM", syscall: "rename" });
  rename(from, to);
};"""
LATE_FILES = """
const fs = require("node:fs"), rename = fs.renameSync;
fs.renameSync = (from, to) => {
  if (to.endsWith(".json")) return rename(from, to);
  const data = fs.readFileSync(from), delay = to.endsWith(".copy") ? 150 : 20;
  fs.unlinkSync(from);
  fs.writeFileSync(to, data);
  queueMicrotask(() => fs.existsSync(to) && fs.truncateSync(to, data.length >> 1));
  if (to.endsWith(".answer")) fs.unlinkSync(to);
  setTimeout(() => fs.writeFileSync(to, data), delay);
};"""


@pytest.fixture(autouse=True)
def counter(world):
    world.set(store_access="plugin")
    world.store.sql("CREATE TABLE counter (name, value)")
    world.store.sql("INSERT INTO counter VALUES ('n', 0)")


def count(world):
    return world.store.sql("SELECT value FROM counter WHERE name = 'n'")[0]["value"]


def batch(plugin, *operations, **changes):
    """A request with a fresh ticket, which counts once and then does `operations`."""
    answer = plugin.send("read", {})
    ticket = {"session": answer["session"], "turn": answer["turn"], "inode": answer["copy"]["inode"]}
    units = [[COUNT], list(operations)]
    return (
        ticket
        | {"format": 1, "expiresMs": answer["nowMs"] + 60_000, "batch": {"units": units, "closing": []}}
        | changes
    )


def test_a_batch_that_is_delivered_again_applies_once_and_its_answer_stands(world, start_plugin):
    plugin, key = start_plugin(), uuid.uuid4().hex
    request = batch(plugin)
    first = plugin.send("commit", request, key)
    assert first["outcomes"] == [None, None]
    assert plugin.send("commit", request, key) == first
    assert plugin.send("commit", request)["refused"] == "outdated"
    plugin.kill()
    assert start_plugin().send("commit", request, key)["refused"] == "other_session"
    assert count(world) == 1


def test_a_batch_that_comes_after_a_later_read_or_its_expiry_is_not_applied(world, start_plugin):
    plugin = start_plugin()
    overtaken = batch(plugin)
    with world.keeper().store():
        assert plugin.send("commit", overtaken)["refused"] == "outdated"
    assert plugin.send("commit", batch(plugin, expiresMs=time.time() * 1000 - 1))["refused"] == "expired"
    assert count(world) == 0


def test_a_batch_that_expires_while_the_store_is_locked_is_not_applied(world, start_plugin, monkeypatch):
    start_plugin()
    monkeypatch.setattr(link, "LIFETIME_SECONDS", 0.3)
    with world.keeper().store() as store, world.store.locked_for(0.7), pytest.raises(KeeperError) as caught:
        write_operations(store, [ONE_MORE])
    assert caught.value.code == "plugin_slow"
    assert count(world) == 0


def test_a_malformed_or_oversized_batch_is_refused_whole(world, start_plugin):
    plugin = start_plugin()
    for operation in (
        None,
        COUNT | {"kind": "sql"},
        COUNT | {"table": "sqlite_master"},
        COUNT | {"table": "counter`; DROP TABLE memories; --"},
        COUNT | {"column": "value = 9, name"},
        COUNT | {"where": []},
        COUNT | {"where": [["name", {"among": [], "unlessIn": ["memories", "nothing"]}]]},
        COUNT | {"where": [["name", ["integer", "9" * 19]]]},
    ):
        assert plugin.send("commit", batch(plugin, operation))["refused"] == "malformed", operation
    for data in b"", b"null", b'{"format": 1', json.dumps(batch(plugin, format=2)).encode():
        assert plugin.send("commit", data)["refused"] == "malformed"
    assert plugin.send("commit", batch(plugin, padding="x" * 16_000_000))["refused"] == "oversized"
    assert plugin.send("commit", batch(plugin, inode="1"))["refused"] == "replaced"
    assert count(world) == 0


def test_large_units_are_sent_in_several_batches_and_one_too_large_is_skipped(
    world, start_plugin, monkeypatch
):
    start_plugin()
    monkeypatch.setattr(wire, "MAX_BATCH_BYTES", 3000)
    units = [[*ONE_MORE, Insert("counter", {"value": "x" * size})] for size in (1500, 1500, 4000, 1500)]
    with world.keeper().store() as store:
        assert write_operations(store, units) == [None, None, "too_large_to_send", None]
    assert count(world) == 3


def test_links_in_the_volume_lead_the_plugin_to_no_other_file(world, start_plugin):
    outside, folder = world.root / "outside", world.data / "store"
    outside.mkdir()
    folder.mkdir(parents=True)
    for name in "leader.lock", "plugin.json", "old.copy", "old.draft", f"{'a' * 32}.answer":
        (outside / name).write_text("{}")
        (folder / name).symlink_to(outside / name)
    plugin = start_plugin()
    for key, how in ("a" * 32, "symlink_to"), ("b" * 32, "hardlink_to"):
        (outside / key).write_text(json.dumps(batch(plugin)))
        getattr(folder / f"{key}.commit", how)(outside / key)
        assert plugin.answer(key, "commit")["refused"] == "malformed"
    before = {path.name: path.read_bytes() for path in outside.iterdir()}
    assert list(before.values()).count(b"{}") == 5
    folder.rename(world.root / "moved")
    folder.symlink_to(outside)
    time.sleep(0.4)
    plugin.stop()
    assert {path.name: path.read_bytes() for path in outside.iterdir()} == before
    assert count(world) == 0


@pytest.mark.parametrize(
    "preload",
    [SKEWED_CLOCK.format(5), SKEWED_CLOCK.format(-5), REFUSED_RENAMES, LATE_FILES],
    ids=["clock ahead", "clock behind", "refused renames", "late files"],
)
def test_an_awkward_host_changes_no_result(world, start_plugin, preload):
    start_plugin(preload=preload)
    key = world.store.add(TRIVIA)
    run = triage(world.keeper())
    assert world.store.visible() == set()
    undo(world.keeper(), run.id)
    assert world.store.visible() == {key}


def test_two_dsh_processes_and_busy_readers_apply_each_batch_once(world, start_plugin):
    leader, keeper, done = start_plugin(), world.keeper(), threading.Event()
    start_plugin(leads=False)

    def read():
        while not done.wait(0.02):
            with keeper.store() as store:
                store.counts()

    with ThreadPoolExecutor() as pool, keeper.store() as store:
        reader = pool.submit(read)
        try:
            for _ in range(15):
                write_operations(store, [ONE_MORE])
        finally:
            done.set()
        reader.result()
    session = leader.report()["session"]
    leader.kill()
    wait_for(lambda: leader.report()["session"] != session)
    with keeper.store() as store:
        write_operations(store, [ONE_MORE])
    assert count(world) == 16


def test_the_plugin_carries_on_in_a_volume_that_was_deleted(world, start_plugin):
    plugin = start_plugin()
    world.data.rename(world.root / "deleted")
    world.data.mkdir()
    wait_for(plugin.report)
    world.store.add(TRIVIA)
    assert triage(world.keeper()).counts == {"archive": 1}


def wait_for_a_request(rng, runner, plugin):
    """Mostly a batch, since a kill there leaves the most in doubt."""
    pattern, wanted = rng.choice(
        [("*.commit", 1), ("*.commit", 2), ("*.commit", 3), ("*.read", rng.randint(1, 6))]
    )
    seen = set()
    while runner.poll() is None and len(seen) < wanted:
        seen.update(plugin.folder.glob(pattern))
        time.sleep(0.001)
    time.sleep(rng.uniform(0, rng.choice([0.005, 0.02, 0.2])))


@pytest.mark.parametrize("victim", ["runner", "plugin"])
def test_killing_either_side_loses_nothing_and_the_ledger_settles(world, start_plugin, long, victim):
    rng, kills, reconciled = random.Random(13), Counter(), 0
    while kills.total() < (100 if long else 2):
        for plugin in world.plugins:
            plugin.kill()
        shutil.rmtree(world.data, ignore_errors=True)
        world.use_schema("later")
        merges, _ = fill(world.store, 60)
        world.store.write_mirror()
        original, keeper, plugin = world.store.rows(), world.keeper(), start_plugin()
        last_run = None
        for job, again in ("triage", triage), ("purge", purge), ("undo", undo):
            arguments = [last_run] if job == "undo" else []
            with subprocess.Popen([*COMMAND, job, *arguments, "--json"], stdout=subprocess.DEVNULL) as runner:
                wait_for_a_request(rng, runner, plugin)
                kills[job] += runner.poll() is None
                (runner if victim == "runner" else plugin).kill()
                check_no_harm(world.store, merges)
                if victim == "plugin":
                    plugin = start_plugin()
            again(keeper, *arguments)
            with keeper.ledger() as ledger:
                last_run = ledger.value("SELECT run FROM decisions WHERE unit ORDER BY id DESC")
            check_no_harm(world.store, merges)
            check_ledger_agrees(world, original)
            assert world.store.mirror_files() == world.store.expected_mirror("B")
            assert not [decision for decision in triage(keeper, dry_run=True).decisions if decision.writes]
        reconciled += len(world.logged("ledger.reconciled"))
        world.lines.clear()
    print(f"kills: {dict(kills)}; with writes in doubt: {reconciled}")
