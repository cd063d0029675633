import json

import pytest

from jobs.core.errors import KeeperError, UsageError
from jobs.engine.pins import pin
from jobs.persona.assigning import assign_persona
from jobs.persona.rewrite import rewrite_persona
from jobs.persona.switch import follow_persona, use_persona
from jobs.persona.tagging import tag_outgoing
from jobs.purge.job import purge
from jobs.runner.slash import run_command
from jobs.triage.job import triage
from jobs.undo.job import undo
from tests.support.stores import ALLERGY, TRIVIA
from tests.support.world import saying


def trait(world, *personas, title="口头禅", **more):
    return world.store.add(
        title=title, content=f"{title}：慢慢来。", tags=[f"persona:{name}" for name in personas], **more
    )


def current(world):
    rows = world.store.sql("SELECT value FROM user_settings WHERE key = 'current_persona'")
    return rows[0]["value"] if rows else None


def rewriting(item):
    return {"title": f"新\n{item['title']}", "content": item["content"] + "\n"}


def test_a_switch_hides_others_and_none_brings_back_exactly_those_without_a_ledger(world):
    lan, ada, both, shared = (
        trait(world, "阿 澜"),
        trait(world, "ada", title="Tone"),
        trait(world, "ada", "阿 澜"),
        trait(world),
    )
    (
        trait(world, "ada", archived=1),
        trait(world, "ada", archived=1, forgotten=1),
        trait(world, "ada", forgotten=1),
    )
    world.store.sql(
        "INSERT INTO entity_attrs VALUES ('1', 'e', 'k', 'v', ?, '', NULL), ('2', 'e', 'k', 'v', ?, '', 'x')",
        ada,
        ada,
    )
    world.store.write_mirror()
    pin(world.keeper(), ada)
    before = world.store.rows(["updated_at"]), world.store.sql("SELECT * FROM entity_attrs")

    assert use_persona(world.keeper(), "阿 澜", dry_run=True).counts == {"hide": 1} and current(world) is None
    use_persona(world.keeper(), "阿 澜")
    assert world.store.visible() == {lan, both, shared} and current(world) == "阿 澜"
    assert (world.store.row(ada)["archived"], world.store.row(ada)["forgotten"]) == (1, 1)
    assert not world.store.sql("SELECT * FROM entity_attrs WHERE valid_until IS NULL")
    assert "Tone" not in world.store.mirror_files()["preferences.md"]

    (world.data / "ledger.db").unlink()
    use_persona(world.keeper(), "none")
    assert (world.store.rows(["updated_at"]), world.store.sql("SELECT * FROM entity_attrs")) == before
    assert current(world) is None


def test_purge_never_takes_a_hidden_row(world):
    trait(world, "a")
    use_persona(world.keeper(), "b")
    world.clock.advance(days=4000)
    assert not purge(world.keeper()).decisions


def test_undo_switches_back_unless_the_persona_has_moved_on(world):
    first, second = trait(world, "a"), trait(world, "b")
    earlier = use_persona(world.keeper(), "a")
    run = use_persona(world.keeper(), "b")
    undo(world.keeper(), earlier.id)
    assert world.store.visible() == {second}
    undo(world.keeper(), run.id)
    assert world.store.visible() == {first} and current(world) == "a"


def test_the_old_plugins_value_is_honoured_and_late_rows_are_hidden(world):
    world.store.sql("INSERT INTO user_settings VALUES ('current_persona', 'a')")
    mine = trait(world, "a")
    follow_persona(world.keeper())
    assert not world.lines
    trait(world, "b")
    follow_persona(world.keeper())
    assert world.store.visible() == {mine}


def test_a_tag_wiped_by_a_save_comes_back_but_one_that_a_person_removed_does_not(world):
    wiped, retagged = trait(world, "a"), trait(world, "a")
    follow_persona(world.keeper())
    world.store.update(wiped, tags='["new"]', content="口头禅：慢慢来。\n\n---\n[时间] 补充")
    world.store.update(retagged, tags="[]")
    follow_persona(world.keeper())
    world.store.update(retagged, content="后来又改了。")
    follow_persona(world.keeper())
    assert (world.store.row(wiped)["tags"], world.store.row(retagged)["tags"]) == (
        '["new","persona:a"]',
        "[]",
    )


def test_the_command_lists_personas_and_suggests_a_near_name(world):
    trait(world, "Ada Lin"), trait(world, "Ada Lin"), trait(world, "阿澜")
    assert "Did you mean Ada Lin?" in world.cli("persona", "use", "ada", "lyn")
    assert json.loads(world.cli("persona", "list", "--json")) == {
        "current": "ada lyn",
        "counts": {"Ada Lin": 2, "阿澜": 1},
    }


@pytest.mark.parametrize("name", [" ", "a\nb", "{{x}}", "长" * 81])
def test_a_bad_name_is_refused(world, name):
    with pytest.raises(UsageError):
        use_persona(world.keeper(), name)


def test_the_model_tags_the_outgoing_personas_rows_after_the_switch(world, model):
    own = [trait(world, title=f"人设{n}") for n in range(5)]
    shared = {world.store.add(ALLERGY), trait(world, title="人设私密", sensitivity="high")}
    keeper = world.keeper(llm_batch_size=2)
    use_persona(keeper, "a")
    switch = use_persona(keeper, "b")
    assert not model.requests
    shared.add(trait(world, title="人设（切换之后）", days_ago=-0.01))

    model.reply = lambda items: 500
    tag_outgoing(keeper, "manual")
    del model.reply
    model.answer = lambda item: {"owner": "persona" if "人设" in item["title"] else "shared"}
    tag_outgoing(keeper, "manual")
    assert world.store.visible() == shared and "persona:a" in world.store.row(own[0])["tags"]

    undo(keeper, switch.id)
    assert world.store.visible() == {*shared, *own} and world.store.row(own[0])["tags"] == "[]"


def test_a_switch_succeeds_when_the_model_is_broken(world, model):
    trait(world)
    model.reply = lambda items: 500
    world.cli("persona", "use", "a")
    assert "still wait for the model" in world.cli("persona", "use", "b") and current(world) == "b"


def test_a_rewrite_that_fails_part_way_finishes_later_without_duplicates(world, model):
    scope = {"agent_scope": "x", "agent_scope_source": "explicit"}
    originals = {trait(world, "a", title=f"特点{n}", **scope) for n in range(5)}
    keeper = world.keeper(llm_batch_size=2)
    use_persona(keeper, "a")
    assert rewrite_persona(keeper, "b", dry_run=True).counts["copy"] == 5 and not model.requests
    model.answer, accept = rewriting, model.reply
    model.reply = lambda items: accept(items) if len(model.requests) == 1 else 500
    with pytest.raises(KeeperError, check=saying("Rewrote 2 of 5")):
        rewrite_persona(keeper, "b", "更活泼")
    assert current(world) == "a" and world.store.visible() == originals

    del model.reply
    run = rewrite_persona(keeper, "b", "更活泼")
    copies = [world.store.row(key) for key in world.store.visible()]
    assert current(world) == "b" and len(world.store.rows()) == 10 and len(model.requests) == 4
    assert sorted(copy["title"] for copy in copies) == [f"新 特点{n}" for n in range(5)]
    assert all(copy.items() >= (scope | {"tags": '["persona:b"]'}).items() for copy in copies)

    undo(keeper, run.id)
    assert current(world) == "a" and world.store.visible() == originals
    use_persona(keeper, "none")
    assert world.store.visible() == originals


def test_copies_never_merge_with_originals_nor_multiply_on_the_way_back(world, model):
    trait(world, "a")
    model.answer = lambda item: {"title": item["title"], "content": item["content"]}
    keeper = world.keeper(llm_fallback=False)
    use_persona(keeper, "a")
    for name in "b", "a", "b":
        rewrite_persona(keeper, name)
    use_persona(keeper, "none")
    triage(keeper)
    assert len(world.store.visible()) == len(world.store.rows()) == 2


def test_braces_from_the_model_never_reach_the_store(world, model):
    trait(world, "a")
    use_persona(world.keeper(), "a")
    model.answer = lambda item: {"title": "称呼", "content": "叫对方 {{user}}"}
    with pytest.raises(KeeperError, check=saying("Rewrote 0 of 1")):
        rewrite_persona(world.keeper(), "b")
    assert len(world.store.rows()) == 1


def test_a_rewrite_needs_a_model_and_a_current_persona(world):
    assert "No model is configured" in world.cli("persona", "rewrite", "b", code=1)
    world.set(llm_base_url="http://127.0.0.1:1")
    assert "no current persona" in world.cli("persona", "rewrite", "b", code=1)


@pytest.mark.parametrize("tags", ["[]", '["persona:a"]', '["auto"]'])
def test_a_hidden_row_whose_tags_were_replaced_is_neither_purged_nor_lost(world, tags):
    key = trait(world, "a")
    use_persona(world.keeper(), "b")
    world.store.update(key, tags=tags)
    world.clock.advance(days=400)
    assert not purge(world.keeper()).decisions
    assert use_persona(world.keeper(), "none", dry_run=True).counts["show"] == 1
    use_persona(world.keeper(), "none")
    assert world.store.visible() == {key} and "persona:a" in world.store.row(key)["tags"]


def test_triage_puts_a_wiped_tag_back_before_it_merges_and_undo_leaves_it(world):
    own, shared = trait(world, "a"), trait(world)
    follow_persona(world.keeper())
    world.store.update(own, tags="[]", content="口头禅：慢慢来。不着急。")
    for dry_run in True, False:
        run = triage(world.keeper(), dry_run=dry_run)
        assert "merge" not in run.counts
    undo(world.keeper(), run.id)
    assert world.store.visible() == {own, shared} and world.store.row(own)["tags"] == '["persona:a"]'


def test_undo_with_no_run_steps_back_through_switches_even_those_that_hid_nothing(world):
    trivia = world.store.add(TRIVIA)
    keeper = world.keeper()
    triage(keeper)
    use_persona(keeper, "a")
    trait(world, "a")
    use_persona(keeper, "b")
    for persona, is_back in ("a", False), (None, False), (None, True):
        run_command(keeper, "triage-undo", "")
        assert (current(world), trivia in world.store.visible()) == (persona, is_back)


def test_tagging_asks_again_for_what_was_left_out_and_never_hides_a_health_fact(world, model):
    allergy = world.store.add(ALLERGY)
    trait(world, title="人设一"), trait(world, title="人设二")
    keeper = world.keeper()
    use_persona(keeper, "a")
    use_persona(keeper, "b")
    model.reply = lambda items: json.dumps({"answers": [{"n": 1, "owner": "persona"}]})
    tag_outgoing(keeper, "manual")
    assert [len(batch) for batch in model.batches] == [3, 2, 1] and world.store.visible() == {allergy}


def test_an_original_with_braces_does_not_hold_up_a_rewrite(world, model):
    braces, _ = trait(world, "a", title="{{user}}"), trait(world, "a")
    use_persona(world.keeper(), "a")
    model.answer = rewriting
    run = rewrite_persona(world.keeper(), "b")
    assert run.skipped == {braces: "template_braces"} and run.counts["copy"] == 1


def test_a_description_with_a_secret_is_refused_before_anything_is_sent(world, model):
    trait(world, "a")
    use_persona(world.keeper(), "a")
    with pytest.raises(UsageError, check=saying("nothing was sent")):
        rewrite_persona(world.keeper(), "b", "口令是 sk-" + "a1B2c3D4" * 4)
    assert not model.requests


@pytest.mark.parametrize("before", [(), ("a",), ("b",), ("a", "b")])
@pytest.mark.parametrize("name", ["a", "b", "none"])
def test_a_tag_takes_effect_at_once_as_previewed_and_undo_takes_it_back(world, before, name):
    key, keeper = trait(world, *before), world.keeper()
    use_persona(keeper, "a")
    rows = world.store.rows(["updated_at", "archived_at"])
    preview = assign_persona(keeper, key, name, dry_run=True)
    assert world.store.rows(["updated_at", "archived_at"]) == rows

    run = assign_persona(keeper, key, name)
    assert run.counts == preview.counts
    tags = {"a": ["persona:a"], "b": ["persona:b", "keeper:hidden"], "none": []}[name]
    assert sorted(json.loads(world.store.row(key)["tags"])) == sorted(tags)
    assert (key in world.store.visible()) == (name != "b")

    undo(keeper, run.id)
    assert world.store.rows(["updated_at", "archived_at"]) == rows


def test_the_model_never_tags_an_entry_that_a_person_has_shared(world, model):
    shared, other = trait(world, "a"), trait(world, title="别的")
    model.answer = lambda item: {"owner": "persona"}
    world.cli("persona", "use", "a")
    world.cli("persona", "tag", shared[:8], "none")
    world.cli("persona", "use", "b")
    assert world.store.visible() == {shared}
    assert "persona:a" in world.store.row(other)["tags"]


def test_the_tag_command_takes_a_name_with_spaces_and_keeps_other_tags(world):
    key = world.store.add(title="语气", content="慢慢来。", tags=["style"])
    assert "first memory of Ada Lin" in world.cli("persona", "tag", key, "Ada", "Lin")
    assert json.loads(world.store.row(key)["tags"]) == ["style", "persona:Ada Lin"]
    assert "nothing was changed" in world.cli("persona", "tag", key, "Ada Lin")
    assert "nonsense" in world.cli("persona", "tag", "nonsense", "a", code=1)


@pytest.mark.parametrize(
    "tag", ["persona：小满", "Persona:小满", "PERSONA : 小满", " #persona:小满", "Ｐｅｒｓｏｎａ：小满"]
)
def test_every_spelling_of_the_tag_gives_an_entry_to_its_persona(world, tag):
    key, shared = (
        world.store.add(TRIVIA, tags=[tag]),
        world.store.add(ALLERGY, tags=["personal:health", "persona"]),
    )
    use_persona(world.keeper(), "管家")
    assert world.store.visible() == {shared}
    use_persona(world.keeper(), tag)
    assert world.store.visible() == {key, shared}
    assign_persona(world.keeper(), key, "none")
    assert world.store.row(key)["tags"] == "[]"


def test_tagging_neither_sends_nor_tags_an_entry_that_is_pinned_in_mneme(world, model):
    pinned, _ = trait(world, title="钉住的"), trait(world)
    world.store.sql("CREATE TABLE IF NOT EXISTS pinned_memories (memory_id TEXT, created_at TEXT, note TEXT)")
    world.store.sql("INSERT INTO pinned_memories (memory_id, created_at) VALUES (?, '')", pinned)
    model.answer = lambda item: {"owner": "persona"}
    use_persona(world.keeper(), "a")
    use_persona(world.keeper(), "b")
    tag_outgoing(world.keeper(), "manual")
    assert [item["title"] for batch in model.batches for item in batch] == ["口头禅"]
    assert world.store.visible() == {pinned}


def test_a_description_is_kept_and_told_whenever_its_persona_is_active(world, model):
    trait(world, "a")
    model.answer = rewriting
    use_persona(world.keeper(), "a", description="不苟言笑")
    assert "不苟言笑" in world.text("persona.md")
    rewrite_persona(world.keeper(), "园丁", "爱拿{植物}打比方")
    use_persona(world.keeper(), "a", dry_run=True, description="只是试试")
    use_persona(world.keeper(), "a")
    assert "不苟言笑" in world.text("persona.md")
    assert "植物" not in world.text("persona.md")
    use_persona(world.keeper(), "园丁")
    follow_persona(world.keeper())
    assert "爱拿{植物}打比方" in world.text("persona.md")
    use_persona(world.keeper(), "园丁", description="")
    assert "植物" not in world.text("persona.md")


def test_a_rewrite_sends_no_code_and_its_copy_holds_the_real_ones(world, model):
    text = "自称 KX4417 号，爱写 ⟦A⟧，每天 8:30 提醒吃 250 mg 的药。"
    world.store.add(title="型号 KX4417", content=text, tags=["persona:a"])
    use_persona(world.keeper(), "a")
    model.answer = rewriting
    rewrite_persona(world.keeper(), "b")
    assert "4417" not in json.dumps(model.requests[0]["body"])
    (copy,) = map(world.store.row, world.store.visible())
    assert (copy["title"], copy["content"]) == ("新 型号 KX4417", text)


@pytest.mark.parametrize("written", ["", "A", "[A]", "⟦A", "⟦A⟧⟦B⟧", "⟦A⟧⟦Z⟧", "⟦ A ⟧"])
def test_no_copy_is_made_where_the_model_garbles_a_mask(world, model, written):
    garbled = world.store.add(title="自称", content="自称 KX4417 号。", tags=["persona:a"], days_ago=2)
    world.store.add(title="别名", content="别名 QZ9082。", tags=["persona:a"])
    use_persona(world.keeper(), "a")
    model.answer = lambda item: item | {"content": item["content"].replace("⟦A⟧", written)}
    run = rewrite_persona(world.keeper(), "b")
    assert run.skipped == {garbled: "rewrite_garbled"}
    assert [world.store.row(key)["content"] for key in world.store.visible()] == ["别名 QZ9082。"]
