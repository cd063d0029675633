"""`edit` and `forget`: a person's own changes."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jobs.brief.index import read_index
from jobs.brief.telling import brief_of, ids_in_brief
from jobs.confidential.finding import MASK
from jobs.core.errors import KeeperError
from jobs.edit.correcting import Correction, correct, revision
from jobs.edit.forgetting import forget
from jobs.purge.job import purge
from jobs.triage.job import triage
from jobs.undo.job import restore, undo
from tests.support.stores import ALLERGY, stamp
from tests.support.world import saying

HOME = {"title": "居住地", "content": "用户住在杭州西湖区。"}
EX = {"title": "前男友", "content": "用户的前男友叫周凯，是大学同学。"}
VOLATILE = ("updated_at", "archived_at")


def entry(world, key):
    with world.keeper().store() as store:
        return store.find(key)


def test_a_correction_keeps_the_old_text_in_the_history_and_the_mirror_in_step(world):
    key = world.store.add(HOME, days_ago=30)
    world.store.write_mirror("B")
    correct(world.keeper(), key[:6], Correction("  用户住在上海。\r\n三月搬的。\n"))
    row = world.store.row(key)
    assert (row["title"], row["content"]) == ("居住地", "用户住在上海。\n三月搬的。")
    assert [(old["content"], old["source"]) for old in json.loads(row["content_history"])] == [
        (HOME["content"], "human_override")
    ]
    assert row["updated_at"] > stamp(1)
    assert world.store.mirror_files() == world.store.expected_mirror("B")
    assert [(line["action"], line["by"]) for line in world.logged("decision")] == [("edit", "user")]


def test_a_correction_can_be_undone_and_redone(world):
    key = world.store.add(HOME)
    before = world.store.rows(VOLATILE)
    edited = correct(world.keeper(), key, Correction("用户住在上海。", "家", 5))
    after = world.store.rows(VOLATILE)
    undone = undo(world.keeper(), edited.id)
    assert world.store.rows(VOLATILE) == before
    assert [decision.action for decision in undo(world.keeper(), undone.id).decisions] == ["edit"]
    assert world.store.rows(VOLATILE) == after


@pytest.mark.parametrize(
    ("title", "old", "new", "expected"),
    [
        ("住在杭州", "用户住在杭州。", "用户住在上海。", "用户住在上海。"),
        ("Lives in Leeds", "User lives in Leeds.", "User lives in York.", "User lives in York."),
        ("Alarm at 7", "Alarm is at 7.", "Alarm is at 6.", "Alarm is at 6."),
        ("Home town", "User lives in Leeds.", "User lives in York.", "Home town"),
        ("Leeds wifi", "In Leeds.", "The wifi password is Kq7vT2mXw9 now.", "The wifi password is"),
    ],
)
def test_a_title_does_not_go_on_telling_what_the_correction_took_out(world, title, old, new, expected):
    key = world.store.add(title=title, content=old)
    correct(world.keeper(), key, Correction(new))
    assert world.store.row(key)["title"] == expected


@pytest.mark.parametrize(
    ("correction", "message"),
    [
        (Correction(), "Give a new text"),
        (Correction(" \n"), "text is empty"),
        (Correction("\u200b"), "text is empty"),
        (Correction(title=""), "title is empty"),
        (Correction("长" * 20_000), "at most 19800"),
        (Correction(title="长" * 201), "at most 200"),
        (Correction(importance=0), "from 1 to 5"),
        (Correction("a\0b"), "control characters"),
        (Correction("a\udcffb"), "not valid UTF-8"),
        (Correction("Call me {{name}}"), "Double braces"),
        (Correction(f"密码是 {MASK}"), "stand for a secret"),
        (Correction("新的", shown="an earlier revision"), "nothing was overwritten"),
    ],
)
def test_a_bad_correction_names_its_cause_and_changes_nothing(world, correction, message):
    key = world.store.add(HOME)
    before = world.store.rows()
    with pytest.raises(KeeperError, check=saying(message)):
        correct(world.keeper(), key, correction)
    assert world.store.rows() == before


def test_a_hand_edit_that_waits_in_the_mirror_outdates_a_form_and_is_never_lost(world):
    key, other = world.store.add(HOME), world.store.add(EX)
    world.store.write_mirror("B")
    shown = revision(entry(world, key))
    world.store.edit_mirror("preferences.md", "西湖区", "滨江区")
    world.store.edit_mirror("preferences.md", "大学同学", "高中同学")
    with pytest.raises(KeeperError, check=saying("nothing was overwritten")):
        correct(world.keeper(), key, Correction("用户住在上海。", shown=shown))
    correct(world.keeper(), key, Correction("用户住在上海。"))
    forget(world.keeper(), [other])
    assert "滨江区" in world.store.row(key)["content_history"]
    assert "高中同学" in world.store.row(other)["content"]


def test_the_brief_follows_at_once(world):
    home, ex = world.store.add_all([HOME, EX])
    correct(keeper := world.keeper(), home, Correction("用户住在上海。"))
    assert "上海" in brief_of(read_index(keeper.volume)).text
    assert ex in ids_in_brief(keeper.volume)
    forget(keeper, [ex])
    assert ids_in_brief(keeper.volume) == {home}


def test_a_secret_that_is_corrected_away_leaves_the_tags_too(world):
    key = world.store.add(
        title="Wifi", content="The wifi password is Tr0ub4dor9x", tags=["Tr0ub4dor9x", "home"]
    )
    correct(world.keeper(), key, Correction("Ask Dana for the wifi."))
    assert world.store.row(key)["tags"] == '["home"]'


@pytest.mark.direct_only
def test_an_argument_that_is_not_text_is_named(world):
    assert "not valid UTF-8" in world.cli("restore", "\udcff", code=2)


def test_a_dry_run_changes_nothing(world):
    key = world.store.add(HOME)
    before = world.store.rows()
    assert correct(world.keeper(), key, Correction("新的"), dry_run=True).counts == {"edit": 1}
    assert forget(world.keeper(), [key], dry_run=True)[0].counts == {"forget": 1}
    assert world.store.rows() == before


def test_triage_adds_nothing_to_a_corrected_text(world):
    key = world.store.add(ALLERGY | {"content": "用户对花生过敏。"}, importance=5)
    correct(world.keeper(), key, Correction(ALLERGY["content"]))
    world.store.add(ALLERGY | {"content": ALLERGY["content"] + "吃了嘴唇会肿。"})
    triage(world.keeper())
    assert world.store.row(key)["content"] == ALLERGY["content"]


def test_a_forgotten_entry_is_out_of_reach_of_mneme_until_it_is_restored(world):
    key = world.store.add(EX)
    world.store.sql("INSERT INTO entity_attrs (memory_id, attr_key, attr_value) VALUES (?, 'a', 'b')", key)
    world.store.write_mirror("B")
    before = world.store.rows(VOLATILE)
    forget(world.keeper(), [key[:5], key])
    assert (world.store.row(key)["archived"], world.store.row(key)["forgotten"]) == (1, 1)
    assert not world.store.sql("SELECT * FROM entity_attrs WHERE valid_until IS NULL")
    assert "周凯" not in "".join(world.store.mirror_files().values())
    restore(world.keeper(), key)
    assert world.store.rows(VOLATILE) == before
    assert world.store.sql("SELECT * FROM entity_attrs WHERE valid_until IS NULL")


def test_purge_leaves_a_forgotten_entry(world):
    key = world.store.add(EX)
    forget(world.keeper(), [key])
    world.clock.advance(days=2)
    purge(world.keeper(purge_days=1))
    assert world.store.row(key)


def test_forgetting_names_the_entries_that_still_hold_the_fact(world):
    key = world.store.add(EX)
    same = world.store.add(title="感情", content="周凯是用户的前男友，两人是大学同学，去年分手。")
    world.store.add_all([HOME, ALLERGY, {"title": "同学", "content": "用户的室友在读大学。"}])
    _, holders = forget(world.keeper(), [key])
    assert [memory.id for memory in holders] == [same]
    assert world.logged("forget.still_held")[0]["memories"] == [same]


def test_an_entry_that_names_the_same_person_is_named_in_a_small_store_too(world):
    key = world.store.add(title="前任", content="用户的前男友叫周凯")
    trip = world.store.add(title="旅行", content="用户和前男友周凯去过大理")
    assert [memory.id for memory in forget(world.keeper(), [key])[1]] == [trip]


def test_forgetting_a_successor_does_not_bring_the_outdated_entry_back(world):
    world.store.sql("ALTER TABLE memories ADD COLUMN superseded_by TEXT")
    new = world.store.add(title="住处", content="用户住在上海。")
    world.store.add(HOME, superseded_by=new)
    run, _ = forget(world.keeper(), [new])
    assert world.store.visible() == set()
    undo(world.keeper(), run.id)
    assert len(world.store.visible()) == 2


@pytest.mark.parametrize(
    ("bad", "message"), [("twin", "More than one"), ("nobody", "no entry"), ("", "no entry")]
)
def test_an_id_that_fits_no_entry_or_two_forgets_nothing(world, bad, message):
    ids = [world.store.add(HOME, id=key) for key in ("twin-1", "twin-2", "single")]
    with pytest.raises(KeeperError, check=saying(message)):
        forget(world.keeper(), ["single", bad])
    assert world.store.visible() == set(ids)


@pytest.mark.direct_only
def test_any_correction_is_stored_as_typed_and_undone_to_the_letter(world):
    key = world.store.add(HOME)
    world.store.write_mirror("B")
    before = world.store.rows(VOLATILE)
    pieces = st.sampled_from(["住", "é", "\n", "\n---\n", "## ", "`", "'", '"', "\\", "<b>", " ", "😀", "{"])

    @settings(max_examples=15)
    @given(st.lists(pieces, max_size=8).map("".join))
    def check(middle):
        run = correct(world.keeper(), key, Correction(text := f"用户{middle}。"))
        triage(world.keeper())
        assert world.store.row(key)["content"] == text
        undo(world.keeper(), run.id)
        assert world.store.rows(VOLATILE) == before

    check()
