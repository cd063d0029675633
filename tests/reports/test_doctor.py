import sqlite3
from contextlib import closing

import pytest

from jobs.brief.index import index_path
from jobs.brief.job import refresh_brief
from jobs.reports.doctor.examination import examine
from jobs.triage.job import triage
from tests.support.stores import ALLERGY, TRIVIA, UNCLEAR, MnemeStore

BRACES = {"title": "模板", "content": "你好 {{name}}"}


def problems(world, check):
    found = examine(world.keeper())
    return [(f.level, f.message) for f in found if f.check == check and f.level != "ok"]


def contents(world):
    return {path: path.is_file() and path.read_bytes() for path in world.root.rglob("*")}


def test_doctor_finds_problems_and_gives_their_fixes(world, model):
    world.use_schema("0.6")
    braces = world.store.add(BRACES)
    world.store.write_mirror("C")
    world.write_diary("2026-1-1.md")
    model.reply = lambda items: 401
    assert "--model" in world.cli("doctor", code=1)
    assert not model.requests
    report = world.cli("doctor", "--model", code=1)
    for expected in (
        braces,
        "Remove the braces",
        "format C (en)",
        "diary rename",
        "dsh-keeper init",
        "llmApiKey",
    ):
        assert expected in report
    assert model.batches == [[]]


@pytest.mark.parametrize("ledger", ["absent", "empty", "sound", "damaged"])
def test_doctor_creates_and_changes_nothing(world, ledger):
    world.store.add_all([TRIVIA, UNCLEAR])
    world.store.write_mirror()
    world.write_diary("2026-01-01-日记.md")
    if ledger == "sound":
        triage(world.keeper())
    elif ledger != "absent":
        world.data.mkdir()
        (world.data / "ledger.db").write_bytes(b"" if ledger == "empty" else b"no database" * 100)
    before = contents(world)
    world.cli("doctor", code=int(ledger == "damaged"))
    assert contents(world) == before


def test_a_volume_that_cannot_be_made_is_an_error(world):
    world.data.touch()
    assert [level for level, _ in problems(world, "volume")] == ["error"]


def test_braces_are_no_problem_where_mneme_escapes_them_or_never_injects_them(world):
    world.store.add(BRACES)
    assert problems(world, "store") == []
    world.use_schema("0.6")
    world.store.add(BRACES, type="history")
    assert problems(world, "store") == []


def test_an_unknown_table_that_points_at_memories_is_named(world):
    with closing(sqlite3.connect(world.store.path)) as db:
        db.execute("CREATE TABLE bookmarks (target TEXT REFERENCES memories (id))")
    ((level, message),) = problems(world, "store")
    assert level == "warning"
    assert "bookmarks" in message


def test_an_entry_with_a_secret_is_named_by_its_id_alone(world):
    secret = "Tq7" + "wintermelon" + "42"
    key = world.store.add(title="邮箱", content=f"邮箱密码是 {secret}")
    ((_, message),) = problems(world, "store")
    assert key in message
    assert secret not in message


def test_with_no_model_doctor_offers_dshs_own_and_says_what_it_would_be_sent(world):
    (advice,) = [found.message for found in examine(world.keeper()) if found.check == "model"]
    assert f"`llmProvider: dsh` in {world.data / 'keeper.yml'}" in advice
    assert "never the diary" in advice


def test_a_trial_with_dsh_closed_is_only_a_warning(world, monkeypatch):
    monkeypatch.setattr("jobs.llm.providers.dsh.PICKUP_SECONDS", 0.01)
    assert examine(world.keeper(llm_provider="dsh"), try_model=True)[-1].level == "warning"


def test_a_deleted_ledger_and_a_second_volume_are_errors_before_any_job_has_noticed(world):
    world.store.add(TRIVIA)
    triage(world.keeper())
    (world.data / "ledger.db").unlink()
    assert [level for level, _ in problems(world, "volume")] == ["error"]
    world.set(data_dir=world.root / "second")
    assert problems(world, "volume") == []
    assert "--confirm-ledger-loss" in problems(world, "store")[0][1]
    assert not (world.root / "second").exists()


def test_an_index_that_is_unbuilt_outdated_or_damaged_is_named_once(world):
    def said():
        return [found.message for found in examine(world.keeper()) if "brief" in found.message + found.check]

    assert ["Not built yet" in message for message in said()] == [True]
    refresh_brief(world.keeper())
    assert problems(world, "brief") == []
    world.store.add(ALLERGY)
    assert ["have changed since" in message for message in said()] == [True]
    path = index_path(world.keeper().volume)
    path.write_bytes(path.read_bytes()[:-9])
    assert ["missing or damaged" in message for message in said()] == [True]
    world.set(brief_chars=0, recall_entries=0)
    assert problems(world, "brief") == []


def test_two_stores_are_a_warning_until_one_is_named(world, monkeypatch):
    monkeypatch.setenv("HOME", str(world.root))
    monkeypatch.delenv("KEEPER_MEMORY_DIR")
    for home in ".dsh", ".mneme":
        (world.root / home).mkdir()
        MnemeStore(world.root / home / "memory")
    ((level, message),) = problems(world, "store")
    assert level == "warning"
    assert f"another store in {world.root / '.dsh/memory'}. Only {world.root / '.mneme/memory'}" in message
    world.set(memory_dir="~/.dsh/memory")
    assert problems(world, "store") == []
