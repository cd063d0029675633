"""What an entry leaves behind in other forms than its own sentences."""

import gzip
import json
import shutil

import pytest

from jobs.brief.index import index_path
from jobs.brief.job import refresh_brief
from jobs.erase.job import erase, preview
from jobs.undo.job import undo
from tests.support.deciding import fold
from tests.support.stores import ALLERGY

SHORT = [
    ("User has HIV.", "User takes pills daily. User has HIV."),
    ("User has HIV.", "User has HIV and takes pills daily."),
    ("Has HIV", "Takes pills daily, Has HIV."),
    ("有乙肝", "用户每年体检。有乙肝。"),
    ("用户有乙肝。", "用户有乙肝，每年体检。"),
]


def holders(world, key):
    return {holder.id: holder.shares for holder in preview(world.keeper(), key).holders}


@pytest.mark.parametrize(("short", "fuller"), SHORT)
def test_an_entry_that_holds_a_very_short_one_is_named(world, short, fuller):
    key, other = world.store.add(title="a", content=short), world.store.add(title="b", content=fuller)
    world.store.add_all(
        [{"title": "c", "content": text} for text in ("Has HIVES.", "User has HIVES.", "没有乙肝。")]
    )
    assert holders(world, key) == {other: "text"}


@pytest.mark.parametrize(
    ("short", "fuller"), [*SHORT, ("用户每周去三次医院，因为要做透析。", "因为要做透析。")]
)
def test_what_an_undone_merge_handed_on_is_erased(world, left, short, fuller):
    key, other = world.store.add(title="a", content=short), world.store.add(ALLERGY)
    undo(world.keeper(), fold(world, key, other, content=f"{ALLERGY['content']}\n{fuller}").id)
    assert erase(world.keeper(), key).holders == []
    assert left("HIV", "乙肝", "透析") == []


def test_survivors_that_say_it_in_other_words_are_named_through_any_merges(world):
    texts = "User has HIV.", "Lives with a chronic virus.", "Is in lifelong care.", "Sees a doctor often."
    key, first, second, third = world.store.add_all([{"title": text[:4], "content": text} for text in texts])
    fold(world, key, first)
    fold(world, first, second)
    merge = [{"action": "merge", "ids": [second, third], "keepSource": third}, "noise"]
    world.store.sql("INSERT INTO dream_runs VALUES ('d', 'ok', '[]', ?)", json.dumps(merge))
    world.store.sql("INSERT INTO dream_runs VALUES ('e', 'failed', '[]', ?)", f"[{second}")
    assert holders(world, key) == dict.fromkeys([first, second, third], "merged")


@pytest.mark.direct_only
def test_copies_beside_the_store_are_named_before_and_after_and_left_as_they_are(world):
    folder = world.store.folder
    shutil.copy(world.store.path, folder / "memory.db.from-before")
    key = world.store.add(title="a", content="有乙肝")
    (folder / "old").mkdir()
    copies = [shutil.copy(world.store.path, folder / name) for name in ("memory.db.bak", "old/copy.sqlite")]
    (packed := folder / "memory.db.gz").write_bytes(gzip.compress(world.store.path.read_bytes()))
    (moved := folder.with_name(f"{folder.name}.before-1")).mkdir()
    copies += [packed, shutil.copy(world.store.path, moved / "memory.db")]
    data = copies[0].read_bytes()
    assert set(preview(world.keeper(), key).remaining) == set(copies)
    assert "memory.db.bak" in world.cli("erase", key, "--dry-run")
    assert set(erase(world.keeper(), key).remaining) == set(copies)
    assert copies[0].read_bytes() == data


def test_its_own_entities_and_profile_facts_go_and_shared_ones_stay(world, left):
    store = world.store
    key = store.add(title="前任", content="用户和周凯在杭州认识，养过一只叫 Al 的猫，常去湖滨咖啡。")
    other = store.add(title="住处", content="用户住在杭州，also in Dalian。")
    for column in "from_entity", "to_entity":
        store.sql(f"ALTER TABLE entity_relations ADD COLUMN {column}")
    names = {
        "ex": "Zhou Kai",
        "cat": "Al",
        "cafe": "湖滨咖啡",
        "city": "杭州",
        "user": "本人",
        "apart": "无关",
    }
    for entity, name in names.items():
        store.sql("INSERT INTO entities VALUES (?, ?, NULL)", entity, name)
    store.sql("INSERT INTO entity_relations VALUES ('r1', ?, 'user', 'ex')", key)
    store.sql("INSERT INTO entity_relations VALUES ('r2', ?, 'user', 'city')", other)
    store.sql("INSERT INTO entity_attrs (id, entity_id, attr_value) VALUES ('a', 'ex', '厨师')")
    store.sql("CREATE TABLE profile_facts (id TEXT PRIMARY KEY, fact TEXT, source_memory_ids TEXT)")
    for fact, sources in {"有过前任": [key], "在杭州恋爱过": [other, key], "住在杭州": [other]}.items():
        store.sql("INSERT INTO profile_facts VALUES (?, ?, ?)", fact, fact, json.dumps(sources))
    assert {"entities", "profile_facts"} <= set(preview(world.keeper(), key).tables)
    erase(world.keeper(), key)
    assert {row["id"] for row in store.sql("SELECT id FROM entities")} == {"city", "user", "apart"}
    assert store.sql("SELECT id FROM entity_relations") == [{"id": "r2"}]
    assert store.sql("SELECT fact FROM profile_facts") == [{"fact": "住在杭州"}]
    assert left("Zhou Kai", "湖滨", "厨师", "前任", "恋爱") == []


def test_the_brief_and_the_models_reading_lose_it_at_once(world, holding, left):
    key = world.store.add(title="手术", content="用户去年做过一次心脏手术。")
    world.store.add(ALLERGY)
    refresh_brief(keeper := world.keeper())
    with keeper.ledger() as ledger:
        ledger.db["readings"].insert(
            dict.fromkeys(ledger.db["readings"].columns_dict, json.dumps({"cues": ["跑步"]}))
            | {"memory": key}
        )
    assert index_path(keeper.volume) in preview(keeper, key).files
    erase(keeper, key)
    assert index_path(keeper.volume).name in holding("芒果")
    assert left("心脏", "跑步") == []


@pytest.mark.parametrize("depth", [1, 2, 3])
@pytest.mark.parametrize("in_ascii", [False, True])
def test_text_is_found_however_its_json_is_escaped(world, left, depth, in_ascii):
    record = text = '备用钥匙在"蓝色"抽屉/第二层里。'
    key = world.store.add(title="a", content=text)
    for _ in range(depth):
        record = json.dumps([record], ensure_ascii=in_ascii)
    world.store.sql("INSERT INTO added_later (note) VALUES (?)", record)
    erase(world.keeper(), key)
    assert "[erased]" in world.store.sql("SELECT note FROM added_later")[0]["note"]
