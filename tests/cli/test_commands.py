import json
import os
import pty
import subprocess
from pathlib import Path

import pytest

from jobs.ledger.schema import FORMAT
from jobs.reports.summary import describe
from jobs.undo.job import restore
from jobs.wording.catalogue import say
from tests.support.stores import LONG, SHORT, TRIVIA, UNCLEAR, MnemeStore
from tests.support.world import COMMAND, check_documented, wait_for


def on_a_terminal(*arguments, typed=""):
    ours, theirs = pty.openpty()
    process = subprocess.Popen([*COMMAND, *arguments], stdin=theirs, stdout=theirs, stderr=theirs)
    os.close(theirs)
    os.write(ours, typed.encode())
    output = b""
    with os.fdopen(ours, "rb", buffering=0) as terminal, pytest.raises(OSError):  # how Linux ends a terminal
        while True:
            output += terminal.read(4096)
    assert process.wait() == 0
    return output.decode()


def test_triage_history_undo_and_restore_work_from_the_command_line(world):
    trivia, short, long = world.store.add_all([TRIVIA | {"title": "想吃\x1b[2J面"}, SHORT, LONG])
    preview = world.cli("triage", "--dry-run")
    assert "preview only" in preview and "\x1b" not in preview and len(world.store.visible()) == 3
    check_documented(lines := [json.loads(line) for line in world.cli("triage", "--json").splitlines()])
    assert [lines[0]["event"], lines[-1]["event"]] == ["job.started", "job.finished"]
    assert lines[0]["run"] in world.cli("history") and "\x1b" not in world.cli("history")
    (record,) = json.loads(world.cli("history", short, "--json"))
    assert (record["action"], record["into"], record["before"]["content"]) == (
        "merge",
        long,
        SHORT["content"],
    )
    world.cli("restore", trivia)
    assert "already as it was" in world.cli("undo", lines[0]["run"])
    assert len(world.store.visible()) == 3


def test_review_lists_without_a_terminal_and_asks_on_one(world):
    first, second, third = world.store.add_all([UNCLEAR | {"agent_scope": scope} for scope in "abc"])
    assert "plan 0/3" in on_a_terminal("triage")
    assert world.cli("review", "--all").count(UNCLEAR["content"]) == 3
    world.cli("review", "--move", first)
    on_a_terminal("review", "--all", typed="archive\nskip\n")
    assert world.store.visible() == {first, third} and world.store.row(second)["archived"]
    assert [case["entries"][0]["id"] for case in json.loads(world.cli("review", "--all", "--json"))] == [
        third
    ]


def test_commands_that_change_no_entry_say_what_they_did(world):
    key = world.store.add(UNCLEAR)
    assert key[:8] in world.cli("pin", key)
    assert "No model was asked" in world.cli("triage", "--ask-model")
    assert "is named twice" in world.cli("review", "--merge", key, key[:8], code=2)
    world.write_diary("3-4-2026.md")
    assert "ambiguous date: 1." in world.cli("diary", "rename", "--apply", code=1)


def test_messages_name_the_containers_folders_as_on_the_host(monkeypatch):
    monkeypatch.setenv("HOST_MEMORY_DIR", "~/记忆")
    assert "~/记忆/memory.db" in say("en", "doctor.schema", path=Path("/memory/memory.db"), columns="")
    assert say("en", "doctor.schema", path=Path("/memory2"), columns="").startswith("/memory2 ")


def test_failures_exit_1_and_bad_settings_2_with_json_if_asked(world):
    world.store.path.unlink()
    assert "There is no memory.db" in world.cli("triage", code=1)
    assert '"reason": "store_missing"' in world.cli("persona", "list", "--json", code=1)
    assert "There is no memory.db" in world.cli("status")
    assert "No diary folder" in world.cli("diary", "check", code=2)
    world.set(purge_days=0)
    assert "purgeDays" in world.cli("purge", code=2)


def test_a_newer_ledger_is_refused_and_left_as_it_is(world):
    world.cli("triage")
    ledger = MnemeStore(world.data, schema=None)
    ledger.path = world.data / "ledger.db"
    assert ledger.sql("PRAGMA user_version") == [{"user_version": FORMAT}]
    ledger.sql(f"PRAGMA user_version = {FORMAT + 1}")
    before = ledger.path.read_bytes()
    assert "Upgrade dsh-keeper" in world.cli("triage", code=1) and "Upgrade dsh-keeper" in world.cli(
        "serve", code=1
    )
    assert ledger.path.read_bytes() == before


def test_status_doctor_and_health_speak_the_chosen_language_but_their_json_does_not(world):
    commands = {"status": 0, "doctor": 0, "health": 1}
    world.set(cli_language="zh")
    for name, code in commands.items():
        assert "dsh-keeper 没有在运行" in world.cli(name, code=code)
    assert "【正常】时区：UTC" in world.cli("doctor")
    assert "The runner is not running" in world.cli("doctor", "--json")
    assert json.loads(world.cli("health", "--json", code=1))["status"] == "unhealthy"


def test_a_summary_masks_a_secret_that_a_title_holds_or_repeats(world):
    secret = "Tq7" + "wintermelon" + "42"
    stated = world.store.add(title=f"密码是 {secret}", content="家里的路由器。", archived=1)
    repeated = world.store.add(title=secret, content=f"邮箱密码是 {secret}", archived=1)
    for key in stated, repeated:
        assert secret not in "".join(describe(restore(world.keeper(), key), "en"))


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_root_leaves_every_file_to_the_owner_of_the_store(world):
    world.store.add_all([TRIVIA, UNCLEAR])
    world.store.write_mirror()
    world.write_diary("2026-01-01-日记.md")
    for folder in world.store.folder, world.diary:
        for path in folder, *folder.iterdir():
            os.chown(path, 1234, 1234)
    world.cli("triage")
    world.cli("diary", "verdict", "not-yet", "才刚认识")
    server = world.serve()
    wait_for(lambda: world.text("memory.md") or world.text("diary-changes.json"))
    assert server.stop() == 0
    assert TRIVIA["title"] not in world.store.mirror_files()["preferences.md"]
    made = [
        path for folder in world.root.iterdir() if folder.is_dir() for path in (folder, *folder.rglob("*"))
    ]
    assert {path.stat().st_uid for path in made} == {1234}

    os.chown(world.data / "ledger.db", 0, 0)
    assert "Owners differ" in world.cli("doctor", code=1)
