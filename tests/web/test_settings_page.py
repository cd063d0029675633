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
