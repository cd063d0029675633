"""What the agent is told, at the top of Memories and on Status."""

import json

import pytest
from playwright.sync_api import expect

from jobs.brief.index import read_index
from jobs.brief.job import build_brief
from jobs.brief.telling import brief_of
from tests.support.stores import ALLERGY

pytestmark = pytest.mark.browser
HOBBIES = ["围棋", "陶艺", "攀岩", "书法", "观鸟", "烘焙", "钓鱼", "口琴", "摄影", "滑雪", "编织", "剪纸"]


def told(world):
    return brief_of(read_index(world.keeper().volume)).text


def fill_past_the_limit(world):
    world.store.add(ALLERGY)
    world.store.add_all({"title": hobby, "content": f"用户多年来一直很喜欢{hobby}。"} for hobby in HOBBIES)
    build_brief(world.keeper(brief_chars=300))
    return next(hobby for hobby in HOBBIES if hobby not in told(world))


def test_the_brief_is_shown_with_its_size_and_what_did_not_fit_can_be_pinned_into_it(world, visit, page):
    hobby = fill_past_the_limit(world)
    visitor = visit("/memories")
    expect(page.locator("#brief li").first).to_contain_text(ALLERGY["content"])
    expect(page.locator("#told")).to_contain_text(f"{len(told(world))} 字（上限 300）")
    assert page.locator("#told pre").first.text_content() == told(world)
    page.locator("#left-out summary").click()
    visitor.press("固定到简报", page.locator("#left-out li", has_text=hobby))
    expect(visitor.notice).to_contain_text("它已在简报里")
    expect(page.locator("#brief li").first).to_contain_text(hobby)
    assert hobby in told(world)


def test_a_tried_message_shows_what_it_recalls_and_is_kept_nowhere(world, visit, page):
    hobby, mark = fill_past_the_limit(world), "zq81xk"
    visitor = visit("/memories")
    page.get_by_label("试一条消息").fill(f"周末想去{hobby} {mark}")
    visitor.press("试一试")
    expect(page.locator("#recalled li")).to_contain_text([hobby])
    expect(page.locator("#recalled")).to_be_in_viewport()
    assert mark not in page.url + str(world.lines) + str(page.context.cookies())
    assert not [
        path for path in world.data.rglob("*") if path.is_file() and mark.encode() in path.read_bytes()
    ]
    page.get_by_label("试一条消息").fill("你好")
    visitor.press("试一试")
    expect(page.locator("#recalled")).to_contain_text("不会想起别的记忆")


def test_an_entry_is_edited_and_forgotten_in_the_brief_which_follows_at_once(world, visit, page):
    world.store.add(ALLERGY)
    visitor = visit("/memories")
    visitor.press("立即生成")
    with page.expect_navigation():
        page.locator("#brief").get_by_role("link", name="修改").click()
    page.get_by_label("内容").fill("用户对芒果和腰果过敏。")
    visitor.press("保存")
    expect(page.locator("#brief")).to_contain_text("腰果")
    visitor.press("忘掉", page.locator("#brief"))
    assert "芒果" not in told(world)
    visitor.press("撤回")
    expect(page.locator("#brief")).to_contain_text("腰果")


def test_an_entry_that_was_forgotten_in_mneme_is_not_shown_as_told(world, visit, page):
    key = world.store.add(ALLERGY)
    build_brief(world.keeper())
    world.store.update(key, forgotten=1)
    visit("/memories")
    assert "芒果" not in page.locator("#told").text_content()


def test_a_pin_that_cannot_reach_the_brief_says_so(world, visit):
    key = world.store.add(ALLERGY, sensitivity="private")
    visitor = visit(f"/memories/{key}")
    visitor.press("固定")
    expect(visitor.notice).to_contain_text("它不在简报里")


def test_status_opens_with_gains_unless_something_is_wrong(world, visit_runner, page):
    world.store.add(ALLERGY)
    visitor = visit_runner()
    world.servers[0].wait("brief.built")
    visitor.open("/")
    expect(page.locator("h2")).to_contain_text(["最近 7 天", "智能体会被告知什么", "需要你看看", "运行正常"])
    for part in "#week", "#told":
        expect(page.locator(part)).to_contain_text(ALLERGY["content"])
    world.store.path.rename(world.root / "away")
    visitor.open("/")
    expect(page.locator("section").first).to_have_id("troubles")


def test_of_mnemes_own_choice_the_page_shows_only_what_the_plugin_saw(world, visit, page):
    seen, _ = world.store.add_all([ALLERGY, {"title": "围棋", "content": "用户喜欢围棋。"}])
    visitor = visit("/memories")
    expect(page.locator("#of-mneme")).to_have_count(0)
    (world.data / "mneme-seen.json").write_text(json.dumps({"seenMs": 1_800_000_000_000, "ids": [seen]}))
    visitor.open("/memories")
    expect(page.locator("#of-mneme .words")).to_have_text([ALLERGY["content"]])
