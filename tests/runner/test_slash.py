import pytest

from jobs.core.errors import UsageError
from jobs.reports.status.overview import overview
from jobs.review.settling import settle
from jobs.runner.slash import run_command
from jobs.triage.job import triage
from jobs.web.token import ensure_token
from tests.support.driving import metrics, runner

SECRET = "Tq7" + "wintermelon" + "42"
LOGIN = {"title": "邮箱", "content": f"用户的邮箱密码是 {SECRET}"}
LIKES = {"title": "香菜", "content": "用户喜欢吃香菜。"}
DISLIKES = {"title": "香菜", "content": "用户不喜欢吃香菜。"}


def test_review_gives_the_count_the_top_cases_and_the_address_but_no_secret_or_token(world):
    world.store.add_all([LOGIN, LIKES, DISLIKES])
    keeper = world.keeper(language="en", http_port=8770)
    triage(keeper)
    token = ensure_token(keeper.volume)
    text = run_command(keeper, "triage-review", "")
    assert text.startswith("Cases to review: 2.")
    assert DISLIKES["content"] in text
    assert "http://127.0.0.1:8770/review" in text
    assert SECRET not in text
    assert token not in text


def test_review_says_when_nothing_waits_and_takes_no_arguments(world):
    keeper = world.keeper(language="en")
    assert run_command(keeper, "triage-review", "") == "Nothing waits for review."
    with pytest.raises(UsageError):
        run_command(keeper, "triage-review", "all")


def test_a_secret_is_counted_for_as_long_as_it_stays_but_needs_a_person_only_once(world):
    key = world.store.add(LOGIN)
    ticks = runner(world, None, language="en")
    triage(ticks.keeper)
    assert overview(ticks.keeper).needs == {"secrets": 1, "review": 1}
    settle(ticks.keeper, "keep", key)
    triage(ticks.keeper)
    assert overview(ticks.keeper).needs == {}
    assert "Entries that hold a secret: 1." in run_command(ticks.keeper, "triage-status", "")
    assert metrics(ticks)["keeper_secrets",] == 1
