import json

import pytest
from playwright.sync_api import expect

from jobs.confidential.finding import MASK
from jobs.engine.pins import pin
from jobs.engine.vanishing import notice_vanished
from jobs.triage.job import triage
from tests.support.stores import ALLERGY, LONG, SHORT, stamp
from tests.support.visitor import Visitor

pytestmark = pytest.mark.browser
PASSWORD = "".join(["Kq7", "vT2m", "Xw9"])


def test_a_word_of_the_body_finds_an_entry_in_any_state_and_filters_narrow_it(world, visit, page):
    world.store.add_all(
        [
            {"title": "甲", "content": "前言。" * 200 + "阳台上种了 Mint。"},
            {"title": "乙", "content": "mint 枯了。", "archived": 1},
            {"title": "丙", "content": "mint 图鉴。", "type": "project", "tags": ["persona:园丁"]},
            ALLERGY,
        ]
    )
    visitor = visit("/memories")
    visitor.search("MINT")
    expect(page.locator("mark")).to_have_count(3)
    for query, title in {"state=archived": "乙", "type=project": "丙", "persona=园丁": "丙"}.items():
        visitor.open(f"/memories?text=mint&{query}")
        expect(page.locator(".list .title")).to_have_text([title])


def test_an_entry_is_archived_restored_and_pinned_without_leaving_its_place(world, visit, page):
    world.store.add_all([{"title": f"第{n}条", "content": "别的事。"} for n in range(30)])
    key = world.store.add(ALLERGY, days_ago=9)
    visitor = visit("/memories?type=preference")
    visitor.press("归档", visitor.row("芒果"))
    expect(visitor.notice).to_have_text("已归档「芒果过敏」。")
    expect(visitor.notice).to_be_in_viewport()
    expect(visitor.row("芒果")).to_be_in_viewport()
    assert key not in world.store.visible()
    visitor.press("恢复", visitor.row("芒果"))
    assert key in world.store.visible()
    visitor.press("固定", visitor.row("芒果"))
    visitor.open("/memories?state=pinned")
    visitor.follow("芒果过敏")
    expect(page.locator(".list .badge")).to_have_text(["保留", "恢复", "归档"])


def test_a_secret_is_masked_on_every_page_until_asked_for(world, visit, page):
    history = json.dumps([{"content": f"旧密码是 {PASSWORD}", "source": "overwrite", "updated_at": stamp(3)}])
    told = {
        "title": f"邮箱密码是 {PASSWORD}",
        "content": f"邮箱密码是 {PASSWORD}。",
        "content_history": history,
        "tags": [PASSWORD],
    }
    key, _, bare = world.store.add_all([told, told, {"title": "Wi-Fi password", "content": PASSWORD}])
    world.store.add(told, archived=1, importance=1, days_ago=40)
    world.store.add_all([SHORT, LONG])
    visitor = visit("/triage")
    assert PASSWORD not in page.content()
    run = triage(world.keeper()).id
    for path in (
        "/memories",
        "/memories?text=密码",
        f"/memories/{key}",
        f"/decisions/{run}",
        f"/edit/{key}",
        "/changes",
        "/review",
        "/purge",
    ):
        visitor.open(path)
        assert MASK in page.content(), path
        assert PASSWORD not in page.content(), path
    visitor.open("/")
    visitor.follow("含有机密")
    expect(page.locator(".list")).to_contain_text("Wi-Fi password")
    expect(page.locator(".list")).not_to_contain_text(LONG["title"])
    visitor.open(f"/memories/{key}")
    visitor.press("归档")
    expect(visitor.notice).to_contain_text(MASK)
    visitor.open(f"/memories/{bare}")
    assert PASSWORD not in page.content()
    visitor.follow("显示机密")
    expect(visitor.main).to_contain_text(PASSWORD)


def test_a_restore_can_be_taken_back_from_its_confirmation(world, visit):
    key = world.store.add(ALLERGY, archived=1)
    visitor = visit(f"/memories/{key}")
    visitor.press("恢复")
    visitor.press("撤回")
    expect(visitor.notice).to_contain_text("芒果过敏")
    assert world.store.visible() == set()


@pytest.mark.parametrize("history", ["not json", "7", '[{"content": "半个\\ud83d"}]', '["text"]'])
def test_a_damaged_history_or_row_breaks_no_page(world, visit, history):
    key = world.store.add(ALLERGY, content_history=history)
    world.store.add(ALLERGY, tags="not json")
    visitor = visit("/memories")
    expect(visitor.page.locator(".list > li")).to_have_count(2)
    assert visitor.open(f"/memories/{key}").ok


def test_with_dsh_closed_pages_show_the_last_copy_and_actions_ask_for_dsh(world, start_plugin, visit):
    key = world.store.add(ALLERGY)
    world.set(store_access="plugin")
    plugin = start_plugin()
    visitor = visit("/memories")
    expect(visitor.main).not_to_contain_text("副本")
    plugin.stop()
    world.clock.advance(hours=5)
    for path in "/", "/review", "/purge", f"/memories/{key}", "/memories":
        assert visitor.open(path).ok, path
        expect(visitor.main).to_contain_text("副本（5 小时前）")
    visitor.press("归档")
    expect(visitor.page.get_by_role("alert")).to_contain_text("启动 DSH")
    assert key in world.store.visible()


@pytest.mark.parametrize("by_link", [False, True])
def test_signing_in_leads_to_the_entry_that_was_asked_for(world, site, page, by_link):
    key = world.store.add(ALLERGY)
    address, link = site()
    page.goto(f"{address}/memories/{key}")
    if by_link:
        page.goto(link)
    else:
        for token in "mistyped", link:
            page.get_by_label("令牌或链接").fill(token)
            Visitor(page, address).press("登录")
    expect(page.get_by_role("heading", level=1)).to_have_text(ALLERGY["title"])


def test_search_ignores_case_accents_width_and_order_in_memories_and_decisions(world, visit, page):
    key = world.store.add(title="Hair cut", content="ÉLODIE cuts it, at ＡＢＣ.")
    world.store.add(ALLERGY)
    pin(world.keeper(), key)
    visitor = visit("/memories")
    for typed, marked in ("élodie", ["ÉLODIE"]), ("abc Elodie", ["ÉLODIE", "ＡＢＣ"]):
        visitor.search(typed)
        expect(page.locator("#found mark")).to_have_text(marked)
    visitor.open("/decisions")
    visitor.search("cut ＨAIR")
    expect(page.locator(".list .title")).to_have_text(["Hair cut"])


def test_an_entry_deleted_in_mneme_is_found_among_the_deleted_and_restored(world, visit, page):
    key, _ = world.store.add_all([{"title": "Hair cut", "content": f"Élodie. 密码是 {PASSWORD}"}, ALLERGY])
    notice_vanished(world.keeper())
    world.store.sql("DELETE FROM memories WHERE id = ?", key)
    notice_vanished(world.keeper())
    visitor = visit(f"/memories/{key}")
    expect(page.locator("#found .title")).to_have_text(["Hair cut"])
    visitor.open("/memories?text=elodie")
    visitor.follow("在已删除的记忆里找")
    assert PASSWORD not in page.content()
    visitor.press("恢复")
    assert key in world.store.visible()
