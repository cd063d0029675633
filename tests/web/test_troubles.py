"""Status says what is broken and how to mend it, and the warning goes as soon as it works."""

import shutil

import pytest
from playwright.sync_api import expect

from jobs.backup.job import back_up
from jobs.core.errors import KeeperError
from tests.support.stores import ALLERGY, UNCLEAR

pytestmark = pytest.mark.browser


def test_a_missing_folder_is_one_trouble_with_its_fix_and_goes_when_it_is_back(world, visit_runner, page):
    world.store.add(ALLERGY)
    world.write_diary("2026-11-03-日记.md")
    (backups := world.root / "备份盘").mkdir()
    world.set(backup_dir=backups)
    visitor, away = visit_runner(), world.root / "away"
    for folder, fix in (
        (world.store.folder, "KEEPER_MEMORY_DIR"),
        (world.diary, "重新连接磁盘"),
        (backups, "创建"),
    ):
        shutil.move(folder, away)
        visitor.open("/")
        expect(page.locator(".trouble")).to_have_count(1)
        expect(page.locator(".trouble")).to_contain_text(str(folder))
        expect(page.locator(".trouble")).to_contain_text(fix)
        visitor.press("现在重试")
        expect(visitor.notice).to_contain_text("仍然不行")
        away.rename(folder)
        visitor.press("现在重试")
        expect(visitor.notice).to_contain_text("已经恢复正常")
        expect(page.locator("#troubles")).to_have_count(0)


def test_a_refused_key_is_named_and_trying_again_does_not_wait_for_the_back_off(
    world, model, visit_runner, page
):
    world.store.add(UNCLEAR)
    world.set(llm_scope="all")
    model.reply = lambda items: 401
    visitor = visit_runner()
    visitor.press("立即整理")
    visitor.open("/")
    expect(page.locator(".trouble")).to_contain_text("llmApiKey")
    asked = len(model.requests)
    visitor.press("现在重试")
    expect(visitor.notice).to_contain_text("仍然不行")
    assert len(model.requests) > asked
    del model.reply
    visitor.press("现在重试")
    expect(visitor.notice).to_contain_text("已经恢复正常")
    expect(page.locator("#troubles")).to_have_count(0)


def test_backups_are_off_then_made_then_failing_and_a_copy_elsewhere_hides_nothing(world, visit, page):
    world.store.add(ALLERGY)
    visit()
    expect(page.locator("#backups")).to_contain_text("backupDir")
    expect(page.locator("#backups button")).to_have_count(0)

    (backups := world.root / "备份盘").mkdir()
    world.set(backup_dir=backups)
    visitor = visit()
    visitor.press("立即备份")
    (archive,) = backups.iterdir()
    expect(page.locator("#backups")).to_contain_text(f"（{archive.stat().st_size / 1000:.0f} kB）：{archive}")

    archive.rename(world.root / archive.name)
    with pytest.raises(KeeperError):
        back_up(world.keeper(), "schedule")
    (elsewhere := world.root / "U 盘").mkdir()
    back_up(world.keeper(), folder=elsewhere)
    visitor.open("/")
    expect(page.locator("#backups")).to_contain_text("每次备份都失败了")
    (world.root / archive.name).rename(archive)
    visitor.press("立即备份")
    expect(page.locator("#backups")).not_to_contain_text("失败")
