from datetime import date, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jobs.core.memory import Memory
from jobs.language.timing.reading import Timing, read_timing

WEDNESDAY = date(2030, 12, 18)
ERRANDS = ["用户明天下午三点去牙科复诊", "Dentist appointment next Tuesday at 3 pm"]


def timing(content, title="", saved_on=WEDNESDAY, **more):
    return read_timing(Memory("m", "project", title, content), saved_on, **more)


def appended(first, stamp, second):
    return f"{first}\n\n---\n[{stamp}] {second}"


@pytest.mark.parametrize(
    ("content", "ends"),
    [
        ("用户下周二下午三点开评审会", "2030-12-24"),
        ("用户明天下午三点去牙科复诊", "2030-12-19"),
        ("後天早上十點要去理髮。", "2030-12-20"),
        ("這禮拜五下午要交報告。", "2030-12-20"),
        ("下下周一上午要去面试。", "2030-12-30"),
        ("1月3日前要交物业费。", "2031-01-03"),
        ("十二月二十五号下午要去取快递。", "2030-12-25"),
        ("12月28日到30日小区停水。", "2030-12-30"),
        ("用户下周一去出差，周三回来。", "2030-12-25"),
        ("用户从明天起请假三天。", "2030-12-21"),
        ("用户这两天感冒了。", "2030-12-21"),
        ("今晚八点要给客户回电话。", "2030-12-18"),
        ("The user has a cold these days", "2030-12-25"),
        ("Dentist appointment next Tuesday at 3 pm.", "2030-12-24"),
        ("Dentist appointment on Friday at 3 pm.", "2030-12-20"),
        ("The report is due on January 6th.", "2031-01-06"),
        ("Must send the invoice by 2030-12-20.", "2030-12-20"),
        ("Out of office from 23 December to 2 January.", "2031-01-02"),
        ("Remind the user to call the garage tomorrow.", "2030-12-19"),
        ("The user is on call this week.", "2030-12-22"),
    ],
)
def test_an_errand_ends_on_its_last_day(content, ends):
    found = timing(content)
    assert found.ends == date.fromisoformat(ends)
    assert found.certain


@pytest.mark.parametrize(
    "content",
    [
        "用户今天拿到了 offer",
        "用户的爷爷昨天去世了。",
        "用户明天上午十点去领证。",
        "用户下周一入职新公司。",
        "从明天起用户要坐地铁上班。",
        "今天线上出了故障，教训是发版前要先备份。",
        "用户最近在学吉他。",
        "用户3月5日去过一趟西安。",
        "Got engaged today.",
        "Starts at the new clinic next Monday at 9.",
        "Must pay 900 in rent from 1 January.",
        "The user writes mostly Rust these days.",
        "Met the auditor on 2 December 2030.",
        "用户喜欢深蓝色。",
    ],
)
def test_life_events_lessons_and_new_states_never_end(content):
    assert timing(content).ends is None


@pytest.mark.parametrize(
    "content",
    [
        "用户明天下午三点去看牙，她对青霉素过敏。",
        "明天上午要见王总，他是用户的新上司。",
        "明天要给房东打电话，号码 13800000000。",
        "Dentist tomorrow at 3. She prefers morning slots.",
        "Meeting tomorrow at 10 with Dana, who runs procurement.",
        "周五要交周报。",
        "後天早上十點要去銀行。",
        "The form is due 3/1.",
        "下个月要交报告。",
        "The report is due on 30 June.",
        "Takes a cold shower these days.",
        "用户最近在写关于感冒的科普。",
    ],
)
def test_an_entry_that_may_hold_more_or_has_an_unclear_day_is_not_certain(content):
    assert not timing(content).certain


@pytest.mark.parametrize(
    "content",
    [
        "用户每周二下午三点开评审会",
        "媽媽的生日是12月20日。",
        "Rent is due on the 1st of every month.",
        "Swims on Fridays.",
    ],
)
def test_a_recurring_date_never_ends(content):
    assert timing(content) == Timing(recurs=True)


@pytest.mark.parametrize("content", ERRANDS)
def test_the_same_words_saved_weeks_apart_name_different_days(content):
    earlier = timing(content, saved_on=WEDNESDAY - timedelta(days=63))
    assert timing(content).dates == {day + timedelta(days=63) for day in earlier.dates} != set()


@pytest.mark.parametrize(
    "content", ["1月3日前要交物业费。", "用户周三晚上没空。", "2月31日交稿", "Maybe someday."]
)
def test_an_entry_with_no_relative_word_has_no_dates(content):
    assert timing(content).dates == set()


def test_each_append_is_read_against_its_own_day_in_the_users_zone():
    content = appended(ERRANDS[0], "2031-02-01T20:00:00.000Z", ERRANDS[0])
    found = timing(content, zone=ZoneInfo("Asia/Shanghai"))
    assert found == Timing(date(2031, 2, 3), True, False, frozenset({date(2030, 12, 19), date(2031, 2, 3)}))
    assert timing(content).ends == date(2031, 2, 2)


def test_one_lasting_part_keeps_the_whole_entry():
    found = timing(appended("用户的牙医姓周。", "2031-02-01T20:00:00.000Z", ERRANDS[0]))
    assert (found.ends, found.certain) == (None, False)


@settings(derandomize=True, deadline=None)
@given(
    st.lists(
        st.sampled_from(
            [
                *ERRANDS,
                *[
                    "0",
                    "2",
                    "13",
                    "31",
                    "999",
                    "0000",
                    "9999",
                    "年",
                    "月",
                    "日",
                    "号",
                    "十",
                    "下周",
                    "天",
                    "后",
                    "到",
                    "/",
                    "-",
                    "may",
                    "next",
                    "days",
                    "in",
                ],
                " ",
                "\n",
            ]
        )
    ).map("".join),
    st.dates(),
)
def test_any_text_on_any_day_is_read_and_ends_no_earlier_than_it_was_saved(content, saved_on):
    found = timing(content, saved_on=saved_on)
    assert found.ends is None or found.ends >= saved_on
    assert found.ends or not found.certain
