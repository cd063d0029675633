import json

import pytest

from jobs.brief import reading
from jobs.brief.index import index_path, read_index
from jobs.brief.job import build_brief
from jobs.brief.telling import brief_of
from jobs.engine.pins import pin
from jobs.reports.status.overview import overview
from tests.support.driving import health, metrics, runner, step
from tests.support.stores import ALLERGY, PROJECT, TRIVIA


@pytest.mark.parametrize("way", ["direct", "plugin"])
def test_a_build_leaves_the_store_alone_and_keeps_no_secret_and_logs_no_text(world, build):
    password = "".join(["Kq7", "vT2m", "Xw9"])
    overview_of_mneme = {"type": "summary", "title": "总览", "content": "用户住在一个已经忘掉的地方。"}
    world.store.add_all(
        [ALLERGY, PROJECT, overview_of_mneme, {"title": "邮箱", "content": f"邮箱密码是 {password}"}]
    )
    before = world.store.rows()
    index = build()
    assert world.store.rows() == before
    assert index_path(world.keeper().volume).stat().st_mode & 0o077 == 0
    assert (
        password.lower()
        not in (world.text("brief.jsonl") + str((world.data / "ledger.db").read_bytes())).lower()
    )
    (line,) = world.logged("brief.built")
    assert (line["entries"], line["withheld"], line["brief_entries"], line["left_out"]) == (2, 2, 2, 0)
    assert line["brief_chars"] == len(brief_of(index).text)
    assert "芒果" not in json.dumps(world.lines, ensure_ascii=False)


def test_the_command_says_what_it_built_and_a_dry_run_writes_nothing(world):
    world.store.add(ALLERGY)
    assert "Entries in the brief: 1" in world.cli("brief", "--dry-run")
    assert not (world.data / "brief.jsonl").exists()
    events = [json.loads(line)["event"] for line in world.cli("brief", "--json").splitlines()]
    assert events == ["job.started", "brief.built", "job.finished"]
    assert ALLERGY["content"] in world.text("brief.jsonl")


def test_an_entry_is_read_once_until_it_changes(world, build, monkeypatch):
    read, real = [], reading.passages
    monkeypatch.setattr(
        reading, "passages", lambda memory, opening: read.append(memory.id) or real(memory, opening)
    )
    ids = world.store.add_all([ALLERGY, PROJECT])
    assert build().items == build().items
    world.store.update(ids[0], content="用户对菠萝过敏。")
    assert "菠萝" in brief_of(build()).text
    assert sorted(read) == sorted([*ids, ids[0]])


def test_serve_builds_after_each_change_that_matters_and_at_no_other_time(world):
    key = world.store.add(TRIVIA)
    ticks = runner(world, now=None, enabled=False)

    def after_a_tick():
        step(world, ticks, seconds=1)
        return len(world.logged("brief.built")), brief_of(read_index(ticks.keeper.volume)).text

    assert after_a_tick() == (1, "")
    world.store.sql("CREATE TABLE recall_runs (id)")
    world.store.update(key, embedding="[1]", updated_at=world.store.row(key)["updated_at"])
    assert after_a_tick() == (1, "")
    pin(world.keeper(), key)
    assert TRIVIA["content"] in after_a_tick()[1]
    world.store.add(ALLERGY)
    assert ALLERGY["content"] in after_a_tick()[1]
    ticks.keeper.configuration = world.keeper(language="en").configuration
    assert "Health and safety" in after_a_tick()[1]
    index_path(ticks.keeper.volume).write_text("damaged")
    assert after_a_tick()[0] == 5
    assert health(world, ticks)["status"] == "healthy"


def test_status_and_the_metrics_show_the_build(world):
    world.store.add_all([ALLERGY, PROJECT])
    ticks = runner(world, brief_chars=165)
    figures = metrics(ticks)
    assert figures["keeper_brief_entries", "in_brief"] == figures["keeper_brief_entries", "left_out"] == 1
    assert figures[("keeper_brief_characters",)] == len(brief_of(read_index(ticks.keeper.volume)).text)
    assert figures["keeper_runs_total", "brief", "ok"] == 1
    assert overview(ticks.keeper).jobs["brief"]["result"] == "ok"


def test_a_build_that_cannot_write_fails_loudly_and_leaves_the_last_file(world):
    world.store.add(ALLERGY)
    keeper = world.keeper()
    build_brief(keeper)
    before = world.text("brief.jsonl")
    (world.data / ".brief.jsonl.keeper-draft").mkdir()
    world.store.add(PROJECT)
    ticks = runner(world)
    assert "brief" in [problem.get("job") for problem in health(world, ticks)["problems"]]
    assert world.text("brief.jsonl") == before
