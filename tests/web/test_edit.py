"""Correcting and forgetting on the page, with what has changed and the export."""

import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from jobs.confidential.finding import MASK
from jobs.edit.correcting import Correction, correct
from jobs.triage.job import triage
from tests.support.stores import ALLERGY, LONG, SHORT

pytestmark = pytest.mark.browser
PASSWORD = "".join(["Kq7", "vT2m", "Xw9"])
HOME = {"title": "住处", "content": "用户住在杭州。"}
MAIL = {"title": "邮箱", "content": f"邮箱密码是 {PASSWORD}，每年换一次。"}


def test_an_edit_returns_to_its_list_keeps_the_old_text_and_can_be_taken_back(world, visit, page):
    key = world.store.add(HOME)
    visitor = visit("/memories?text=住")
    visitor.follow("修改")
    page.get_by_label("内容").fill("用户住在上海。\n靠近地铁。")
    visitor.press("保存")
    expect(visitor.notice).to_have_text("已修改「住处」。")
    expect(page.get_by_role("searchbox")).to_have_value("住")
    assert world.store.row(key)["content"] == "用户住在上海。\n靠近地铁。"
    assert HOME["content"] in json.loads(world.store.row(key)["content_history"])[0]["content"]
    visitor.press("撤回")
    assert world.store.row(key)["content"] == HOME["content"]


def test_an_outdated_form_overwrites_nothing_and_loses_nothing_that_was_typed(world, visit, page):
    key = world.store.add(HOME)
    visitor = visit(f"/edit/{key}")
    correct(world.keeper(), key, Correction("用户住在苏州。", "家", 5))
    page.get_by_label("内容").fill("用户住在上海。")
    visitor.press("保存")
    expect(page.get_by_role("alert")).to_contain_text("「家」")
    expect(page.locator("#now")).to_contain_text("用户住在苏州。")
    assert world.store.row(key)["content"] == "用户住在苏州。"
    visitor.press("保存")
    row = world.store.row(key)
    assert (row["title"], row["content"], row["importance"]) == ("家", "用户住在上海。", 5)


def test_a_hand_edit_that_waits_in_the_mirror_is_shown_before_it_is_replaced(world, visit, page):
    key = world.store.add(HOME)
    world.store.write_mirror()
    world.store.edit_mirror("preferences.md", "杭州", "宁波")
    visitor = visit(f"/edit/{key}")
    page.get_by_label("内容").fill("用户住在上海。")
    visitor.press("保存")
    expect(page.locator("#now")).to_contain_text("用户住在宁波。")
    visitor.press("保存")
    assert world.store.row(key)["content"] == "用户住在上海。"


def test_a_masked_secret_is_never_written_back(world, visit, page):
    key = world.store.add(MAIL)
    visitor = visit(f"/edit/{key}")
    assert PASSWORD not in page.content()
    page.get_by_label("重要性").select_option("5")
    visitor.press("保存")
    assert (world.store.row(key)["content"], world.store.row(key)["importance"]) == (MAIL["content"], 5)
    visitor.follow("修改")
    text = page.get_by_label("内容")
    text.fill(text.input_value().replace("每年", "每月"))
    visitor.press("保存")
    expect(page.get_by_role("alert")).to_be_visible()
    expect(text).to_have_value(re.compile(f"{MASK}.*每月"))
    assert world.store.row(key)["content"] == MAIL["content"]
    visitor.follow("显示机密")
    text.fill(text.input_value().replace("每年", "每月"))
    visitor.press("保存")
    assert world.store.row(key)["content"] == MAIL["content"].replace("每年", "每月")


def test_an_untouched_form_changes_nothing_and_an_empty_text_is_refused(world, visit, page):
    key = world.store.add(title="两行\n标题 ", content="\n第一行\r\n第二行 \n")
    before = world.store.row(key)
    visitor = visit(f"/edit/{key}")
    visitor.press("保存")
    expect(page.get_by_role("alert")).to_be_visible()
    page.get_by_label("内容").fill(" ")
    visitor.press("保存")
    expect(page.get_by_role("alert")).to_contain_text("空")
    assert world.store.row(key) == before


def test_forgetting_names_the_entries_that_say_the_same_and_restore_brings_it_back(world, visit, page):
    key = world.store.add(title="前任", content="用户的前男友叫周凯。")
    other = world.store.add(title="旅行", content="用户的前男友叫周凯，两人去过大理。")
    visitor = visit(f"/memories/{key}")
    visitor.press("忘掉")
    expect(visitor.notice).to_contain_text("已忘掉「前任」")
    expect(visitor.notice.get_by_role("link")).to_have_text(["「旅行」"])
    expect(page.locator(".card .badge").first).to_have_text("已遗忘")
    assert world.store.visible() == {other}
    visitor.press("恢复")
    assert world.store.visible() == {key, other}


@pytest.mark.parametrize("path", ["/", "/changes", "/memories", "/review", "/decisions?text=香菜"])
def test_an_entry_is_edited_and_forgotten_wherever_it_is_shown(world, visit, page, path):
    for days_ago, content in (5, "用户喜欢吃香菜。"), (2, "用户不喜欢吃香菜。"):
        world.store.add(title="香菜", content=content, days_ago=days_ago)
    triage(world.keeper())
    visitor = visit(path)
    visitor.follow("修改")
    expect(page.get_by_label("内容")).to_have_value(re.compile("香菜"))
    visitor.follow("取消")
    visitor.press("忘掉")
    assert sorted(row["forgotten"] for row in world.store.rows().values()) == [0, 1]
    assert len(world.store.visible()) == 1


def test_changes_are_told_in_the_entries_own_words(world, visit, page):
    world.store.add_all([SHORT, LONG], days_ago=30)
    world.store.add(ALLERGY)
    home = world.store.add(HOME, days_ago=30)
    triage(world.keeper())
    correct(world.keeper(), home, Correction("用户住在上海。"))
    visit("/changes")
    expect(page.locator(".learnt .words")).to_have_text([ALLERGY["content"]])
    expect(page.locator(".corrected")).to_contain_text("原为：用户住在杭州。")
    expect(page.locator(".tidied")).to_contain_text(SHORT["content"])


def test_the_export_masks_secrets_unless_asked(world, visit, page):
    world.store.add_all([MAIL, ALLERGY])
    visitor = visit("/memories")

    def download(button):
        with page.expect_download() as started:
            visitor.button(button).click()
        return Path(started.value.path()).read_text("utf-8")

    markdown = download("下载 Markdown")
    assert ALLERGY["content"] in markdown
    assert PASSWORD not in markdown
    page.get_by_label("不遮盖机密").check()
    assert MAIL["content"] in [entry["content"] for entry in json.loads(download("下载 JSON"))["entries"]]
