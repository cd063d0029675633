"""Which way to the store is chosen, and what happens while DSH is away."""

import json
import os
import shutil
import sys
import time

import pytest

from jobs.core import host
from jobs.core.errors import KeeperError
from jobs.mneme.access import choice, report
from jobs.runner.activity import Activity
from jobs.triage.job import triage
from jobs.wording.problems import describe_error
from tests.support.stores import ALLERGY, PROJECT, TRIVIA
from tests.support.world import saying, wait_for


def mount(world, monkeypatch, kind, root="/"):
    table = world.root / "mountinfo"
    table.write_text(f"1 0 0:1 {root} / rw - {kind} disk rw\n")
    monkeypatch.setattr(host, "MOUNT_TABLE", table)


def way(world):
    found = world.keeper().access.way()
    return found.name, found.reason


def failure(world):
    with pytest.raises(KeeperError) as caught:
        triage(world.keeper())
    return caught.value


def copies(world):
    return sorted(path.name for path in (world.data / "store").glob("*.copy"))


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("ext4", ("direct", "local_disk")),
        ("virtiofs", ("plugin", "shared_mount")),
        ("fuse.newshare", ("plugin", "unknown_mount")),
    ],
)
def test_with_no_plugin_only_a_known_local_file_system_is_opened(world, monkeypatch, kind, expected):
    mount(world, monkeypatch, kind)
    assert way(world) == expected


@pytest.mark.parametrize(
    ("folder", "kernel", "root", "name"),
    [
        ("/home/me/memory", "6.8.0-generic", "/home/me/memory", "direct"),
        ("C:\\Users\\me\\memory", "6.6-microsoft-standard-WSL2", "/shares/1", "plugin"),
        ("/Users/me/memory", "6.8.0", "/shares/1", "plugin"),
        ("/home/me/memory", "6.10-linuxkit", "/shares/1", "plugin"),
        ("", "6.10-linuxkit", "/docker/volumes/dsh/_data", "direct"),
    ],
)
def test_a_synchronised_share_is_not_taken_for_a_local_disk(world, monkeypatch, folder, kernel, root, name):
    mount(world, monkeypatch, "ext4", root)
    monkeypatch.setenv("DSH_KEEPER_IMAGE", "1")
    monkeypatch.setenv("HOST_MEMORY_DIR", folder)
    monkeypatch.setattr(choice.platform, "release", lambda: kernel)
    world.set(memory_dir="/memory")
    assert way(world)[0] == name


def test_the_plugins_report_outweighs_what_the_mount_looks_like(world, monkeypatch, start_plugin):
    plugin = start_plugin()
    plugin.stop()
    report = plugin.report()

    def with_report(**changes):
        (plugin.folder / "plugin.json").write_text(json.dumps(report | changes))
        return way(world)

    mount(world, monkeypatch, "fuse.newshare")
    assert with_report() == ("direct", "same_kernel")
    mount(world, monkeypatch, "ext4")
    other_boot = {"platform": sys.platform, "bootId": "another"}
    assert with_report(host={"platform": "win32", "bootId": None}) == ("plugin", "other_system")
    assert with_report(host=other_boot, closed=False) == ("plugin", "other_system")
    assert with_report(host=other_boot) == ("direct", "local_disk")  # from before a reboot
    monkeypatch.setenv("DSH_KEEPER_IMAGE", "1")
    other_folder = report["store"] | {"folder": report["store"]["folder"] | {"inode": "1"}}
    assert with_report(host=other_boot, store=other_folder) == ("plugin", "other_files")


def test_a_plugin_that_names_another_store_is_never_used_and_stops_no_direct_user(world, start_plugin):
    world.store.add(TRIVIA)
    start_plugin(shutil.copytree(world.store.folder, world.root / "copy"))
    assert way(world) == ("direct", "local_disk")
    with (
        pytest.raises(KeeperError, check=saying("serves the store in")),
        world.keeper(store_access="plugin").store(),
    ):
        pass
    world.set(store_access="auto")
    assert triage(world.keeper()).counts == {"archive": 1}
    assert copies(world) == []


def test_a_missing_plugin_is_named(world):
    world.set(store_access="plugin")
    assert failure(world).code == "plugin_missing"


def test_the_runner_never_opens_the_stores_files(world, start_plugin):
    start_plugin()
    world.set(store_access="plugin")
    key = world.store.add(TRIVIA)
    world.store.write_mirror()
    opened, listening = [], True
    sys.addaudithook(
        lambda event, details: (
            listening and event in ("open", "sqlite3.connect") and opened.append(details[0])
        )
    )
    triage(world.keeper())
    listening = False
    assert any(".copy" in str(name) for name in opened)
    assert [name for name in opened if "memory.db" in str(name)] == []
    assert key not in world.store.visible()


def test_with_dsh_closed_jobs_wait_and_pages_get_the_last_copy(world, start_plugin):
    plugin = start_plugin()
    keeper = world.keeper(store_access="plugin")
    key = world.store.add(ALLERGY)
    triage(keeper)
    plugin.stop()
    an_hour_ago = time.time() - 3600
    os.utime(plugin.folder / copies(world)[0], (an_hour_ago, an_hour_ago))
    later = world.store.add(TRIVIA)
    assert keeper.access.waits_for_dsh()
    assert "Start DSH" in describe_error(failure(world), "en")
    with keeper.store(stale_ok=True) as store:
        assert store.stale
        assert store.ids() == {key}
        assert store.copied_at.timestamp() == pytest.approx(an_hour_ago, abs=1)
    start_plugin()
    assert [decision.memory for decision in triage(keeper).decisions if decision.writes] == [later]


def test_a_killed_dsh_is_noticed_once_for_every_process(world, monkeypatch, start_plugin):
    start_plugin().kill()
    keeper = world.keeper(store_access="plugin")
    with monkeypatch.context() as impatient:
        impatient.setattr(report, "SILENCE_SECONDS", 0.2)
        assert failure(world).code == "dsh_closed"
        assert keeper.access.change_token() is None
    report._first_seen.clear()
    assert keeper.access.waits_for_dsh()
    start_plugin()
    assert not keeper.access.waits_for_dsh()


def test_an_idle_store_is_not_copied_and_new_entries_are_noticed(world, start_plugin):
    plugin = start_plugin()
    activity = Activity(world.keeper(store_access="plugin", debounce_ms=60_000))
    wait_for(lambda: not activity.poll())
    made, beat = copies(world), plugin.report()["beat"]
    wait_for(lambda: plugin.report()["beat"] > beat)
    assert not activity.poll()
    with world.keeper().store():
        assert copies(world) == made
    world.store.add_all([TRIVIA, ALLERGY, PROJECT])
    activity.turn_ended()
    assert activity.is_due()
    assert len(copies(world)) == 1


def test_compacting_directly_removes_a_copy_that_the_plugin_left(world, start_plugin):
    plugin = start_plugin()
    triage(world.keeper(store_access="plugin"))
    plugin.stop()
    assert len(copies(world)) == 1
    assert world.keeper(store_access="direct").access.compact()
    assert copies(world) == []
