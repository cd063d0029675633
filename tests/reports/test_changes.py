"""`search`, `changes` and `export`."""

import json

import pytest

from jobs.edit.correcting import Correction, correct
from jobs.edit.forgetting import forget
from jobs.mneme.search import Query, search
from jobs.purge.job import purge
from jobs.reports.changes import describe_changes, recent_changes
from jobs.reports.export import as_markdown, export
from jobs.triage.job import triage
from jobs.undo.job import restore, undo
from tests.support.stores import ALLERGY, TRIVIA

SECRET = "Kq7vT2mXw9"
PASSWORD = {"title": "路由器", "content": f"路由器的密码是 {SECRET}。"}


def changes(world, **options):
    keeper = world.keeper()
    with keeper.store() as store, keeper.ledger() as ledger:
        return recent_changes(keeper, store, ledger, **options)


def listed(world):
    return {
        kind: [e.id for e in section.entries] for kind, section in changes(world).items() if section.total
    }


@pytest.mark.parametrize(
    ("typed", "text", "is_found"),
    [
        ("élodie", "ÉLODIE is her sister", True),
        ("Elodie", "ÉLODIE is her sister", True),
        ("e\u0301lodie", "Elodie is her sister", True),
        ("cut Hair", "Hair cut on Fridays", True),
        ("ＷｉＦｉ　５ｇ", "wifi is 5G", True),
        ("soren strasse", "Søren lives on Hauptstraße", True),
        ("過敏", "用户对芒果过敏", True),
        ("过敏芒果", "用户对芒果严重过敏", True),
        ("芒果，过敏", "用户对芒果过敏", True),
        ("花生过敏", "用户对芒果过敏", False),
        ("hair dye", "Hair cut on Fridays", False),
        ("100%", "100 percent", False),
        ("' OR 1=1 --", "anything", False),
    ],
)
def test_search_minds_neither_case_accents_width_script_nor_order(world, typed, text, is_found):
    key = world.store.add(title=text, content="…")
    forget(keeper := world.keeper(), [key])
    with keeper.store() as store, keeper.ledger() as ledger:
        assert search(store, Query(typed), 10).total == is_found
        assert len(ledger.decisions.search(text=typed, limit=10)) == is_found


def test_changes_tell_each_kind_in_the_entries_own_words(world):
    new = world.store.add(ALLERGY)
    old, gone, trivia = world.store.add_all(
        [
            {"title": "家", "content": "用户住在杭州。"},
            {"title": "前任", "content": "前男友叫周凯。"},
            TRIVIA,
        ],
        30,
    )
    triage(world.keeper())
    correct(world.keeper(), old, Correction("用户住在上海。"))
    forget(world.keeper(), [gone])
    assert listed(world) == {"learnt": [new], "corrected": [old], "forgotten": [gone], "tidied": [trivia]}
    assert f"  {old[:8]}  用户住在上海。 (was: 用户住在杭州。)" in describe_changes(changes(world), "en")
    world.clock.advance(days=8)
    assert describe_changes(changes(world), "zh") == ["最近 7 天没有变化。"]


def test_what_was_undone_or_restored_does_not_count(world):
    key, trivia = world.store.add_all([ALLERGY, TRIVIA], 30)
    triage(world.keeper())
    restore(world.keeper(), trivia)
    undo(world.keeper(), correct(world.keeper(), key, Correction("用户对花生过敏。")).id)
    undone = undo(world.keeper(), forget(world.keeper(), [key])[0].id)
    assert listed(world) == {}
    undo(world.keeper(), undone.id)
    assert listed(world) == {"forgotten": [key]}


def test_a_purged_and_a_vanished_entry_are_listed_and_found_until_they_are_restored(world):
    deleted, purged = world.store.add(ALLERGY, 60), world.store.add(TRIVIA, 60, archived=1)
    world.store.add_all([PASSWORD] * 2, 60)
    purge(world.keeper())
    world.store.sql("DELETE FROM memories WHERE id = ?", deleted)
    printed = json.loads(world.cli("changes", "--json"))["deleted"]
    assert [(entry["id"], entry["reason"]) for entry in printed] == [
        (deleted, "vanished"),
        (purged, "purged"),
    ]
    assert "[deleted in mneme]" in world.cli("search", "芒果", "--all")
    restore(world.keeper(), deleted)
    assert listed(world) == {"deleted": [purged]}


def test_a_limit_keeps_the_total(world):
    world.store.add_all([ALLERGY] * 5)
    assert describe_changes(changes(world, limit=2), "en")[1::3] == ["Learnt (5)", "  … and 3 more"]


def test_an_export_keeps_an_entry_from_becoming_markup(world):
    world.store.add(title="[a](b)", content="# 标题\n<img src=x>\n---")
    with (keeper := world.keeper()).store() as store:
        text = as_markdown(keeper, export(keeper, store), "en")
    assert "- **\\[a\\](b)** (" in text
    assert text.endswith("  \\# 标题\n  \\<img src=x\\>\n  \\---\n")


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("手机解锁是 839201", "手机解锁是 ••••••"),
        ("Answer to the bank's security question (first pet) is Rexford", "••••••"),
    ],
)
def test_what_only_looks_like_a_secret_is_masked_too(world, text, shown):
    world.store.add(title="备忘", content=text)
    with (keeper := world.keeper()).store() as store:
        assert export(keeper, store)["entries"][0]["content"] == shown
    assert changes(world)["learnt"].entries[0].text == shown


def test_the_commands_mask_secrets_unless_they_are_asked_for(world):
    key, gone = world.store.add_all([PASSWORD, ALLERGY])
    world.store.sql("INSERT INTO user_settings VALUES ('rules', ?)", json.dumps(["先给结论"]))
    assert "芒果" in world.cli("forget", gone[:8])
    assert "+ 路由器换了" in world.cli("edit", key[:8], "--text", f"路由器换了，密码是 {SECRET}。")
    for command in ("export",), ("changes", "--json"), ("search", "路由器"):
        printed = world.cli(*command)
        assert "路由器换了" in printed
        assert SECRET not in printed
    exported = json.loads(world.cli("export", "--format", "json", "--show-secrets"))
    assert [SECRET in entry["content"] for entry in exported["entries"]] == [True]
    assert exported["rules"] == ["先给结论"]
    assert json.loads(world.cli("search", "芒果", "--json")) == []
    assert [e["state"] for e in json.loads(world.cli("search", "芒果", "--all", "--json"))] == ["forgotten"]
