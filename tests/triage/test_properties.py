from itertools import permutations

from hypothesis import given, settings
from hypothesis import strategies as st

from jobs.core.memory import Memory
from jobs.language.compare.differences import obstacle
from jobs.language.gist import Gist
from jobs.settings.schema import Settings
from jobs.triage.planning.duplicates import merge_group
from jobs.triage.planning.known import Known
from jobs.triage.planning.plan import plan_triage
from jobs.triage.search.index import Containment

SETTINGS = Settings()
CLAUSES = [
    "用户喜欢喝乌龙茶", "用戶偏好喝烏龍茶", "用户不喜欢喝乌龙茶", "每天两杯", "常去楼下的茶馆", "这个项目改用 SQLite",
    "今天想吃面", "The user likes green tea", "user prefers GREEN tea", "with honey", "port 8080", "port 8443",
]  # fmt: skip
contents = st.lists(
    st.tuples(st.sampled_from(CLAUSES), st.sampled_from(["。", "，", "; "])), min_size=1, max_size=3
)
entries = st.fixed_dictionaries(
    {
        "type": st.sampled_from(["preference", "preference", "decision", "project"]),
        "title": st.sampled_from(["喝茶", "喝茶的习惯", "Tea", "女儿喝茶", "记录 3"]),
        "content": contents.map(lambda parts: "".join(a + b for a, b in parts).strip()),
        "tags": st.sampled_from([(), (), ("x",), ("y",), ("persona:a",)]),
        "importance": st.integers(1, 5),
        "agent_scope": st.sampled_from([None, None, None, "other"]),
    }
)
stores = st.lists(entries, min_size=2, max_size=14).map(
    lambda rows: [Memory(f"m{n}", **row) for n, row in enumerate(rows)]
)


def after_triage(memories):
    plan = plan_triage(memories, SETTINGS, Known())
    current = {memory.id: memory for memory in memories}
    for decision in plan.changes:
        assert decision.before == current[decision.memory]
        current[decision.memory] = decision.after
    return plan, current


@given(stores)
@settings(max_examples=300)
def test_a_merge_leaves_every_sentence_tag_and_importance_on_a_visible_entry(memories):
    plan, current = after_triage(memories)
    survivors = {decision.memory: decision.into for decision in plan.changes if decision.into}
    for memory in memories:
        survivor = memory.id
        while survivor in survivors:
            survivor = survivors[survivor]
        if survivor != memory.id or survivor in survivors.values():
            kept = current[survivor]
            assert kept.visible
            assert set(memory.tags) <= set(kept.tags)
            assert kept.importance >= memory.importance
            assert (kept.personas, kept.agent_scope) == (memory.personas, memory.agent_scope)
            assert Gist(memory).key in Gist(kept).key


@given(stores)
@settings(max_examples=300)
def test_a_second_pass_changes_nothing(memories):
    plan, current = after_triage(memories)
    known = Known(survivors={decision.into for decision in plan.changes})
    assert (
        plan_triage([memory for memory in current.values() if memory.visible], SETTINGS, known).changes == []
    )


@given(stores)
@settings(max_examples=300)
def test_the_index_misses_no_merge_that_all_pairs_would_find(memories):
    _, current = after_triage(memories)
    left = [Gist(memory) for memory in current.values() if memory.visible]
    for survivor, member in permutations(left, 2):
        if merge_group(survivor.memory) == merge_group(member.memory):
            assert obstacle(survivor, member) is not None


@given(st.lists(st.sets(st.text("ab的", min_size=1, max_size=24), max_size=30), min_size=1, max_size=3))
def test_containment_is_exact_as_keys_are_added(rounds):
    containment, keys = Containment(), set()
    for more in rounds:
        keys |= more
        found = {(part, whole) for part, wholes in containment.among(keys).items() for whole in wholes}
        assert found == {(part, whole) for part, whole in permutations(keys, 2) if part in whole}


@given(st.lists(st.tuples(st.text(max_size=12), st.text(max_size=40)), max_size=4))
def test_any_text_can_be_triaged_and_is_never_rewritten_by_it(texts):
    memories = [Memory(f"m{n}", "preference", *text, importance=1) for n, text in enumerate(texts * 2)]
    _, current = after_triage(memories)
    for memory in memories:
        assert current[memory.id].title == memory.title
        assert memory.content.strip().replace("\r\n", "\n") in current[memory.id].content.replace(
            "\r\n", "\n"
        )


def test_thousands_under_one_title_are_a_group_not_all_their_pairs():
    memories = [Memory(f"m{n}", "project", "每日记录", f"第 {n} 号货架已经盘点。") for n in range(2000)]
    plan = plan_triage(memories, SETTINGS, Known())
    assert plan.changes == [] and 0 < len(plan.cases) < len(memories)
