"""Read-only folders, which only a user who is not root can meet."""

import os
import subprocess
import tempfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.stores import ALLERGY
from tests.support.visitor import Visitor
from tests.support.world import COMMAND, Server, World, free_port, program

pytestmark = pytest.mark.browser
NOBODY = 65534


@pytest.fixture
def world(monkeypatch):
    """Outside pytest's own folder, which is closed to other users."""
    with tempfile.TemporaryDirectory() as root:
        made = World(Path(root), monkeypatch)
        yield made
        made.close()


def without_root(world):
    """The words before a command that make it another user's. It may still read Python, wherever that is."""
    if os.geteuid() != 0:
        return []
    reading = "+dac_read_search"
    prefix = [program("setpriv"), f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
    prefix += [f"--inh-caps={reading}", f"--ambient-caps={reading}"]
    if subprocess.run([*prefix, "true"], capture_output=True).returncode:
        pytest.skip("root cannot become another user here")
    for path in world.root, *world.root.rglob("*"):
        os.chown(path, NOBODY, NOBODY)
    return prefix


def test_each_read_only_folder_is_named_nothing_is_lost_and_all_works_once_it_is_writable(world, page):
    key = world.store.add(ALLERGY)
    world.write_diary("2026年11月3日.md")
    (backups := world.root / "备份盘").mkdir()
    world.set(backup_dir=backups, http_port=(port := free_port()))
    world.servers.append(Server([*without_root(world), *COMMAND, "serve"], world.root / "out.jsonl"))
    world.servers[0].wait("http.listening")
    visitor = Visitor(page, f"http://127.0.0.1:{port}")
    visitor.open(f"/sign-in?token={world.text('token').strip()}")
    for folder, path, button, has_happened in (
        (backups, "/", "立即备份", lambda: any(backups.iterdir())),
        (world.diary, "/setup", "备份并改名（1 个）", (world.diary / "2026-11-03-日记.md").exists),
        (world.store.folder, f"/memories/{key}", "归档", lambda: key not in world.store.visible()),
        (world.data, "/settings", "使用 DSH 的模型", lambda: "dsh" in world.text("settings.json")),
    ):
        visitor.open(path)
        folder.chmod(0o500)
        visitor.press(button)
        folder.chmod(0o700)
        expect(page.locator(".notice")).to_contain_text(str(folder))
        assert not has_happened(), folder
        visitor.open(path)
        visitor.press(button)
        assert has_happened(), folder
    visitor.open("/")
    expect(page.locator("#troubles")).to_have_count(0)
