"""A triage that reads only what has changed ends as one that reads everything."""

import random

import pytest

from jobs.engine.pins import pin
from jobs.triage import record
from jobs.triage.job import triage
from jobs.triage.planning.draft import Draft
from tests.support.stores import ALLERGY, PROJECT, TRIVIA, UNCLEAR

ENTRIES = [
    ALLERGY, PROJECT, TRIVIA, UNCLEAR,
    {"title": "牙科", "content": "用户明天下午三点去牙科复诊"},
    {"title": "Haircut", "content": "haircut next Wednesday at 3pm"},
    {"title": "出差", "content": "用户本月在成都出差"},
    {"title": "午饭", "content": "用户今天中午吃了碗馄饨，说有点咸。"},
    {"title": "Tea", "content": "The user likes green tea."},
    {"title": "Tea", "content": "The user likes green tea. With honey."},
    {"title": "Port", "content": "The Fern app listens on port 8080."},
    {"title": "Port", "content": "The Fern app listens on port 8443."},
    {"title": "Memory", "content": "HEARTBEAT_OK"},
]  # fmt: skip
SETTINGS = [{"expiry_grace_days": 0}, {"expiry_grace_days": 30}, {"archive_expired": False}, {"archive_expired": True},
            {"extra_exempt_keywords": "牙科"}, {"extra_project_keywords": "tea"}]  # fmt: skip


@pytest.fixture
def read(monkeypatch):
    """The ids of the entries that triage has read."""
    ids, admit = [], Draft.admit
    monkeypatch.setattr(Draft, "admit", lambda draft, memory: (ids.append(memory.id), admit(draft, memory)))
    return ids


def writes(run):
    return sorted((d.memory, d.action, d.reason) for d in run.decisions if d.writes)


def open_cases(keeper):
    with keeper.ledger() as ledger:
        return sorted(ledger.seen.open_cases())


def disturb(world, rng):
    key = rng.choice(sorted(world.store.visible()) or [None])
    match rng.randrange(10) if key else 0:
        case 0 | 1:
            world.store.add(rng.choice(ENTRIES), days_ago=rng.choice([0, 5]))
        case 2 | 3 | 4:
            world.clock.advance(days=rng.choice([1, 2, 7, 20, -3]))
        case 5:
            world.keeper(**rng.choice(SETTINGS))
        case 6:
            world.store.sql(
                "UPDATE memories SET content = ? WHERE id = ?", rng.choice(ENTRIES)["content"], key
            )
        case 7:
            world.store.update(key, archived=1)
        case 8:
            pin(world.keeper(), key)


@pytest.mark.parametrize("seed", range(2))
def test_a_pass_that_skips_settled_entries_leaves_nothing_for_a_whole_one(world, seed):
    rng = random.Random(seed)
    world.store.add_all(ENTRIES)
    for _ in range(14):
        disturb(world, rng)
        keeper = world.keeper()
        triage(keeper)
        cases = open_cases(keeper)
        assert triage(keeper, dry_run=True).decisions == []
        with keeper.ledger() as ledger:
            ledger.meta.set("triage_settled", None)
        triage(keeper)
        assert open_cases(keeper) == cases


@pytest.mark.parametrize("seed", range(2))
def test_in_a_large_store_a_pass_around_the_changes_leaves_no_change_unmade(world, monkeypatch, seed):
    monkeypatch.setattr(record, "FOCUS_FROM_ENTRIES", 0)
    rng = random.Random(seed)
    world.store.add_all(ENTRIES)
    for _ in range(20):
        disturb(world, rng)
        triage(world.keeper())
        assert writes(triage(world.keeper(), dry_run=True)) == []


def test_nothing_is_read_again_until_its_day_comes(world, read):
    world.clock.set("2026-03-02T12:00Z")
    saved = dict.fromkeys(("created_at", "updated_at"), "2026-03-02T10:00:00.000Z")
    dentist, *_ = world.store.add_all([entry | saved for entry in (ENTRIES[4], ALLERGY, ALLERGY, PROJECT)])
    assert triage(world.keeper()).counts["merge"] == 1
    read.clear()
    world.clock.advance(days=8)
    triage(world.keeper(), "schedule")
    assert read == []
    world.clock.advance(days=1)
    assert writes(triage(world.keeper())) == [(dentist, "archive", "expired")]


def test_new_rules_read_everything_again(world, read, monkeypatch):
    key = world.store.add(ALLERGY)
    triage(world.keeper())
    monkeypatch.setattr(record, "rules_version", lambda: "next")
    triage(world.keeper())
    assert read == [key, key]


def test_a_vector_that_mneme_adds_later_has_its_entry_read_again(world, read):
    key = world.store.add(ALLERGY, embedding=None)
    triage(world.keeper())
    world.store.sql("UPDATE memories SET embedding = '[0.6, 0.8]'")
    triage(world.keeper())
    assert read == [key, key]


def test_no_digest_of_a_secret_is_kept(world):
    def mark(password):
        world.store.sql("UPDATE memories SET content = ?", f"家里 Wi-Fi 的密码是 {password}#2031")
        with world.keeper().ledger() as ledger:
            ledger.meta.set("triage_settled", None)
        triage(world.keeper())
        with world.keeper().ledger() as ledger:
            return ledger.readings.of("triage_settled")[key]

    key = world.store.add(UNCLEAR)
    assert mark("Qingshan") == mark("Lvshuiwa")
