import json

from jobs.core.memory import Memory
from jobs.mneme.injection import injected, injected_lengths
from tests.support.stores import ALLERGY


def titles(world):
    with world.keeper().store() as store:
        return [memory.title for memory in injected(store)]


def add(world, title, **columns):
    return world.store.add({"title": title, "content": "正文"}, **columns)


def test_summaries_lead_then_preferences_then_important_projects_and_never_history(world):
    add(world, "project", type="project", importance=5)
    add(world, "minor project", type="project", importance=2)
    add(world, "history", type="history", importance=5)
    add(world, "archived", importance=5, archived=1)
    add(world, "older", importance=1, days_ago=9)
    add(world, "newer", importance=1)
    add(world, "summary", type="summary", importance=1)
    assert titles(world) == ["summary", "newer", "older", "project"]


def test_only_the_first_200_rows_compete(world):
    world.store.add_all([ALLERGY | {"type": "history", "importance": 5}] * 200)
    add(world, "crowded out")
    assert titles(world) == []


def test_quality_pins_and_successors_count_where_the_store_has_them(world):
    for column in "quality_score", "superseded_by":
        if (
            column
            not in world.store.sql("SELECT group_concat(name) AS n FROM pragma_table_info('memories')")[0][
                "n"
            ]
        ):
            world.store.sql(f"ALTER TABLE memories ADD {column}")
    world.store.sql("CREATE TABLE IF NOT EXISTS pinned_memories (memory_id TEXT, created_at TEXT, note TEXT)")
    add(world, "poor", importance=5, quality_score=40)
    add(world, "replaced", importance=5, superseded_by=add(world, "plain"))
    world.store.sql(
        "INSERT INTO pinned_memories (memory_id) VALUES (?)", add(world, "pinned", type="history")
    )
    assert titles(world) == ["pinned", "plain", "poor"]


def test_long_bodies_are_cut_and_a_full_block_takes_only_titles():
    assert injected_lengths([Memory("", "preference", "标题", "长" * 900)] * 5) == [300, 300, 300, 300, 0]


def test_prompt_prints_the_entries_our_texts_and_their_size_with_secrets_masked(world):
    password = "".join(["Kq7", "vT2m", "Xw9"])
    world.store.add_all([ALLERGY, {"title": "邮箱", "content": f"邮箱密码是 {password}"}])
    world.write_diary("我是谁.md", text="一个园丁。")
    output = world.cli("prompt")
    for expected in "entries (2): 30 characters", "estimate", ALLERGY["content"], "一个园丁。":
        assert expected in output
    assert password not in output
    assert "keeper-reminder" not in output
    as_json = json.loads(world.cli("prompt", "--json"))
    assert [text["name"] for text in as_json["texts"]] == ["brief", "memory", "reminder"]
    assert password not in str(as_json)
