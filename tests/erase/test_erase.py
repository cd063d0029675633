import json
import os
import random
import re
import shutil
import sqlite3
import string
import subprocess
import sys
from contextlib import closing, contextmanager

import pytest

from jobs.core.errors import KeeperError
from jobs.engine.apply import writing
from jobs.engine.run import start_run
from jobs.erase.job import erase, finish_erasures, preview, resume
from jobs.erase.unfinished import erasure_warnings
from jobs.purge.job import purge
from jobs.triage.planning.merge import merge
from jobs.undo.job import restore, undo
from tests.support.stores import ALLERGY, MnemeStore
from tests.support.world import needs_shared, saying

KEY = "sk-" + "".join(random.Random(1).choices(string.ascii_letters + string.digits, k=32))
SENTENCE = '备用的那把放在"蓝色"抽屉里。'
ENTRY = {"title": "翻译服务的凭据", "content": f"翻译服务的密钥是 {KEY}。{SENTENCE}"}
TEXTS = KEY, "备用的那把放在", ENTRY["title"]


def merged(world, survivor, *members):
    with start_run(world.keeper(), "review") as run, writing(run) as applier:
        found = applier.store.by_id([survivor, *members])
        applier.apply(merge(found[survivor], [found[key] for key in members], "rule", "duplicate"))
    return run.id


def purged(world):
    world.clock.advance(days=400)
    return purge(world.keeper()).id


def warnings(world):
    return [problem["code"] for problem in erasure_warnings(world.keeper())]


@contextmanager
def held_open(world):
    """By another process, as DSH holds it."""
    script = "import sqlite3, sys; db = sqlite3.connect(sys.argv[1]); db.execute('SELECT * FROM memories').fetchall(); print(); input()"  # noqa: E501
    with subprocess.Popen(
        [sys.executable, "-uc", script, world.store.path], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        yield
        process.communicate(b"\n")


@pytest.fixture
def spread(world):
    """An entry whose text has been copied to every place that we know of."""
    store = world.store
    key, other = store.add(ENTRY), store.add(ALLERGY)
    store.write_mirror()
    world.set(log_titles=True)
    undo(world.keeper(), merged(world, other, key))
    store.update(
        other, content_history=json.dumps([{"content": f"{ALLERGY['content']}\n{ENTRY['content']}"}])
    )
    listed = json.dumps([{"id": key, **ENTRY}, {"id": other, **ALLERGY}])
    store.sql(
        "INSERT INTO dream_runs VALUES ('d', 'ok', ?, ?)", listed, json.dumps([{"reason": f"has {KEY}"}])
    )
    store.sql("INSERT INTO recall_runs VALUES ('r', ?, ?)", ENTRY["title"], json.dumps([listed]))
    store.sql("INSERT INTO failure_memories VALUES ('f', ?, 'x', '{}', ?)", ENTRY["content"], key)
    store.sql("INSERT INTO pinned_memories VALUES (?, 'mine')", key)
    store.sql("INSERT INTO entity_attrs (id, attr_value, memory_id) VALUES ('a', ?, ?)", KEY, key)
    store.sql("INSERT INTO added_later VALUES (?, ?)", f"see {SENTENCE}", b"\xff" + KEY.encode())
    with closing(sqlite3.connect(store.path, isolation_level=None)) as db:
        db.execute("PRAGMA secure_delete=OFF")
        db.execute("INSERT INTO recall_runs VALUES ('freed', '', ?)", [ENTRY["content"] * 500])
        db.execute("DELETE FROM recall_runs WHERE id = 'freed'")
    (world.data / "ledger.damaged-1.db").write_bytes((world.data / "ledger.db").read_bytes())
    (world.data / "logs/keeper.jsonl.1").write_text("\n".join(map(json.dumps, world.lines)))
    (world.data / "replies/1.json").write_text(json.dumps({"text": ENTRY["title"]}))
    (world.data / "model").mkdir(exist_ok=True)
    (world.data / "model/1.json").write_text(json.dumps({"prompt": listed}))
    return key, other


def test_no_file_holds_an_erased_entrys_text(world, spread, holding, left, way):
    assert len(holding(*TEXTS)) >= 7
    done = erase(world.keeper(), spread[0][:8])
    assert left(*TEXTS) == []
    assert done.finished == (way == "direct")
    assert done.remaining == []


def test_erasing_outlasts_renames_that_are_refused_for_a_moment(world, spread, left, refusing_renames):
    refused = refusing_renames(world.data)
    erase(world.keeper(), spread[0])
    assert left(*TEXTS) == []
    assert {"snapshots", "logs"} <= {path.parent.name for path in refused}


def test_erasing_changes_nothing_of_another_entry_but_the_copy_in_its_history(world, spread):
    key, other = spread
    before = world.store.row(other)
    erase(world.keeper(), key)
    history = json.dumps([{"content": f"{ALLERGY['content']}\n[erased][erased]"}], ensure_ascii=False)
    assert world.store.rows() == {other: before | {"content_history": history.replace(": ", ":")}}
    assert world.store.mirror_files() == world.store.expected_mirror("B")
    assert json.loads(world.store.sql("SELECT input FROM dream_runs")[0]["input"])[1] == {
        "id": other,
        **ALLERGY,
    }


def test_a_preview_names_each_place_masks_the_secret_and_changes_nothing(world, spread, holding):
    files, rows = set(holding(*TEXTS)), world.store.rows()
    plan = preview(world.keeper(), spread[0])
    beside_the_store = {name for name in files if not re.search(r"^memory\.db|\.copy$", name)}
    assert {path.name for path in plan.files} == beside_the_store
    assert beside_the_store <= set(holding(*TEXTS))
    assert world.store.rows() == rows
    assert {"memories", "dream_runs", "recall_runs", "failure_memories", "added_later"} <= set(plan.tables)
    assert KEY not in repr(plan)


def test_an_entry_that_changed_after_its_preview_is_not_erased(world):
    key = world.store.add(ENTRY)
    plan = preview(world.keeper(), key)
    world.store.update(key, content=ENTRY["content"] + "\n\n---\n用户下月搬家。")
    with pytest.raises(KeeperError, check=saying("changed since the preview")):
        erase(world.keeper(), key, plan.fingerprint)
    assert world.store.row(key)


@pytest.mark.parametrize(
    ("wanted", "code"), [("", "memory_unknown"), ("b", "memory_unknown"), ("a", "memory_ambiguous")]
)
def test_an_id_must_name_one_entry(world, wanted, code):
    world.store.add_all([ENTRY | {"id": "a1"}, ALLERGY | {"id": "a2"}])
    with pytest.raises(KeeperError) as raised:
        erase(world.keeper(), wanted)
    assert raised.value.code == code
    assert len(world.store.rows()) == 2


def test_others_that_hold_the_same_secret_are_named_and_left_whole(world):
    key = world.store.add(ENTRY)
    archived = world.store.add(title="old notes", content=f"export KEY={KEY}", archived=1)
    quoting = world.store.add(title="抽屉", content=SENTENCE)
    copy = world.store.add(title="副本", content="另一种说法。", source=f"keeper:copy-of:{key}")
    world.store.add(ALLERGY)
    world.store.sql("INSERT INTO user_settings VALUES ('vector', ?)", json.dumps({"apiKey": KEY}))
    before = world.store.rows()
    done = erase(world.keeper(), key)
    assert {(holder.id, holder.state, holder.shares) for holder in done.holders} == {
        (archived, "archived", "secret"),
        ("user_settings", "setting", "secret"),
        (quoting, "visible", "text"),
        (copy, "visible", "copy"),
    }
    assert world.store.rows() == {other: row for other, row in before.items() if other != key}
    assert KEY in world.store.sql("SELECT value FROM user_settings")[0]["value"]


def test_a_card_number_is_recognised_in_another_grouping(world):
    key = world.store.add(title="card", content="Her card number is " + " ".join(["4111", *["1111"] * 3]))
    other = world.store.add(title="卡", content="卡号 4" + "1" * 15)
    assert [holder.id for holder in preview(world.keeper(), key).holders] == [other]


def test_a_short_code_or_a_common_title_garbles_nothing_else(world):
    key = world.store.add(title="ok", content="The door code is 2019.")
    history = [{"content": "She moved to Leeds in 2019."}, {"content": "门禁密码是 2019"}]
    other = world.store.add(title="ok", content="She lives in York.", content_history=json.dumps(history))
    world.store.sql("INSERT INTO dream_runs VALUES ('d', 'ok', '[]', '[]')")
    assert erase(world.keeper(), key).holders == []
    assert json.loads(world.store.row(other)["content_history"]) == [
        history[0],
        {"content": "门禁密码是 [erased]"},
    ]
    assert world.store.sql("SELECT status FROM dream_runs") == [{"status": "ok"}]


def test_earlier_versions_and_a_waiting_hand_edit_are_erased_too(world, left):
    old, edited = "An earlier wording, long since replaced.", "A wording typed into the mirror."
    key = world.store.add(ENTRY, content_history=json.dumps([{"content": old}]))
    world.store.sql("INSERT INTO added_later (note) VALUES (?)", old)
    world.store.write_mirror()
    world.store.edit_mirror("preferences.md", SENTENCE, edited)
    erase(world.keeper(), key, preview(world.keeper(), key).fingerprint)
    assert left(*TEXTS, old, edited) == []


def test_the_rest_of_a_merge_can_still_be_undone(world):
    survivor, member = world.store.add(ALLERGY), world.store.add(title="花生", content="用户对花生也过敏。")
    key = world.store.add(ENTRY)
    run = merged(world, survivor, key, member)
    assert [holder.id for holder in erase(world.keeper(), key).holders] == [survivor]
    assert undo(world.keeper(), run).skipped == {}
    assert world.store.visible() == {survivor, member}
    assert world.store.row(survivor)["content"] == ALLERGY["content"]


def test_erasing_both_sides_of_a_merge_leaves_nothing(world, left):
    survivor, key = world.store.add(ALLERGY), world.store.add(ENTRY)
    merged(world, survivor, key)
    erase(world.keeper(), key)
    erase(world.keeper(), survivor)
    assert left(*TEXTS, ALLERGY["content"]) == []


def test_undoing_an_undo_cannot_bring_the_text_back(world, spread, left):
    undoing = world.logged("job.finished", job="undo")[0]["run"]
    erase(world.keeper(), spread[0])
    undo(world.keeper(), undoing)
    assert left(*TEXTS) == []


def test_a_purged_entry_is_erased_from_its_snapshot_and_the_rest_can_be_brought_back(world, holding, left):
    key, other = world.store.add(ENTRY, archived=1, importance=1), world.store.add(ALLERGY, archived=1)
    run = purged(world)
    assert holding(KEY)
    erase(world.keeper(), key[:8])
    undo(world.keeper(), run)
    with pytest.raises(KeeperError, check=saying(key)):
        restore(world.keeper(), key)
    assert [(row["id"], row["content"]) for row in world.store.rows().values()] == [
        (other, ALLERGY["content"])
    ]
    assert left(*TEXTS) == []


def test_an_entry_deleted_in_mneme_is_erased_from_its_records(world, left):
    world.store.sql(
        "INSERT INTO dream_runs VALUES ('d', 'ok', ?, ?)", json.dumps([{"id": "gone", **ENTRY}]), KEY
    )
    erase(world.keeper(), "gone")
    assert left(*TEXTS) == []


def test_a_malformed_entry_can_be_erased(world, left):
    key = world.store.add(title="broken", content=b"\xff" + ENTRY["content"].encode(), tags="[")
    erase(world.keeper(), key)
    assert left(*TEXTS) == []


@pytest.mark.parametrize("family", "ABCD")
def test_the_mirror_is_as_mneme_would_write_it(world, family):
    key = world.store.add(ENTRY)
    world.store.add(ALLERGY)
    world.store.write_mirror(family)
    world.clock.set("2026-01-01T00:00:00Z")
    erase(world.keeper(), key)
    assert world.store.mirror_files() == world.store.expected_mirror(family)


def test_the_entry_is_cut_out_of_a_mirror_that_we_cannot_render(world):
    world.store.add(ALLERGY)
    path = world.store.folder / "preferences.md"

    def as_saved():
        world.store.write_mirror()
        return (b"my own heading \xff\n" + path.read_bytes()).replace(b"\n", b"\r\n")

    expected = as_saved()
    key = world.store.add(ENTRY, days_ago=0)
    path.write_bytes(as_saved())
    erase(world.keeper(), key)
    assert path.read_bytes() == expected


def test_files_that_are_not_ours_to_change_are_named_and_left(world):
    key = world.store.add(ENTRY)
    diary, mirror = world.data / "diary-backups/1/day.md", world.store.folder / "history.md"
    diary.parent.mkdir(parents=True)
    diary.write_text(SENTENCE, "utf-8")
    mirror.write_text(SENTENCE, "utf-16")
    assert erase(world.keeper(), key).remaining == [mirror, diary]
    assert diary.read_text("utf-8") == SENTENCE


def test_damaged_copies_are_overwritten_and_named(world, spread, left):
    damaged = [next((world.data / "snapshots").glob("*.db")), world.data / "ledger.damaged-1.db"]
    for path in damaged:
        path.write_bytes(b"\0" * 100 + path.read_bytes()[100:])
    assert erase(world.keeper(), spread[0]).damaged == damaged
    assert left(*TEXTS) == []


@pytest.mark.direct_only
def test_an_open_store_is_not_vacuumed_until_it_is_closed(world, spread, holding):
    with held_open(world):
        pages = world.store.sql("PRAGMA page_count")
        assert not erase(world.keeper(), spread[0]).finished
        finish_erasures(world.keeper())
        assert world.store.sql("PRAGMA page_count") == pages
        assert warnings(world) == ["erase_waiting"]
        assert set(holding(*TEXTS)) - {"memory.db-wal"} == {"memory.db"}
        with world.keeper().store() as store:
            store.back_up(world.data / "snapshots/first-meanwhile.db")
        late = json.dumps([{"id": spread[0], **ENTRY}])
        world.store.sql("INSERT INTO dream_runs VALUES ('late', 'ok', ?, '[]')", late)
    finish_erasures(world.keeper())
    assert holding(*TEXTS) == []
    assert warnings(world) == []


@pytest.mark.parametrize(
    "step", ["_plan_table", "erase_from_store", "cut_entry", "compact_copy", "clean_logs", "compact"]
)
def test_an_erasure_killed_at_any_step_is_finished_later(world, spread, left, step):
    script = """if True:
        import os, sys
        from jobs.erase.job import erase
        from jobs.engine.keeper import Keeper
        from jobs.core.log import Log
        from jobs.settings.load import load
        sys.setprofile(lambda frame, event, _: frame.f_code.co_name == sys.argv[2] and os._exit(9))
        erase(Keeper(load(), Log()), sys.argv[1])
    """
    assert subprocess.run([sys.executable, "-c", script, spread[0], step], env=os.environ).returncode == 9
    assert warnings(world)
    finish_erasures(world.keeper())
    assert left(*TEXTS) == []
    assert warnings(world) == []
    assert world.store.visible() == {spread[1]}


@pytest.mark.direct_only
def test_through_the_plugin_the_free_pages_are_cleared_as_dsh_exits(world, spread, holding, start_plugin):
    world.set(store_access="plugin")
    plugin = start_plugin()
    assert not erase(world.keeper(), spread[0]).finished
    assert set(holding(*TEXTS)) <= {"memory.db", "memory.db-wal"}
    assert resume(world.keeper(), spread[0]) is None
    plugin.stop()
    assert resume(world.keeper(), spread[0][:8]).finished
    assert holding(*TEXTS) == []
    assert warnings(world) == []


@pytest.mark.direct_only
@pytest.mark.parametrize("version", ["0.2.0", "0.2.11", "0.6.9", "0.6.9-widened"])
def test_an_entry_is_erased_from_a_store_that_mneme_wrote(world, holding, version):
    shutil.rmtree(world.store.folder)
    shutil.copytree(
        needs_shared(f"data/stores/mneme-{version}"), world.store.folder, copy_function=shutil.copyfile
    )
    world.store.folder.chmod(0o755)
    before = world.store.rows()
    entry = max(map(before.get, world.store.visible()), key=lambda row: (len(row["content"]), row["id"]))
    line = max(entry["content"].split("\n"), key=len)
    assert "memory.db" in holding(line)
    assert erase(world.keeper(), entry["id"]).holders == []
    assert holding(line) == []
    assert world.store.rows() == {key: row for key, row in before.items() if key != entry["id"]}
    assert world.store.sql("PRAGMA foreign_key_check") == []


@pytest.mark.direct_only
@pytest.mark.parametrize("seed", range(4))
def test_erasing_some_entries_leaves_none_of_their_text_and_all_of_the_rest(world, holding, seed):
    chance = random.Random(seed)
    marks = {f"e{n}": "".join(chance.choices("天地玄黄宇宙洪荒", k=8)) for n in range(6)}
    entries = [
        {"id": key, "title": key, "content": f'"{mark}"\\{key}。', "importance": 1}
        for key, mark in marks.items()
    ]
    world.store.add_all(entries)
    world.store.write_mirror()
    keys = chance.sample(sorted(marks), k=6)
    runs = [merged(world, *keys[:3]), merged(world, *keys[3:5])]
    gone = set(chance.sample(keys, k=2))
    for key in sorted(gone):
        erase(world.keeper(), key)
    for run in runs:
        undo(world.keeper(), run)
    kept = {entry["id"]: entry["content"] for entry in entries if entry["id"] not in gone}
    assert {key: row["content"] for key, row in world.store.rows().items()} == kept
    assert world.store.visible() == kept.keys()
    for key in gone & {keys[0], keys[3], keys[5]}:  # a member's text was its survivor's too, and so stayed
        assert holding(marks[key]) == []


def test_a_purged_entry_that_shares_a_sentence_is_named_and_comes_back_whole(world):
    shared = world.store.add(ALLERGY, archived=1)
    key = world.store.add(ALLERGY, content=ALLERGY["content"] + ENTRY["content"])
    world.clock.advance(days=40)
    run = purge(world.keeper())
    assert [(holder.id, holder.state) for holder in erase(world.keeper(), key).holders] == [
        (shared, "purged")
    ]
    undo(world.keeper(), run.id)
    assert world.store.row(shared)["content"] == ALLERGY["content"]


def test_an_editors_backup_beside_the_mirror_is_named(world):
    key = world.store.add(ENTRY)
    (backup := world.store.folder / "preferences.md~").write_text(ENTRY["content"], "utf-8")
    assert erase(world.keeper(), key).remaining == [backup]


def test_a_short_id_erases_nothing(world):
    key = world.store.add(ENTRY)
    with pytest.raises(KeeperError, check=saying("at least 8")):
        erase(world.keeper(), key[:7])
    assert world.store.row(key)


@pytest.mark.direct_only
def test_another_stores_entry_is_refused(world):
    key, other = world.store.add_all([ENTRY, ALLERGY])
    merged(world, key, other)
    MnemeStore(world.root / "second").add(ALLERGY)
    with pytest.raises(KeeperError, check=saying("another store")):
        erase(world.keeper(memory_dir=world.root / "second"), key)
