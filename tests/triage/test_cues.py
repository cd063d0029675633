from datetime import date

import pytest

from jobs.engine.apply import writing
from jobs.engine.pins import pin
from jobs.engine.run import start_run
from jobs.triage.inputs import model_readings
from jobs.triage.job import triage
from jobs.triage.questions.reading import Nature, reading_key
from tests.support.stores import ALLERGY, PROJECT, UNCLEAR

RANKED = {"kind": "lasting", "rank": 1, "cues": "Dessert, 水果 cake"}
SAVED = {"created_at": "2026-03-02T10:00:00.000Z", "updated_at": "2026-03-02T10:00:00.000Z"}


def readings(world):
    with start_run(world.keeper(), "triage", dry_run=True) as run, writing(run) as applier:
        store = applier.store
        return model_readings(store, run.ledger, store.visible().memories, run.keeper.settings.zone)


def read_by_an_earlier_release(world, entry, kind="lasting"):
    key = world.store.add(entry | SAVED)
    with start_run(world.keeper(), "triage") as run, writing(run) as applier:
        question = reading_key(applier.store.find(key), date(2026, 3, 2))
        run.ledger.answers.keep(question, key, {"kind": kind, "ends": None, "topic": []}, "")
    return key


def sent(model):
    return [item["entry"]["title"] for batch in model.batches for item in batch if "entry" in item]


def test_entries_of_every_type_get_a_rank_and_cues_once(world, model):
    types = "preference", "project", "history", "constraint", "summary"
    ids = [world.store.add(title=kind, content=f"A note of {kind}.", type=kind) for kind in types]
    model.answer = lambda item: RANKED if "entry" in item else {"same": []}
    triage(world.keeper(llm_scope="all"))
    triage(world.keeper())
    assert {key: (nature.rank, nature.cues) for key, nature in readings(world).items()} == dict.fromkeys(
        ids, (1, ("dessert", "水果", "cake"))
    )
    assert sorted(sent(model)) == sorted(types)


def test_no_pinned_or_sensitive_entry_is_sent_for_cues(world, model):
    pin(world.keeper(), world.store.add(UNCLEAR, type="history"))
    world.store.add(ALLERGY, type="history", sensitivity="private")
    triage(world.keeper(llm_scope="all"))
    assert not model.requests


def test_an_earlier_reading_counts_until_the_daily_cap_allows_another(world, model):
    ids = [
        read_by_an_earlier_release(world, PROJECT | {"title": f"t{n}", "agent_scope": f"s{n}"})
        for n in (1, 2)
    ]
    model.answer = lambda item: RANKED
    keeper = world.keeper(llm_scope="all", llm_batch_size=1, llm_daily_requests=1)
    triage(keeper)
    assert [world.store.row(key)["type"] for key in ids] == ["decision", "decision"]
    assert {nature.rank for nature in readings(world).values()} == {1, None}
    world.clock.advance(days=1)
    triage(keeper, "activity")
    assert [nature.rank for nature in readings(world).values()] == [1, 1]


def test_new_entries_are_read_before_old_ones_are_read_again(world, model):
    read_by_an_earlier_release(world, ALLERGY)
    world.store.add(UNCLEAR)
    triage(world.keeper(llm_scope="all", llm_batch_size=1, llm_daily_requests=1))
    assert sent(model) == [UNCLEAR["title"]]


def test_a_second_reading_that_makes_no_sense_leaves_the_first_standing(world, model):
    key = read_by_an_earlier_release(world, PROJECT)
    model.answer = lambda item: {}
    for _ in range(2):
        triage(world.keeper(llm_scope="all"))
    assert readings(world)[key].kind == "lasting"
    assert len(model.requests) == 1


def test_with_scope_open_only_open_entries_are_read_again(world, model):
    read_by_an_earlier_release(world, ALLERGY)
    read_by_an_earlier_release(world, UNCLEAR)
    world.store.add(title="past", content="A note.", type="history")
    triage(world.keeper(llm_scope="open"))
    assert sent(model) == [UNCLEAR["title"]]


@pytest.mark.parametrize(
    ("reply", "rank", "cues"),
    [
        ({"rank": "2", "cues": ["a", "{{b}}"]}, 2, ("a", "b")),
        ({"rank": 0}, None, ()),
        ({"rank": [1]}, None, ()),
    ],
)
def test_an_odd_rank_or_cue_costs_only_itself(world, model, reply, rank, cues):
    key = world.store.add(UNCLEAR)
    model.answer = lambda item: {"kind": "lasting"} | reply
    triage(world.keeper())
    assert readings(world) == {key: Nature(kind="lasting", rank=rank, cues=cues)}


def test_a_survivor_inherits_the_higher_rank_and_the_cues_of_both(world, model):
    world.store.add(title="Cat", content="The user has a cat called Miso.")
    world.store.add(title="Cat", content="The user's cat Miso gives them asthma.", type="decision")

    def answer(item):
        if "entries" in item:
            return {"same": [{"keep": "a", "drop": ["b"], "add": ["b1"]}]}
        rank, cues = (1, "inhaler") if "asthma" in item["entry"]["content"] else (2, "vet")
        return {"kind": "lasting", "topic": "user cat pet", "rank": rank, "cues": cues}

    model.answer = answer
    triage(world.keeper(llm_scope="all"))
    (nature,) = readings(world).values()
    assert (nature.rank, set(nature.cues)) == (1, {"inhaler", "vet"})
    assert len(sent(model)) == 2
