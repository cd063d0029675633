import re

import pytest
from playwright.sync_api import expect

from jobs.persona.switch import use_persona
from jobs.purge.job import purge
from jobs.triage.job import triage
from jobs.undo.job import undo
from jobs.web.pages.overview import PREVIEW_ROWS
from tests.support.stores import ALLERGY, LONG, PROJECT, SHORT, TRIVIA, UNCLEAR

pytestmark = pytest.mark.browser
CHATTER = {"type": "history", "title": "闲聊", "content": "聊过那天的雨。", "importance": 1, "archived": 1}


def test_a_purged_entry_is_found_by_its_text_and_restored(world, visit):
    key = world.store.add(CHATTER, days_ago=40)
    world.store.add(CHATTER, title="别的", content="聊过云。", days_ago=40)
    purge(world.keeper())
    visitor = visit("/decisions")
    visitor.search("那天的雨")
    expect(visitor.page.locator(".list .title")).to_have_text(["闲聊"])
    visitor.press("恢复")
    expect(visitor.notice).to_contain_text("已恢复「闲聊」")
    assert world.store.visible() == {key}


def test_undoing_a_purge_says_that_the_entries_are_archived_and_offers_to_restore_them(world, visit):
    ids = world.store.add_all([CHATTER] * 2, days_ago=40)
    run = purge(world.keeper()).id
    visitor = visit(f"/decisions/{run}")
    visitor.press("撤销这次运行")
    expect(visitor.main).to_contain_text("仍处于归档状态")
    expect(visitor.button("恢复")).to_have_count(2)
    visitor.press("全部恢复")
    assert world.store.visible() == set(ids)
    visitor.open(f"/decisions/{run}")
    expect(visitor.button(re.compile("撤销|恢复"))).to_have_count(0)
    visitor.open("/decisions")
    expect(visitor.row("清理")).to_contain_text("已撤销")


def test_sparing_an_entry_stays_in_the_preview_which_lists_what_purge_spares(world, visit, page):
    world.store.add_all([CHATTER, CHATTER | {"title": "雨天"}], days_ago=40)
    allergy = world.store.add(ALLERGY, archived=1, days_ago=40)
    visitor = visit("/purge")
    visitor.press("固定", visitor.row("雨天"))
    expect(visitor.button("现在删除 1 条")).to_be_visible()
    visitor.press("恢复", page.locator("#spared"))
    assert world.store.visible() == {allergy}
    expect(page.get_by_role("heading", level=1)).to_have_text("预览清理")


def test_a_double_click_on_purge_reports_the_deletion(world, visit, page):
    world.store.add(CHATTER, days_ago=40)
    visitor = visit("/purge")
    page.get_by_role("checkbox").check()
    visitor.button("现在删除 1 条").evaluate(
        "button => { button.click(); setTimeout(() => button.click(), 20) }"
    )
    expect(visitor.notice).to_contain_text("删除 1")
    assert len(world.logged("job.started", job="purge")) == 1


def test_a_partial_undo_names_what_it_skipped_and_can_itself_be_undone(world, visit, page):
    trivia, project = world.store.add_all([TRIVIA, PROJECT], days_ago=20)
    run = triage(world.keeper()).id
    world.store.update(project, content="改过了。")
    visitor = visit(f"/decisions/{run}")
    visitor.press("撤销这次运行")
    expect(page.locator("#skipped li")).to_have_text(re.compile(f"{PROJECT['title']}.+改"))
    assert trivia in world.store.visible()
    visitor.press("撤销这次运行")
    expect(visitor.notice).to_contain_text("归档 1")
    assert trivia not in world.store.visible()


def test_the_triage_preview_has_pages_and_back_works(world, visit, page):
    world.store.add_all([{"title": f"心跳{n}", "content": "HEARTBEAT_OK"} for n in range(PREVIEW_ROWS + 3)])
    visitor = visit()
    visitor.press("预览整理")
    visitor.follow("下一页")
    expect(page.locator(".list > li")).to_have_count(3)
    page.go_back()
    expect(page.locator(".list > li")).to_have_count(PREVIEW_ROWS)
    assert len(world.logged("job.started", job="triage")) == 1


def test_a_previewed_merge_names_its_survivor_and_shows_only_what_changes(world, visit):
    world.store.add_all([SHORT, LONG])
    visitor = visit("/triage")
    expect(visitor.page.locator(".list > li:has(.badge.merge) .title")).to_have_count(2)
    expect(visitor.main).to_contain_text("→")
    expect(visitor.main).not_to_contain_text("类型")


def test_the_preview_says_that_a_model_may_change_more(world, model, visit):
    world.set(llm_scope="all")
    world.store.add(UNCLEAR)
    visitor = visit("/settings")
    visitor.page.locator("#language").select_option("en")
    visitor.press("保存")
    visitor.open("/triage")
    expect(visitor.main).to_contain_text("may then change more")
    assert not model.requests


def test_status_says_what_the_night_changed_and_links_to_the_run(world, visit, page):
    world.store.add_all(
        [SHORT, LONG, *({"title": f"事{n}", "content": f"{n}", "type": "summary"} for n in range(9))]
    )
    run = triage(world.keeper(), "schedule").id
    visitor = visit()
    expect(page.locator("#jobs .figures")).to_contain_text("合并")
    visitor.follow(re.compile("^整理 ·"))
    assert page.url.endswith(run)


def test_the_persona_box_shows_an_active_persona_that_has_no_memories(world, visit, page):
    use_persona(world.keeper(), "园丁")
    visit()
    expect(page.locator("#persona")).to_have_value("园丁")


def test_a_scheduled_purge_shows_what_falls_due_by_then_and_a_hold_takes_the_button_away(world, visit):
    world.set(purge_on_schedule=True, purge_cron=f"0 {(world.clock().hour + 12) % 24} * * *")
    for title, days_ago in ("旧的", 40), ("新的", 29.9):
        world.store.add(CHATTER, days_ago, title=title, content="HEARTBEAT_OK")
    visitor = visit("/purge")
    expect(visitor.row("新的")).to_contain_text("下次清理时到期")
    expect(visitor.button("现在删除 1 条")).to_be_visible()
    world.keeper().volume.ledger_lost.touch()
    visitor.open("/purge")
    expect(visitor.button(re.compile("现在删除"))).to_have_count(0)


def test_the_backup_job_is_listed_once_it_is_on(world, visit, page):
    world.set(backup_dir=world.root / "backups")
    visit()
    expect(page.get_by_role("rowheader")).to_contain_text(["备份"])


def test_after_back_a_new_purge_list_is_not_ticked_as_read(world, visit, page):
    world.store.add(CHATTER, days_ago=40)
    visitor = visit("/purge")
    page.get_by_role("checkbox").check()
    visitor.press("现在删除 1 条")
    world.store.add(CHATTER, days_ago=40)
    visitor.go_back()
    expect(page.get_by_role("checkbox")).not_to_be_checked()


def test_after_back_the_filters_are_those_of_the_list_shown(world, visit, page):
    world.store.add(CHATTER)
    visitor = visit("/memories")
    page.locator("[name=state]").select_option("visible")
    visitor.press("搜索")
    visitor.go_back()
    expect(page.locator("[name=state]")).to_have_value("")


@pytest.mark.parametrize("path", ["/purge", "/memories?state=archived"])
def test_a_slow_double_click_restores_one_entry(world, visit, page, path):
    world.store.add_all([CHATTER] * 20, days_ago=40)
    visitor = visit(f"{path}#at-5")
    visitor.double_click(visitor.button("恢复", page.locator("#at-5")))
    assert len(world.store.visible()) == 1


def test_what_was_undone_is_in_no_count_on_status(world, visit, page):
    world.store.add_all(
        [SHORT, LONG, *({"title": f"事{n}", "content": f"{n}", "type": "summary"} for n in range(9))]
    )
    junk = world.store.add(title="心跳", content="HEARTBEAT_OK")
    run = triage(world.keeper(), "schedule").id
    world.store.update(junk, content="改过了。")
    undone = undo(world.keeper(), run).id
    visitor = visit()
    expect(page.locator("#jobs .figures dt")).to_have_text(["归档"])
    expect(page.locator(".chart rect")).to_have_class(["archive"])
    undo(world.keeper(), undone)
    visitor.open("/")
    expect(page.locator("#jobs .figures dd")).to_have_text(["1", "1"])
    expect(page.locator(".chart rect")).to_have_class(["archive", "merge"])


def test_an_undo_says_what_happened_to_each_entry(world, visit, page):
    restored, other = world.store.add_all(
        [{"title": f"心跳{n}", "content": "HEARTBEAT_OK"} for n in range(2)]
    )
    run = triage(world.keeper()).id
    visitor = visit(f"/memories/{restored}")
    visitor.press("恢复")
    visitor.open(f"/decisions/{run}")
    visitor.press("撤销这次运行")
    expect(page.locator("#skipped")).to_contain_text("它已经是那次运行之前的样子")
    visitor.open(f"/memories/{other}")
    expect(page.locator(".list > li").first).to_contain_text("撤销后回到了原来的样子")
    expect(page.locator(".list > li.undone .badge")).to_have_text(["归档"])
