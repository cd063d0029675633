import re

import pytest
from playwright.sync_api import expect

from jobs.review.backlog import backlog
from jobs.review.settling import settle_all
from jobs.triage.job import triage
from jobs.triage.planning.cases import ReviewAnswer
from jobs.web.display.names import names_of
from tests.support.stores import UNCLEAR, stamp

pytestmark = pytest.mark.browser
FOODS = ["香菜", "芹菜", "洋葱", "生姜", "大蒜", "茄子", "苦瓜", "榴莲", "肥肉", "羊肉", "豆汁", "折耳根"]


def changed_taste(world, food="香菜"):
    scope = {"workspace_scope": food}  # so that two foods never share a case
    old = world.store.add(scope, title=f"{food}的口味", content=f"用户喜欢吃{food}。", days_ago=30)
    return old, world.store.add(scope, title=f"{food}口味", content=f"用户不喜欢吃{food}。", days_ago=2)


def review(world, visit, path="/review"):
    triage(world.keeper())
    return visit(path)


def test_the_newer_entry_replaces_the_older_and_the_answer_can_be_taken_back(world, visit, page):
    old, new = changed_taste(world)
    visitor = review(world, visit)
    expect(page.locator(".case time")).to_have_text([stamp(30)[:10], stamp(2)[:10]])
    expect(page.locator(".sides mark")).to_have_text("不")
    page.get_by_label("以这条为准").last.check()
    visitor.press("确定")
    expect(visitor.notice).to_contain_text("已用「香菜口味」取代「香菜的口味」")
    assert world.store.visible() == {new}
    assert world.store.row(new)["content"] == "用户不喜欢吃香菜。"
    visitor.press("撤回")
    assert world.store.visible() == {old, new}
    expect(page.locator(".case")).to_have_count(1)


def test_all_true_keeps_your_place_and_taking_it_back_returns_the_case(world, visit, page):
    for food in FOODS:
        changed_taste(world, food)
    visitor = review(world, visit)
    cases = page.locator(".case")
    count, following = cases.count(), cases.nth(9).locator(".title").first.inner_text()
    cases.nth(8).get_by_label("都成立").check()
    visitor.press("确定", cases.nth(8))
    expect(cases).to_have_count(count - 1)
    expect(page.get_by_role("link", name=following, exact=True)).to_be_in_viewport()
    expect(visitor.notice).to_be_in_viewport()
    visitor.press("撤回")
    expect(cases).to_have_count(count)


def test_a_pages_suggestions_are_accepted_together_but_a_chosen_answer_wins(world, visit, page):
    pairs = [changed_taste(world, food) for food in FOODS[:3]]
    visitor = review(world, visit)
    page.locator(".case", has_text=FOODS[0]).get_by_label("都成立").check()
    visitor.press("提交已选的，其余采纳建议")
    expect(visitor.notice).to_contain_text("已处理 3 项")
    assert world.store.visible() == {*pairs[0], pairs[1][1], pairs[2][1]}
    expect(visitor.main).to_contain_text("没有等待审阅")


def test_a_merge_shows_its_result_first_and_long_texts_fold_to_their_differences(world, visit, page):
    shared = "".join(f"第{n}步先检查花盆的排水孔是否通畅。\n" for n in range(40))
    for days_ago, ending in (9, "最后浇水 2 杯。"), (1, "最后浇水 3 杯。"):
        world.store.add(type="project", title="换盆步骤", content=shared + ending, days_ago=days_ago)
    visitor = review(world, visit)
    folded = page.locator(".sides > div > .text").first.inner_text()
    assert len(folded) < 150
    assert "浇水 2 杯" in folded
    page.get_by_label("是同一件事，合并").check()
    expect(page.locator(".merged")).to_be_visible()
    shown = page.locator(".merged .text").last.text_content()
    visitor.press("确定")
    assert [world.store.row(key)["content"] for key in world.store.visible()] == [shown]


def test_merely_unclear_entries_appear_only_under_all(world, visit, page):
    changed_taste(world)
    world.store.add(UNCLEAR)
    visitor = review(world, visit)
    expect(page.locator(".case")).to_have_count(1)
    visitor.follow("全部")
    expect(page.locator(".case")).to_have_count(backlog(world.keeper()).total)
    expect(visitor.main).to_contain_text(UNCLEAR["content"])
    visitor.follow("有矛盾")
    expect(page.locator(".case")).to_have_count(1)


def test_an_entry_with_braces_is_offered_no_merge(world, visit, page):
    for days_ago, count in (9, 2), (1, 3):
        world.store.add(
            type="project",
            title="问候模板",
            content=f"问候模板 {{{{name}}}} 每天发 {count} 次。",
            days_ago=days_ago,
        )
    review(world, visit)
    expect(page.locator(".case")).to_have_count(1)
    expect(page.get_by_label("是同一件事，合并")).to_have_count(0)


def test_an_answer_to_a_text_that_has_since_changed_changes_nothing(world, visit, page):
    old, new = changed_taste(world)
    visitor = review(world, visit)
    world.store.update(old, content="用户对香菜过敏。")
    visitor.press(re.compile("采纳："))
    expect(visitor.notice).to_contain_text("「香菜的口味」：这一项已在别处处理过")
    expect(visitor.main).not_to_contain_text("取代「")
    assert world.store.visible() == {old, new}


def test_after_back_no_tick_lands_on_another_case(world, visit, page):
    for food in FOODS[:4]:
        changed_taste(world, food)
    visitor = review(world, visit)
    page.get_by_label("以这条为准").first.check()
    visitor.press("确定")
    visitor.go_back()
    expect(page.locator(".case")).to_have_count(3)
    expect(page.locator(".later :checked")).to_have_count(3)


def test_cases_with_the_same_texts_are_answered_apart(world, visit, page):
    for scope in "甲", "乙":
        for days_ago, content in (30, "用户喜欢吃香菜。"), (2, "用户不喜欢吃香菜。"):
            world.store.add({"workspace_scope": scope}, title="香菜", content=content, days_ago=days_ago)
    visitor = review(world, visit)
    expect(page.locator(".later :checked")).to_have_count(2)
    visitor.press(re.compile("采纳："))
    assert len(world.store.visible()) == 3


def test_a_slow_double_click_answers_one_case(world, visit, page):
    for food in FOODS:
        changed_taste(world, food)
    visitor = review(world, visit, "/review#case-3")
    visitor.double_click(visitor.button(re.compile("采纳："), page.locator("#case-3")))
    assert len(world.store.visible()) == 2 * len(FOODS) - 1


def test_a_confirmation_tells_entries_with_one_title_apart(world, visit):
    for days_ago, content in (30, "用户喜欢吃香菜。"), (2, "用户不喜欢吃香菜。"):
        world.store.add(title="香菜", content=content, days_ago=days_ago)
    visitor = review(world, visit)
    visitor.press(re.compile("采纳："))
    expect(visitor.notice).to_contain_text(
        "已用「香菜」（用户不喜欢吃香菜。）取代「香菜」（用户喜欢吃香菜。）"
    )


def test_an_excerpt_shows_where_texts_differ_and_never_comes_from_a_secret(world):
    shared = "先检查花盆的排水孔是否通畅。" * 9
    contents = [shared + "浇水 2 杯。", shared + "浇水 3 杯。", "密钥是 sk-" + "a1B2c3D4" * 5]
    two, three, secret = world.store.add_all([{"title": "备忘", "content": text} for text in contents])
    with world.keeper().store() as store:
        names = names_of("zh", store.by_id([two, three, secret]))
    assert "2 杯" in names[two]
    assert "3 杯" in names[three]
    assert names[secret] == "「备忘」"


def test_a_partial_take_back_lists_what_it_skipped_and_why(world, visit):
    (_, new), _ = (changed_taste(world, food) for food in FOODS[:2])
    visitor = review(world, visit)
    visitor.press(re.compile("采纳本页全部建议"))
    world.store.update(new, content="用户对香菜过敏。")
    visitor.press("撤回")
    skipped = visitor.notice.get_by_role("listitem")
    expect(skipped).to_have_text([re.compile("「香菜的口味」：.*改"), re.compile("「香菜口味」：.*改")])


def test_accept_all_skips_and_names_stale_cases_and_applies_the_rest(world, visit):
    replaced, all_true, edited, fresh = (changed_taste(world, food) for food in FOODS[:4])
    visitor = review(world, visit)
    elsewhere = [ReviewAnswer("supersede", replaced[:1], replaced[1]), ReviewAnswer("distinct", all_true)]
    settle_all(world.keeper(), elsewhere)
    world.store.update(edited[0], content="用户对洋葱过敏。")
    visitor.press(re.compile("采纳本页全部建议"))
    expect(visitor.notice).to_contain_text("已用「生姜口味」取代「生姜的口味」")
    for food in FOODS[:3]:
        expect(visitor.notice).to_contain_text(f"「{food}的口味」：这一项已在别处处理过")
    assert world.store.visible() == {replaced[1], *all_true, *edited, fresh[1]}


def test_an_error_names_an_entry_by_its_title(world, visit, page):
    key = world.store.add(UNCLEAR)
    visitor = visit("/memories")
    world.store.update(key, archived=1)
    visitor.press("归档")
    expect(page.get_by_role("alert")).to_contain_text(f"「{UNCLEAR['title']}」")


def test_accept_answers_its_own_card_and_leaves_another_cards_choice_unsent(world, visit, page):
    chosen, accepted = (changed_taste(world, food) for food in FOODS[:2])
    visitor = review(world, visit)
    page.locator(".case", has_text=FOODS[0]).get_by_label("以这条为准").first.check()
    visitor.press(re.compile("采纳："), page.locator(".case", has_text=FOODS[1]))
    assert world.store.visible() == {*chosen, accepted[1]}
    expect(page.get_by_label("以这条为准").first).to_be_checked()


def test_apply_answers_its_own_card_alone(world, visit, page):
    first, second = (changed_taste(world, food) for food in FOODS[:2])
    visitor = review(world, visit)
    for food in FOODS[:2]:
        page.locator(".case", has_text=food).get_by_label("以这条为准").last.check()
    visitor.press("确定", page.locator(".case", has_text=FOODS[1]))
    assert world.store.visible() == {*first, second[1]}
    visitor.press("提交已选的答案")
    assert world.store.visible() == {first[1], second[1]}


def test_take_back_outlives_a_reload_and_goes_once_it_is_used(world, visit, page):
    pair = changed_taste(world)
    visitor = review(world, visit)
    page.get_by_label("以这条为准").last.check()
    visitor.press("确定")
    page.reload()
    visitor.open("/memories")
    expect(visitor.button("撤回")).to_have_count(0)
    visitor.open("/review")
    expect(visitor.notice).to_contain_text("香菜的口味")
    visitor.press("撤回")
    assert world.store.visible() == set(pair)
    page.reload()
    expect(visitor.button("撤回")).to_have_count(0)


def test_a_case_answered_with_move_to_projects_stays_answered(world, visit, page):
    world.store.add(title="退换", content="现货七天内可以寄回来退换。", days_ago=40)
    visitor = review(world, visit)
    expect(page.locator(".case .badge.stale")).to_have_count(1)
    page.get_by_label("移入项目").check()
    visitor.press("确定")
    visitor.open("/")
    visitor.press("立即整理")
    visitor.open("/review?kind=all")
    expect(page.locator(".case")).to_have_count(0)


def test_a_request_to_forget_is_answered_by_forgetting(world, visit, page):
    world.store.add(title="前男友", content="用户的前男友叫周凯。", days_ago=30)
    world.store.add(title="前男友", content="用户要求忘掉前男友周凯的所有事。")
    visitor = review(world, visit)
    page.get_by_label("忘掉（第 1、2 条）").check()
    visitor.press("确定")
    expect(visitor.notice).to_contain_text("已忘掉「前男友」")
    assert [row["forgotten"] for row in world.store.rows().values()] == [1, 1]


def test_one_dated_part_of_an_entry_replaces_another_and_that_can_be_taken_back(world, visit, page):
    text = f"用户喜欢吃香菜。\n\n---\n[{stamp(2)}] 用户不喜欢吃香菜。"
    key = world.store.add(title="香菜", content=text, created_at=stamp(30), updated_at=stamp(2))
    visitor = review(world, visit)
    expect(page.locator(".case .title").first).to_have_attribute("href", f"/memories/{key}")
    page.get_by_label("以这条为准").last.check()
    visitor.press("确定")
    expect(visitor.notice).to_contain_text("已从「香菜」里去掉 1 段")
    assert "用户喜欢" not in world.store.row(key)["content"]
    visitor.press("撤回")
    assert world.store.row(key)["content"] == text
