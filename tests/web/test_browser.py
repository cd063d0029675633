"""The page in real Chromium."""

import json

import pytest
from playwright.sync_api import expect

from tests.support.stores import ALLERGY, LONG, SHORT, TRIVIA
from tests.support.world import wait_for

pytestmark = pytest.mark.browser
SCRIPT = "<script>document.title='run'</script><img src=x>{{7*7}}"


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def go(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def test_sign_in_triage_review_undo_and_purge(world, open_page, page):
    likes = {"type": "project", "title": "香菜", "content": "用户喜欢香菜。"}
    ids = world.store.add_all(
        [
            TRIVIA,
            SHORT,
            LONG,
            likes,
            likes | {"content": "用户不喜欢香菜。"},
            ALLERGY | {"tags": ["persona:甲"]},
        ]
    )
    expired = world.store.add(title="闲聊", content="聊过那天的雨。", type="history", archived=1, days_ago=40)
    address, link = open_page()
    page.goto(address)
    expect(page.get_by_label("令牌或链接")).to_be_focused()
    page.keyboard.type(link.partition("token=")[2])
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="运行正常")).to_be_visible()

    press(page, "预览整理")
    expect(page.locator("main")).to_contain_text(TRIVIA["title"])
    assert world.store.visible() == set(ids)
    press(page, "立即整理")
    expect(page.get_by_role("status")).to_contain_text("合并 1")
    expect(page.locator("main")).to_contain_text("并入")
    press(page, "撤销这次运行")
    expect(page.get_by_role("status")).to_contain_text("恢复 3")
    assert world.store.visible() == set(ids)

    go(page, "审阅")
    expect(page.locator("mark")).to_have_text("不")
    page.get_by_label("都成立").check()
    press(page, "确定")
    expect(page.locator("main")).to_contain_text("没有等待审阅")

    go(page, "记录")
    page.get_by_role("searchbox").fill("想吃")
    page.keyboard.press("Enter")
    expect(page.locator(".list > li")).to_have_count(2)
    press(page, "固定")
    expect(page.get_by_role("button", name="取消固定").first).to_be_visible()

    go(page, "状态")
    page.locator("#persona").select_option("甲")
    press(page, "切换")
    expect(page.locator("main")).to_contain_text("当前人设：甲")
    go(page, "预览清理")
    page.get_by_role("checkbox").check()
    press(page, "现在删除 1 条")
    expect(page.get_by_role("status")).to_contain_text("删除 1")
    assert not world.store.row(expired)
    press(page, "退出")
    expect(page.get_by_role("heading", name="登录")).to_be_visible()


def test_a_settings_change_is_validated_saved_and_applied_without_a_restart(world, open_page, page):
    world.write_diary("2026-11-03-日记.md")
    address, link = open_page()
    page.goto(link)
    go(page, "设置")
    page.locator("#purgeDays").fill("0")
    page.locator("#questions").fill("第一问\n第二问")
    page.locator("#language").select_option("en")
    press(page, "保存")
    expect(page.get_by_role("alert")).to_contain_text("purgeDays 不能小于 1")
    page.locator("#purgeDays").fill("45")
    press(page, "保存")
    expect(page.get_by_role("status")).to_have_text("Saved and applied.")
    assert json.loads(world.text("settings.json")) == {
        "language": "en",
        "questions": ["第一问", "第二问"],
        "purgeDays": 45,
    }
    wait_for(lambda: "Answer these in turn:\n1. 第一问\n2. 第二问" in world.text("reminder.md"))
    expect(page.locator("main")).to_contain_text("locked: change the variable KEEPER_CACHE_MS")
    for path in "/", "/decisions", "/review", "/memories", "/triage", "/purge", "/setup":
        assert page.goto(address + path).ok


def test_the_wizard_renames_with_a_backup_and_starts_the_diary(world, open_page, page):
    world.write_diary("2026年11月3日.md", text="原文")
    page.goto(open_page()[1])
    go(page, "日记向导")
    expect(page.get_by_role("table")).to_contain_text("2026-11-03-日记.md")
    press(page, "备份并改名（1 个）")
    press(page, "创建文件")
    expect(page.get_by_role("status")).to_contain_text("我是谁.md")
    assert {path.name for path in world.diary.iterdir()} == {"2026-11-03-日记.md", "我是谁.md"}
    assert [path.read_text("utf-8") for path in world.data.glob("diary-backups/*/*")] == ["原文"]


def test_users_text_stays_text_and_every_page_fits_a_phone_with_nothing_from_the_network(
    world, open_page, page
):
    text = {"title": SCRIPT, "content": SCRIPT + "x" * 200, "tags": [f"persona:{SCRIPT}"]}
    key, *_ = world.store.add_all(
        [text, text, text | {"content": SCRIPT + "y"}, text | {"archived": 1}], days_ago=40
    )
    world.write_diary("<img src=x>.md", "2026-11-03-日记.md")
    world.set(question=SCRIPT)
    world.cli("diary", "verdict", "yes", SCRIPT, "--label", SCRIPT)
    run = json.loads(world.cli("triage", "--json").splitlines()[0])["run"]
    address, link = open_page()
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(link)
    for path in (
        "/",
        f"/decisions/{run}",
        f"/decisions?text={SCRIPT[:8]}",
        "/review?kind=all",
        "/memories",
        f"/memories?text={SCRIPT[:8]}",
        f"/memories/{key}",
        f"/edit/{key}",
        "/changes?days=90",
        "/purge",
        "/settings",
        "/setup",
    ):
        page.goto(address + path)
        expect(page.locator("main")).to_contain_text("<img src=x>" if path == "/setup" else SCRIPT)
        assert page.locator("script, img").count() == 0 and page.title() != "run"
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
    assert all(url.startswith(address) for url in requested)
