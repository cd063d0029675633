import json

import pytest
from playwright.sync_api import expect

from jobs.core.volume import Volume
from jobs.settings.load import load, save
from tests.support.visitor import Visitor

pytestmark = pytest.mark.browser


def saved(world):
    return json.loads(world.text("settings.json"))


def test_an_older_tab_saves_only_what_was_changed_in_it(world, visit, page):
    save(Volume(world.data), {"purgeOnSchedule": True})
    visitor = visit("/settings")
    newer = page.context.new_page()
    newer.goto(visitor.address + "/settings")
    newer.locator("#purgeOnSchedule").select_option("false")
    newer.locator("#purgeDays").fill("365")
    newer.keyboard.press("Enter")
    expect(newer.get_by_role("status")).to_contain_text("已保存")
    page.locator("#person").fill("阿姐")
    visitor.press("保存")
    assert saved(world) == {"purgeOnSchedule": False, "purgeDays": 365, "person": "阿姐"}


def test_each_refusal_stands_beside_its_field_and_nothing_typed_is_lost(world, visit, page):
    visitor = visit("/settings")
    for key, text in {"purgeDays": "0", "backupCron": "每天", "person": "阿姐"}.items():
        page.locator(f"#{key}").fill(text)
    visitor.press("保存")
    expect(page.locator("#purgeDays + [role=alert]")).to_contain_text("不能小于 1")
    expect(page.locator("#purgeDays + [role=alert]")).to_be_in_viewport()
    expect(page.locator("#backupCron + [role=alert]")).to_contain_text("cron 表达式")
    assert not world.text("settings.json")
    page.locator("#purgeDays").fill("45")
    page.locator("#backupCron").fill("")
    visitor.press("保存")
    assert saved(world) == {"purgeDays": 45, "person": "阿姐"}


def test_a_switch_can_be_reset_and_a_replacing_list_warns(world, visit, page):
    save(Volume(world.data), {"archiveExpired": False, "exemptKeywords": "木偶"})
    visitor = visit("/settings")
    expect(page.locator(".warning")).to_contain_text("extraExemptKeywords")
    visitor.press("恢复默认", page.locator(".setting", has_text="archiveExpired"))
    assert saved(world) == {"exemptKeywords": ["木偶"]}
    expect(visitor.notice).to_be_in_viewport()


def test_one_click_turns_dshs_model_on_and_another_turns_it_off(world, visit):
    visitor = visit("/")
    expect(visitor.main).to_contain_text("会发给它")
    visitor.press("使用 DSH 的模型")
    assert load().settings.llm_provider == "dsh"
    visitor.open("/settings")
    visitor.press("停用 DSH 的模型")
    assert not load().settings.has_model


def test_after_back_a_value_from_before_is_not_saved_again(world, visit, page):
    visitor = visit("/settings")
    page.locator("#purgeOnSchedule").select_option("true")
    visitor.press("保存")
    other = Visitor(page.context.new_page(), visitor.address)
    other.open("/settings")
    other.page.locator("#purgeOnSchedule").select_option("false")
    other.press("保存")
    visitor.go_back()
    page.locator("#person").fill("阿姐")
    visitor.press("保存")
    assert saved(world) == {"purgeOnSchedule": False, "person": "阿姐"}


def two_tabs(visit, page):
    first = visit("/settings")
    second = Visitor(page.context.new_page(), first.address)
    second.open("/settings")
    return first, second


def test_reset_saves_nothing_that_was_typed_elsewhere_and_keeps_it_in_its_field(world, visit, page):
    save(Volume(world.data), {"archiveExpired": False})
    visitor = visit("/settings")
    page.locator("#purgeDays").fill("45")
    visitor.press("恢复默认")
    assert saved(world) == {}
    expect(visitor.notice).to_contain_text("还没有保存：purgeDays")
    visitor.press("保存")
    assert saved(world) == {"purgeDays": 45}


def test_keywords_added_and_removed_in_two_tabs_all_count(world, visit, page):
    save(Volume(world.data), {"extraExemptKeywords": ["木偶", "风筝"]})
    for visitor, typed in zip(two_tabs(visit, page), ["木偶\n陶笛", "木偶\n风筝\n围棋"], strict=True):
        visitor.page.locator("#extraExemptKeywords").fill(typed)
        visitor.press("保存")
    assert saved(world) == {"extraExemptKeywords": ["木偶", "陶笛", "围棋"]}


def test_a_value_saved_in_another_tab_is_replaced_only_once_it_has_been_shown(world, visit, page):
    first, second = two_tabs(visit, page)
    for visitor, typed in (first, "45"), (second, "90"):
        visitor.page.locator("#purgeDays").fill(typed)
        visitor.press("保存")
    expect(second.page.get_by_role("alert")).to_contain_text("已在别处改为：45")
    assert saved(world) == {"purgeDays": 45}
    second.press("保存")
    assert saved(world) == {"purgeDays": 90}


def test_the_brief_recall_and_weekly_notice_are_set_on_the_page(world, visit, page):
    visitor = visit("/settings")
    page.locator("#briefChars").fill("1500")
    page.locator("#recallEntries").fill("0")
    page.locator("#weeklyNotice").select_option("false")
    visitor.press("保存")
    assert saved(world) == {"briefChars": 1500, "recallEntries": 0, "weeklyNotice": False}
