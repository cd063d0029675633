"""The page beside the real DSH, which also carries the store."""

import pytest
from playwright.sync_api import expect

from tests.support.dsh import Dsh
from tests.support.stores import ALLERGY, UNCLEAR

pytestmark = pytest.mark.browser


@pytest.fixture
def dsh(world):
    world.set(store_access="plugin")
    (home := world.root / "home").mkdir()
    made = Dsh(world, home)
    yield made
    made.chat.close()


def test_changes_and_dshs_model_work_while_dsh_is_open_and_the_copy_is_shown_once_it_closes(
    world, dsh, visit_runner, page
):
    allergy, _ = world.store.add_all([ALLERGY, UNCLEAR])
    with dsh.turns():
        visitor = visit_runner()
        world.servers[0].wait("job.finished", job="brief", result="ok")
        visitor.open(f"/memories/{allergy}")
        visitor.press("归档")
        assert allergy not in world.store.visible()
        visitor.press("撤回")
        assert allergy in world.store.visible()

        visitor.open("/settings")
        assert not dsh.chat.questions
        visitor.press("使用 DSH 的模型")
        visitor.open("/")
        expect(visitor.main).to_contain_text("通过 DSH 插件访问记忆库")
        visitor.press("立即整理")
        world.servers[0].wait("model.answered")
        assert UNCLEAR["content"] in str(dsh.chat.questions)

    for path in "/", "/review", "/memories", f"/memories/{allergy}":
        assert visitor.open(path).ok, path
        expect(visitor.main).to_contain_text("DSH 没有运行")
    visitor.press("归档")
    expect(page.get_by_role("alert")).to_contain_text("启动 DSH")
    assert allergy in world.store.visible()
