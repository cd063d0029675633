import re

import pytest

from jobs.core.errors import UsageError
from jobs.reports.status.overview import overview
from jobs.runner.slash import run_command
from jobs.triage.job import triage
from jobs.web.token import ensure_token
from jobs.wording.catalogue import say
from tests.support.driving import metrics, runner
from tests.support.stores import stamp
from tests.support.world import saying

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


def listed(world, *entries, **settings):
    """The keeper, the entries' ids, and the first list."""
    ids = [world.store.add(entry, days_ago=30 - age) for age, entry in enumerate(entries)]
    keeper = world.keeper(**{"language": "en"} | settings)
    triage(keeper)
    return keeper, ids, run_command(keeper, "triage-review", "")


def test_review_says_when_nothing_waits(world):
    assert run_command(world.keeper(language="en"), "triage-review", "") == "Nothing waits for review."


@pytest.mark.parametrize(
    "typed", ["2 b", "2b", " #2: B.", "２　ｂ", "2 keep b", "2 supersede b", "2选b", "1 跳过，2 b"]
)
def test_a_letter_chooses_the_entry_that_holds_and_undo_takes_the_answer_back(world, typed):
    keeper, (login, likes, dislikes), _ = listed(world, LOGIN, LIKES, DISLIKES)
    text = run_command(keeper, "triage-review", typed)
    assert text.startswith("2. b replaces a")
    assert world.store.visible() == {login, dislikes}
    run_command(keeper, "triage-undo", re.search(r"/triage-undo (\S+)", text)[1])
    assert likes in world.store.visible()


def test_yes_accepts_the_suggestion_that_was_shown(world):
    keeper, (_, dislikes), text = listed(world, LIKES, DISLIKES)
    assert "yes = b replaces a" in text
    assert run_command(keeper, "triage-review", "1 同意").endswith("Nothing waits for review.")
    assert world.store.visible() == {dislikes}


def test_the_dated_parts_of_one_entry_and_a_request_to_forget_can_be_answered(world):
    moved = {"title": "住处", "content": f"用户住在杭州。\n\n---\n[{stamp(29)}] 用户已搬到上海。"}
    ex = {"title": "前任", "content": "用户的前任叫周宁。"}
    wish = {"title": "别再提", "content": "用户要求忘掉前任周宁的事。"}
    keeper, (home, *_), text = listed(world, moved, ex, wish)
    assert f"b  {stamp(29)[:10]}  {home[:8]}  用户已搬到上海。" in text
    assert "\n2. b replaces a" in run_command(keeper, "triage-review", "1 忘记 2 b")
    assert world.store.visible() == {home}
    assert "杭州" not in world.store.row(home)["content"]


def test_several_answers_are_one_run(world):
    keeper, ids, _ = listed(world, LOGIN, LIKES, DISLIKES)
    assert run_command(keeper, "triage-review", "1 2 keep").endswith("Nothing waits for review.")
    assert world.store.visible() == set(ids)
    assert len(world.logged("job.finished", job="review")) == 1


def test_a_skipped_case_makes_room_for_the_next_until_the_list_is_asked_for_again(world):
    logins = [{"title": f"站点 {name}", "content": f"{name} 的密码是 {name}{SECRET}"} for name in "ABCDEF"]
    keeper, _, text = listed(world, *logins)

    def numbers(text):
        return re.findall(r"(?m)^(\d+)\. ", text)

    assert numbers(text) == list("12345")
    assert numbers(run_command(keeper, "triage-review", "1 3 skip")) == list("2456")
    assert "Only skipped cases are left: 6" in run_command(keeper, "triage-review", "2 4 5 6 s")
    assert numbers(run_command(keeper, "triage-review", "")) == list("12345")
    assert not world.logged("job.started", job="review")


def test_a_number_that_was_answered_never_names_another_case(world):
    keeper, ids, _ = listed(world, LOGIN, LIKES, DISLIKES)
    assert "\n2. " in run_command(keeper, "triage-review", "1 keep")
    with pytest.raises(UsageError, check=saying("no open case has the number 1")):
        run_command(world.keeper(), "triage-review", "2 b 1 keep")
    assert world.store.visible() == set(ids)


def test_the_number_of_a_case_that_has_changed_changes_nothing_even_after_a_new_list(world):
    keeper, ids, _ = listed(world, LIKES, DISLIKES)
    world.store.update(ids[0], content="用户很喜欢吃香菜。")
    triage(keeper)
    assert "\n2. " in run_command(keeper, "triage-review", "")
    with pytest.raises(UsageError, check=saying("no open case has the number 1")):
        run_command(keeper, "triage-review", "1 b")
    assert world.store.visible() == set(ids)


@pytest.mark.parametrize(
    "typed",
    ["all", "1", "b", "1 z", "1 a 1 b", "1 b --dry-run", "1 b please", "1-2 b", "1 b 2", "9" * 5000 + " b"],
)
def test_an_answer_that_is_not_understood_changes_nothing(world, typed):
    keeper, ids, _ = listed(world, LIKES, DISLIKES)
    with pytest.raises(UsageError, check=saying("Nothing was changed")):
        run_command(keeper, "triage-review", typed)
    assert world.store.visible() == set(ids)


def test_choosing_the_model_says_what_is_sent_and_lasts(world):
    keeper = world.keeper(language="en")
    sends = say("en", "note.model_sends")
    assert sends in run_command(keeper, "triage-model", "")
    assert not keeper.settings.has_model
    assert sends in run_command(keeper, "triage-model", " DSH")
    assert keeper.settings.llm_provider == world.keeper().settings.llm_provider == "dsh"
    assert "No model is chosen" in run_command(keeper, "triage-model", "none")
    assert not world.keeper().settings.has_model


def test_no_model_does_not_fall_back_on_the_persons_own_endpoint(world, model):
    keeper = world.keeper()
    run_command(keeper, "triage-model", "none")
    assert not keeper.settings.triage_asks_model
    run_command(keeper, "triage-model", "dsh")
    assert keeper.settings.triage_asks_model


@pytest.mark.parametrize(
    ("typed", "cause"), [("none", "llmProvider is set"), ("dsh --dry-run", "takes dsh, none")]
)
def test_a_choice_of_model_that_cannot_hold_is_refused(world, typed, cause):
    with pytest.raises(UsageError, check=saying(cause)):
        run_command(world.keeper(llm_provider="dsh"), "triage-model", typed)
    assert not world.text("settings.json")


def test_changes_gives_the_week_in_a_few_lines(world):
    world.store.add_all([{"title": f"{n}", "content": f"Fact {n}."} for n in range(40)], days_ago=2)
    world.store.add(LOGIN, days_ago=1)
    world.store.add(LIKES, days_ago=20)
    keeper = world.keeper(language="en")
    text = run_command(keeper, "triage-changes", "")
    assert "Learnt (41)" in text
    assert len(text.splitlines()) == 6
    assert SECRET not in text
    assert "Learnt (42)" in run_command(keeper, "triage-changes", " 30")
    with pytest.raises(UsageError, check=saying("number of days")):
        run_command(keeper, "triage-changes", "0")


def test_a_secret_is_counted_for_as_long_as_it_stays_but_needs_a_person_only_once(world):
    world.store.add(LOGIN)
    ticks = runner(world, None, language="en")
    triage(ticks.keeper)
    assert overview(ticks.keeper).needs == {"secrets": 1, "review": 1}
    run_command(ticks.keeper, "triage-review", "")
    run_command(ticks.keeper, "triage-review", "1 keep")
    triage(ticks.keeper)
    assert overview(ticks.keeper).needs == {}
    assert "Entries that hold a secret: 1." in run_command(ticks.keeper, "triage-status", "")
    assert metrics(ticks)["keeper_secrets",] == 1
