"""A suggestion needs positive evidence, and so does a case."""

import pytest

from jobs.core.memory import Memory
from jobs.language.compare.forgetting import what_to_forget
from jobs.language.gist import Gist
from jobs.review.backlog import backlog
from jobs.review.offers import offered
from jobs.review.settling import settle_all, was_applied
from jobs.triage.job import triage
from jobs.undo.job import undo


def triaged(world, *pairs):
    """Each group of texts in a scope of its own, so that one triage serves all. A title may stand before a |."""
    for scope, texts in enumerate(pairs):
        for place, text in enumerate(texts):
            title, _, content = text.rpartition("|")
            entry = {
                "title": title or "备忘",
                "content": content,
                "type": "project",
                "agent_scope": str(scope),
            }
            world.store.add(entry, days_ago=len(texts) - place)
    triage(world.keeper())


def cases(world, everything=False):
    return backlog(world.keeper(), everything=everything).cases


def suggested(world):
    found = cases(world, everything=True)
    return {tuple(m.content for m in c.entries): c.suggestion.verb for c in found if c.suggestion}


BOTH_TRUE = [
    ("生日|用户妈妈的生日是3月8日", "生日|用户爸爸的生日是9月21日"),
    ("生日|小满的生日是11月3日", "生日|朵朵的生日是5月16日"),
    ("Walk|The dog is walked at 7 on weekdays", "Walk|The dog is walked at 9 on weekends"),
    ("我的房东是厨师", "我的房东今年52岁"),
    ("Rent|The flat costs 900 a month.", "Rent|The garage costs 80 a month."),
    ("一号仓|库存上限是 300 件。", "二号仓|库存上限是 500 件。"),
    ("销售报表按签约日统计，扣除退款。", "运营报表按下单日统计，不扣除退款。"),
    ("The user plays the cello.", "The user plays the oboe."),
]
IN_DOUBT = [
    ("The beta is limited to 50 testers.", "The beta is limited to 200 testers."),
    ("用户住在宁波。", "用户住在厦门。"),
    ("Shipping is $5 in town and $9 outside.", "Shipping outside is now $12 instead of $9."),
    ("用户喝咖啡和茶。", "用户不再喝咖啡。"),
    ("The user drinks coffee.", "The user no longer drinks coffee after lunch."),
    ("用户吃辣。", "用户的妹妹不再吃辣。"),
    ("周会在周一。", "这周的周会从周一改到周二。"),
    ("周会在周一。", "周会可能从周一改到周二。"),
    ("Classes are capped at 8.", "Advanced classes are now capped at 12."),
    ("The user has a cat.", "The user's cat now eats wet food."),
    ("用户喜欢喝茶。", "用户喜欢喝奶茶。"),
    ("我表弟是医生。", "我表弟的同学是医生。"),
    ("甲向乙借了三千元。", "乙向甲借了三千元。"),
    ("妈妈给我三千元。", "我给妈妈三千元。"),
    ("The user has a dog.", "The user wants a dog."),
    ("The user is from Leeds.", "The user moved from Leeds to York."),
    ("用户每周一练琴。", "用户不再每周四练琴。"),
    ("The user takes the 14 tram.", "The user stopped taking the 41 tram."),
    ("用户坐 7 路电车。", "用户不再坐 9 路电车。"),
    ("用户的女儿叫林溪然", "用户要求忘记关于林溪的一切"),
    ("The user was born in Georgia.", "The user asked to forget everything about Georgia."),
    ("用户喝咖啡。", "晚上，用户不再喝咖啡。"),
    ("Dinner is at 7.", "On holidays, dinner is now at 8."),
    ("The user has a meeting at 3.", "The user now has a meeting at 5."),
    ("朵朵|钢琴课在周六。", "小满|钢琴课从周六改到周日。"),
]
REPLACED = [
    ("房租是每月3200元。", "房租从每月3200元涨到3500元。"),
    ("用户开车上班。", "用户不再开车上班，改坐班车。"),
    ("The standup is on Monday.", "The standup moved from Monday to Thursday."),
    ("The gym fee is 40 a month.", "The gym fee is now 45 a month."),
    ("The user eats fish.", "The user does not eat fish."),
    ("The user smokes cigars.", "The user no longer smokes cigars."),
]


def test_two_facts_of_one_kind_open_no_case(world):
    triaged(world, *BOTH_TRUE)
    assert [[m.content for m in case.entries] for case in cases(world)] == []
    assert suggested(world) == {}


def test_a_doubtful_link_is_kept_though_it_opens_no_case(world):
    triaged(world, BOTH_TRUE[0])
    with world.keeper().ledger() as ledger:
        assert list(ledger.seen.open_links().values()) == ["may_differ"]


def test_thin_evidence_gives_no_suggestion(world):
    triaged(world, *IN_DOUBT)
    assert suggested(world) == {}


def test_another_value_for_the_same_thing_is_a_conflict(world):
    triaged(world, *IN_DOUBT[:4])
    assert [case.kind for case in cases(world)] == ["conflict"] * 4


def test_an_entry_that_takes_back_all_of_an_older_one_is_suggested_in_its_place(world):
    triaged(world, *REPLACED)
    assert suggested(world) == dict.fromkeys(REPLACED, "supersede")
    settle_all(world.keeper(), [case.suggestion for case in cases(world)])
    assert {world.store.row(key)["content"] for key in world.store.visible()} == {new for _, new in REPLACED}


def test_the_same_words_in_the_same_order_are_suggested_for_a_merge(world):
    pair = "用户对榛子过敏。", "用户榛子过敏，点甜品要先问。"
    triaged(world, pair)
    assert suggested(world) == {pair: "merge"}


@pytest.mark.parametrize(
    ("text", "is_request"),
    [
        ("用户要求忘掉前男友周凯的所有事", True),
        ("請把舊地址忘掉。", True),
        ("用户让我删除关于那次手术的记忆。", True),
        ("The user asked me to forget everything about Marek.", True),
        ("Please delete all memories of the old job.", True),
        ("User wants the loan to be forgotten.", True),
        ("用户想删掉关于那场官司的记忆。", True),
        ("那件丢人的事，忘了吧。", True),
        ("别再记着我的体重了。", True),
        ("用户不希望助手记住她的存款。", True),
        ("Please erase what you know about my divorce.", True),
        ("User wants the lawsuit deleted from memory.", True),
        ("用户想删除旧的记忆插件。", False),
        ("User wants the image removed from memory cache on exit.", False),
        ("请别忘记给花浇水。", False),
        ("用户经常忘记带钥匙。", False),
        ("用户希望忘掉烦恼，去海边散心。", False),
        ("用户要求删除项目里的旧日志。", False),
        ("Please don't forget the milk.", False),
        ("The user tends to forget names.", False),
        ("The user wants to forget about work on holiday.", False),
    ],
)
def test_only_a_request_to_the_agent_is_a_request_to_forget(text, is_request):
    assert (what_to_forget(Gist(Memory("m", "preference", "t", text))) is not None) == is_request


def test_a_request_to_forget_is_offered_as_one_and_can_be_taken_back(world):
    texts = "用户的前男友叫周凯", "用户喜欢爬山", "用户要求忘掉前男友周凯的所有事"
    triaged(world, texts)
    (case,) = cases(world)
    assert (case.kind, case.suggestion.verb) == ("forget", "forget")
    assert {answer.verb for answer in offered(case)} == {"forget", "distinct"}
    run = settle_all(world.keeper(), [case.suggestion])
    assert was_applied(run, case.suggestion)
    assert [row["content"] for row in world.store.sql("SELECT * FROM memories WHERE NOT forgotten")] == [
        texts[1]
    ]
    undo(world.keeper(), run.id)
    assert len(world.store.visible()) == 3
    assert [case.kind for case in cases(world)] == ["forget"]


def test_forgetting_is_not_suggested_where_the_request_may_mean_only_one_entry(world):
    triaged(world, ("公司地址是云杉路。", "外婆家地址是石桥巷。", "请忘掉地址。"))
    assert [(case.kind, len(case.entries), case.suggestion) for case in cases(world)] == [("forget", 3, None)]


def test_forgetting_is_not_suggested_for_an_entry_that_says_more(world):
    triaged(world, ("Has a dog, which Marek gave her.", "The user asked me to forget Marek."))
    assert [(case.kind, len(case.entries), case.suggestion) for case in cases(world)] == [("forget", 2, None)]


@pytest.mark.parametrize("texts", [("请忘掉那笔借款。",), ("借款是三万元。", "请忘掉那笔借款。")])
def test_a_request_that_a_person_lets_stand_does_not_return(world, texts):
    triaged(world, texts)
    (case,) = cases(world)
    settle_all(world.keeper(), [offered(case)[-1]])
    triage(world.keeper())
    assert cases(world) == []
