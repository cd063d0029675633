import hashlib
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tarfile
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jobs.backup import job
from jobs.backup.job import back_up, backup_warnings
from jobs.backup.thinning import surplus
from jobs.core import host
from jobs.core.errors import KeeperError
from jobs.diary.watch import DiaryWatch
from jobs.purge.job import purge
from jobs.retention import tidy
from jobs.settings.load import save
from jobs.settings.schema import Settings
from jobs.triage.job import triage
from tests.support.stores import PROJECT, TRIVIA
from tests.support.world import COMMAND, program, saying

KEEP_ONE = {"backup_keep_daily": 0, "backup_keep_weekly": 0, "backup_keep_monthly": 0}


def new_backup(world, shelf, **settings):
    """Change something, back up, and return the new archive."""
    before = set(shelf.iterdir())
    world.store.add(TRIVIA)
    back_up(world.keeper(**settings))
    (archive,) = set(shelf.iterdir()) - before
    return archive


def old_backup(world, shelf):
    """One that the next backup would replace."""
    world.clock.advance(days=-3)
    archive = new_backup(world, shelf, **KEEP_ONE)
    world.clock.advance(days=3)
    return archive


def members(archive):
    with tarfile.open(archive) as tar:
        return {member.name: tar.extractfile(member).read() for member in tar}


def test_a_backup_outlasts_a_rename_that_is_refused_for_a_moment(world, shelf, refusing_renames):
    refused = refusing_renames(shelf)
    assert {new_backup(world, shelf)} == refused


def spoil(archive):
    """Damage that only reading to the end shows."""
    archive.write_bytes(archive.read_bytes()[:-9])


def test_tar_opens_a_private_archive_that_holds_everything_with_checksums(world, shelf):
    keeper = world.keeper(llm_api_key="our-own-key")
    DiaryWatch(keeper).record_verdict("unsure", "理由")
    save(keeper.volume, {"person": "小禾"})
    keeper.volume.token.write_text("our-own-token")
    (world.diary / "照片.jpg").write_bytes(b"\xff\xd8")
    archive = new_backup(world, shelf)
    (out := world.root / "out").mkdir()
    subprocess.run([program("tar"), "xzf", archive, "-C", out], check=True)
    files = {path.relative_to(out).as_posix(): path.read_bytes() for path in out.rglob("*") if path.is_file()}
    listed = json.loads(files.pop("manifest.json"))["files"]
    assert archive.stat().st_mode & 0o777 == 0o600
    assert set(files) == {
        "memory/memory.db", "memories.jsonl", "state.json", "keeper/ledger.db", "keeper/settings.json",
        "keeper/diary-changes.json", "diary/我是谁.md", "diary/2026/12/2026-12-05-日记.md", "diary/照片.jpg",
    }  # fmt: skip
    assert {name: item["sha256"] for name, item in listed.items()} == {
        name: hashlib.sha256(data).hexdigest() for name, data in files.items()
    }
    assert not any(b"our-own" in data for data in files.values())
    assert not list(world.data.glob(".backup*"))


def test_the_json_lines_hold_every_row_even_one_in_the_wal_or_a_malformed_one(world, shelf):
    with closing(sqlite3.connect(world.store.path)) as dsh:
        dsh.execute("SELECT count(*) FROM memories")
        world.store.add(PROJECT, id="archived", archived=1, tags=["甲"], embedding="[0.1]")
        world.store.add(id="odd", title=b"\xb0\xa1", content="两行\n文字", tags="{")
        dsh.execute("BEGIN IMMEDIATE")  # a backup needs no lock that a writer holds
        back_up(world.keeper())
    lines = members(next(shelf.iterdir()))["memories.jsonl"].splitlines()
    rows = {row["id"]: row for row in map(json.loads, lines)}
    assert len(rows) == 3
    assert rows["archived"]["tags"] == ["甲"]
    assert "embedding" not in rows["archived"]
    assert [rows["odd"][key] for key in ("title", "content", "tags")] == ["\ufffd\ufffd", "两行\n文字", "{"]


def test_an_idle_night_writes_nothing_and_each_kind_of_change_writes_a_backup(world, shelf):
    keeper = world.keeper()

    def night():
        world.clock.advance(days=1)
        triage(keeper, "schedule")
        purge(keeper, "schedule")
        tidy(keeper)
        back_up(keeper, "schedule")
        return len(world.logged("backup.created"))

    changes = [
        lambda: world.store.add(PROJECT),
        lambda: world.write_diary("我是谁.md", text="改过了。"),
        lambda: (world.diary / "我是谁.md").unlink(),
        lambda: DiaryWatch(keeper).record_verdict("unsure", "理由"),
        lambda: world.cli("pin", min(world.store.visible())),
        lambda: save(keeper.volume, {"person": "小禾"}),
    ]
    for count, change in enumerate(changes, 1):
        change()
        assert night() == count
        assert night() == count


def test_a_rotten_newest_backup_is_written_again_and_reported(world, shelf):
    spoil(first := new_backup(world, shelf))
    back_up(keeper := world.keeper())
    assert len(list(shelf.iterdir())) == 2
    assert world.logged("backup.damaged", file=first.name)
    with keeper.ledger() as ledger:
        assert backup_warnings(keeper, ledger) == [{"code": "backup_rotten", "count": "1"}]


def test_a_year_of_nights_leaves_the_days_weeks_and_months():
    times = [datetime(2026, 12, 31, 4, tzinfo=UTC) - timedelta(days) for days in range(400)]
    kept = [f"{time:%m-%d}" for place, time in enumerate(times) if place not in surplus(times, Settings())]
    days, weeks = [f"12-{day}" for day in range(31, 24, -1)], ["12-20", "12-13"]
    months = [
        "11-30",
        "10-31",
        "09-30",
        "08-31",
        "07-31",
        "06-30",
        "05-31",
        "04-30",
        "03-31",
        "02-28",
        "01-31",
    ]
    assert kept == days + weeks + months


@given(st.lists(st.integers(1, 2000), min_size=1, max_size=40), st.tuples(*[st.integers(0, 4)] * 3))
def test_thinning_each_night_keeps_the_newest_and_ends_as_thinning_once_would(gaps, counts):
    settings = Settings(**dict(zip(KEEP_ONE, counts, strict=True)))

    def thinned(times):
        return [time for place, time in enumerate(times) if place not in surplus(times, settings)]

    now, every, kept = datetime(2026, 1, 1, tzinfo=UTC), [], []
    for hours in gaps:
        now += timedelta(hours=hours)
        every, kept = [now, *every], thinned([now, *kept])
    assert kept[0] == now
    assert kept == thinned(every)


@pytest.mark.direct_only
def test_thinning_spares_what_is_not_ours_and_what_a_wrong_clock_dated(world, shelf):
    old = new_backup(world, shelf)
    renamed = shutil.copy(old, shelf / "before-moving.tar.gz")
    (lookalike := shelf / "dsh-keeper-20200101-000000-abcdef.tar.gz").write_text("mine")
    another_services = new_backup(world, shelf, data_dir=world.root / "second")
    world.clock.advance(days=3650)
    future = new_backup(world, shelf, data_dir=world.data)
    world.clock.advance(days=-3647)
    newest = new_backup(world, shelf, **KEEP_ONE)
    assert set(shelf.iterdir()) == {renamed, lookalike, another_services, future, newest}


def test_a_damaged_backup_takes_the_place_of_no_good_one(world, shelf):
    good = new_backup(world, shelf, backup_keep_daily=2, backup_keep_weekly=0, backup_keep_monthly=0)
    world.clock.advance(days=1)
    spoil(damaged := new_backup(world, shelf))
    world.clock.advance(days=2)
    newest = new_backup(world, shelf)
    assert set(shelf.iterdir()) == {good, damaged, newest}


@pytest.mark.parametrize("leaves_mount_point", [True, False])
def test_an_unplugged_backup_folder_fails_loudly(world, shelf, leaves_mount_point):
    new_backup(world, shelf)
    shelf.rename(world.root / "away")
    if leaves_mount_point:
        shelf.mkdir()
    with pytest.raises(KeeperError, check=saying("onnect its disk")):
        back_up(world.keeper(), "schedule")
    assert world.logged("job.failed", job="backup")
    assert not list(shelf.glob("*"))
    shelf.mkdir(exist_ok=True)
    assert "Wrote and verified" in world.cli("backup", "create", "--afresh")


@pytest.mark.parametrize("gone", ["store", "diary", "entries"])
@pytest.mark.direct_only
def test_no_backup_is_made_while_a_part_is_away(world, shelf, gone):
    DiaryWatch(world.keeper()).check()
    whole = old_backup(world, shelf)
    shutil.rmtree(world.store.folder if gone == "store" else world.diary)
    if gone == "entries":
        world.diary.mkdir()
    with pytest.raises(KeeperError, check=saying(r"memory folder|diary folder")):
        back_up(world.keeper())
    assert list(shelf.iterdir()) == [whole]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file sizes")
def test_a_full_disk_fails_loudly_and_costs_no_older_backup(world, shelf):
    import resource

    older = old_backup(world, shelf)
    (world.diary / "照片.jpg").write_bytes(os.urandom(2_000_000))
    done = subprocess.run(
        [*COMMAND, "backup", "create"],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, 1_000_000)),
    )
    assert done.returncode == 1
    assert "No backup could be written" in done.stderr
    assert list(shelf.iterdir()) == [older]


def test_a_backup_that_does_not_read_back_never_counts(world, shelf, monkeypatch):
    older, write = old_backup(world, shelf), job.write_archive
    monkeypatch.setattr(job, "write_archive", lambda draft, *rest: (write(draft, *rest), spoil(draft)))
    with pytest.raises(KeeperError, check=saying("did not read back")):
        new_backup(world, shelf)
    assert list(shelf.iterdir()) == [older]


@pytest.mark.parametrize("text", ["短", "写着写着，又加了一句。"])
def test_an_entry_written_during_the_backup_is_packed_whole(world, shelf, monkeypatch, text):
    write = job.write_archive
    monkeypatch.setattr(
        job, "write_archive", lambda *given: (world.write_diary("我是谁.md", text=text), write(*given))
    )
    assert members(new_backup(world, shelf))["diary/我是谁.md"] == text.encode()


@pytest.mark.direct_only
def test_our_own_folders_inside_the_diary_stay_out_and_offloaded_files_are_reported(world, shelf):
    inside = shelf.rename(world.diary / "备份")
    (world.diary / ".2026-12-01-日记.md.icloud").touch()
    (world.diary / "loop").symlink_to(".")
    (world.diary / "nowhere").symlink_to("gone")
    new_backup(world, inside, backup_dir=inside, data_dir=world.diary / "keeper")
    packed = [name for name in members(new_backup(world, inside)) if name.startswith("diary/")]
    assert packed == ["diary/我是谁.md", "diary/2026/12/2026-12-05-日记.md"]
    assert world.logged("backup.incomplete", level="warning", count=2, links=1)


def test_a_folder_named_by_hand_is_never_thinned_and_the_list_speaks_chinese(world, shelf):
    archive = new_backup(world, shelf, cli_language="zh", **KEEP_ONE)
    (stick := world.root / "stick").mkdir()
    world.clock.advance(days=-3)
    back_up(world.keeper(), folder=stick)
    world.store.add(PROJECT)
    assert "已写入并校验" in world.cli("backup", "create", "--to", stick)
    assert len(list(stick.iterdir())) == 2
    listed = world.cli("backup", "list")
    assert listed.startswith(archive.name)
    assert "记忆 2 条  日记文件 2 个" in listed


def warnings(world):
    keeper = world.keeper()
    with keeper.ledger() as ledger:
        return [warning["code"] for warning in backup_warnings(keeper, ledger)]


@pytest.mark.direct_only
def test_recent_backups_stay_and_a_burst_keeps_both_its_ends(world, shelf):
    burst = [new_backup(world, shelf, **KEEP_ONE) for _ in range(22)]
    assert set(shelf.iterdir()) == {*burst[:10], *burst[-10:]}
    world.clock.advance(hours=48)
    assert [new_backup(world, shelf)] == list(shelf.iterdir())


@pytest.mark.parametrize("emptied", ["store", "diary"])
@pytest.mark.direct_only
def test_the_backup_from_before_a_sharp_fall_stays_and_health_warns_for_a_week(world, shelf, emptied):
    days = [f"2026-11-{day}-日记.md" for day in range(10, 20)]
    world.write_diary(*days)
    good = new_backup(world, shelf, **KEEP_ONE)
    if emptied == "store":
        world.store.sql("DELETE FROM memories")
    else:
        for name in days:
            (world.diary / name).unlink()
    assert f"far fewer memories or diary files than in {good}" in world.cli("backup", "create")
    world.clock.advance(days=3)
    back_up(world.keeper())
    assert warnings(world) == ["backup_shrunk"]
    world.clock.advance(days=5)
    back_up(world.keeper())
    assert warnings(world) == []
    world.write_diary(*days)
    for _ in range(3):
        world.clock.advance(days=40)
        new_backup(world, shelf)
    assert good.exists()
    assert len(list(shelf.iterdir())) == 3


@pytest.mark.parametrize(("away", "cause"), [("offloaded", "in iCloud"), ("linked", "cannot be reached")])
@pytest.mark.direct_only
def test_the_last_backup_of_a_diary_file_stays_while_the_file_is_away(world, shelf, away, cause):
    outside = (world.diary / "2026").rename(world.root / "outside")
    (world.diary / "2026").symlink_to(outside)
    new_backup(world, shelf, **KEEP_ONE)
    whole = new_backup(world, shelf)
    here = world.diary / "我是谁.md" if away == "offloaded" else outside
    there = here.rename(here.with_name(f".{here.name}.icloud"))
    assert cause in world.cli("backup", "create")
    world.clock.advance(days=3)
    assert {whole, new_backup(world, shelf)} == set(shelf.iterdir())
    assert warnings(world) == ["backup_incomplete"]
    there.rename(here)
    world.clock.advance(days=3)
    assert [new_backup(world, shelf)] == list(shelf.iterdir())


@pytest.mark.direct_only
def test_in_the_image_only_a_folder_mounted_from_the_host_takes_a_backup(world, shelf, monkeypatch):
    (scratch := world.root / "tmp").mkdir()
    (mounted := world.root / "out").mkdir()
    (table := world.root / "mountinfo").write_text(
        f"1 0 0:1 / / ro - overlay overlay ro\n2 1 0:2 / {scratch} rw - tmpfs tmpfs rw\n"
        f"3 1 8:2 /me/stick {mounted} rw - ext4 /dev/sda2 rw\n"
    )
    monkeypatch.setattr(host, "MOUNT_TABLE", table)
    monkeypatch.setenv("DSH_KEEPER_IMAGE", "1")
    keeper = world.keeper(store_access="direct")
    for folder in scratch, world.root / "only on the host", shelf:
        with pytest.raises(KeeperError, check=saying("only mounted folders")):
            back_up(keeper, folder=folder)
    back_up(keeper, folder=mounted)
    assert len(list(mounted.iterdir())) == 1


@pytest.mark.parametrize("data", [b"ruined" * 1000, b""], ids=["ruined", "empty"])
@pytest.mark.direct_only
def test_a_damaged_store_points_to_restoring(world, shelf, data):
    world.store.path.write_bytes(data)
    assert "backup restore`" in world.cli("backup", "create", code=1)
