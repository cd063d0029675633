import json

from jobs.runner.slash import run_command
from jobs.runner.tools import run_tool
from jobs.triage.job import triage
from tests.support.driving import runner

LOGIN = {"title": "邮箱", "content": "用户的邮箱密码是 Tq7" + "wintermelon42"}
LIKES = {"title": "香菜", "content": "用户喜欢吃香菜。"}
DISLIKES = {"title": "香菜", "content": "用户不喜欢吃香菜。"}


def topics(world, ticks):
    ticks.heartbeat()
    return json.loads(world.text("status.json"))["weeklyNotice"]


def test_a_topic_is_listed_until_the_person_has_dealt_with_it(world):
    _, likes, _ = world.store.add_all([LOGIN, LIKES, DISLIKES])
    ticks = runner(world, None)
    triage(ticks.keeper)
    assert topics(world, ticks) == ["secret", "conflict", "model"]
    run_command(ticks.keeper, "triage-model", "none")
    assert topics(world, ticks) == ["secret", "conflict"]
    run_tool(ticks.keeper, {"tool": "forget_memory", "arguments": {"ids": [likes]}})
    assert topics(world, ticks) == ["secret"]
    run_command(ticks.keeper, "triage-review", "")
    run_command(ticks.keeper, "triage-review", "1 keep")
    assert topics(world, ticks) == []


def test_a_person_with_a_model_of_their_own_is_offered_none(world, model):
    assert topics(world, runner(world, None)) == []


def test_backups_that_fail_are_a_topic(world, model):
    (world.root / "a file").touch()
    ticks = runner(world, None, backup_dir=world.root / "a file" / "backups")
    world.cli("backup", "create", code=1)
    assert topics(world, ticks) == ["backup"]
