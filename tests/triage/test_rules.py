import json
import re
import shlex
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jobs.core.memory import Memory
from jobs.language.compare.differences import obstacle
from jobs.language.figures import standard_figures
from jobs.language.gist import Gist
from jobs.language.text import items, word_file
from jobs.settings.schema import Settings
from jobs.triage.planning.known import Known
from jobs.triage.planning.plan import plan_triage
from jobs.triage.search.index import resemblance
from tests.support.world import COMMAND, ROOT, needs_shared


def difference(survivor, member):
    gists = [
        Gist(Memory("m", "preference", *(text.split("|") if "|" in text else ("t", text))))
        for text in (survivor, member)
    ]
    return obstacle(*gists)


@pytest.mark.parametrize(
    ("survivor", "member"),
    [
        ("用户喜欢香菜。", "用戶喜歡香菜"),
        ("Use ＲＵＦＦ, always!", "use ruff always"),
        ("WAKES AT 7 EVERY DAY", "Wakes at 7 every day"),
        ("Wakes at 7 AM. Uses GitHub.", "wakes at 7 am, uses github"),
        ("用户用 Python 和 VS Code", "用户用python和vs code"),
        ("Doesn't want jokes.", "Does not want jokes."),
        ("用户周末骑车。常去河边。", "用户周末骑车"),
        ("用户喝红茶，不加奶。", "用户喝红茶。"),
        ("经过比较，用户选了深色主题。", "用户选了深色主题。"),
        ("Sends a follow-up in Next.js!", "sends a follow up in next.js"),
        ("饮品|用户喜欢喝红茶。", "下午茶时间|用户喜欢喝红茶。"),
        ("预算是十五万元，每天喝两杯。", "预算是 150,000 元，每天喝2杯"),
        ("首付 2.5 万。", "首付25000"),
        ("Keeps bees and has a stall.", "Keeps bees."),
        ("2027年3月8号交稿，定金百分之三十。", "2027-03-08 交稿，定金 30%。"),
        ("使用者正在寫記帳軟體。", "用户在写记账软件"),
        ("They've organised two colours.", "They have organized 2 colors"),
        ("用户在准备五月的比赛，每周练四次。", "用户在准备五月的比赛。"),
        ("用户骑车上班，因为不想挤地铁。", "用户骑车上班。"),
        ("Reads sea stories, such as Conrad or O'Brian.", "Reads sea stories."),
        ("No emoji|用户不喜欢回复里出现 emoji。", "不要用 emoji|用户不喜欢回复里出现 emoji。"),
        ("花圃不用农药|花圃永远不打农药，虫害只靠天敌。", "花圃的种植原则|花圃永远不打农药，虫害只靠天敌。"),
        ("记录 1|每晚睡前读半小时书。", "记录 2|每晚睡前读半小时书。"),
    ],
)
def test_entries_that_say_the_same_may_merge(survivor, member):
    assert difference(survivor, member) is None


@pytest.mark.parametrize(
    ("survivor", "member", "reason"),
    [
        ("用户不喜欢香菜。", "用户喜欢香菜。", "differs_negation"),
        ("The user does not like coriander.", "The user likes coriander.", "differs_negation"),
        ("不，要放辣椒", "不要放辣椒", "differs_negation"),
        ("用户喜欢香菜，不喜欢了。", "用户喜欢香菜。", "differs_negation"),
        ("周五发布，老板不同意。", "周五发布。", "differs_negation"),
        ("每次吃 1.5 片", "每次吃 15 片", "differs_number"),
        ("用户请了三四天假", "用户请了34天假", "differs_number"),
        ("这些菜不都吃", "这些菜都不吃", "differs_wording"),
        ("月租一千五", "月租1005", "differs_number"),
        ("二月休假", "两月休假", "differs_number"),
        ("Wants a few reminders", "Wants few reminders", "differs_wording"),
        ("用户管仓库。这事归老陈了。", "用户管仓库。", "differs_condition"),
        ("Uses Vim. That is for the story.", "Uses Vim.", "differs_condition"),
        ("用户坐地铁上班，到月底为止。", "用户坐地铁上班。", "differs_condition"),
        ("用户骑车上班，因为腿伤已经停了。", "用户骑车上班。", "differs_negation"),
        ("用户骑车上班，因为路近，只到月底。", "用户骑车上班。", "differs_condition"),
        ("Uses Vim, because of a bet that is no longer on.", "Uses Vim.", "differs_negation"),
        ("Store at -4 degrees", "Store at 4 degrees", "differs_number"),
        ("闹钟定在 7 点，8 点也行。", "闹钟定在 7 点", "differs_number"),
        ("用户的妹妹对花生过敏", "用户对花生过敏", "differs_subject"),
        ("用户不喜欢回复里有表情。", "别在回答里加表情，用户看了心烦。", "differs_wording"),
        ("用户只喝黑咖啡，不加糖。", "咖啡要纯黑的，糖一点都别放。", "differs_wording"),
        ("甲向乙借了钱", "乙向甲借了钱", "differs_wording"),
        ("Writes C++ daily", "Writes C daily", "differs_wording"),
        ("用户喜欢咖啡色", "用户喜欢咖啡", "differs_wording"),
        ("Logs go to /var/Data", "Logs go to /var/data", "differs_wording"),
        ("用户每天跑步，但那是去年的事。", "用户每天跑步。", "differs_condition"),
        ("女儿|对花生过敏。", "儿子|对花生过敏。", "differs_title"),
        ("订单服务|数据库使用 MySQL。", "评论服务|数据库使用 MySQL。", "differs_title"),
        (
            "数据库：订单服务|数据库使用 MySQL，每晚备份。",
            "数据库：评论服务|数据库使用 MySQL，每晚备份。",
            "differs_title",
        ),
        ("Heron|Hosted on a small rented box.", "Osprey|Hosted on a small rented box.", "differs_title"),
        ("花生|用户对此严重过敏。", "青霉素类的药物|用户对此严重过敏。", "differs_title"),
        (
            "Metformin|The user takes one tablet daily.",
            "Lisinopril|The user takes one tablet daily.",
            "differs_title",
        ),
        (
            "张伟|每周三下午来上课，家长接送，学费按月结清，喜欢画画。",
            "李娜|每周三下午来上课，家长接送，学费按月结清，喜欢画画。",
            "differs_title",
        ),
        ("Takes 5 mg nightly", "Takes .5 mg nightly", "differs_wording"),
        ("用户的血型是 O-", "用户的血型是 O", "differs_wording"),
        ("Mail li.wei@example.com", "Mail li_wei@example.com", "differs_wording"),
        ("Run git branch -d", "Run git branch -D", "differs_wording"),
        ("Files live in ~/config", "Files live in ~/.config", "differs_wording"),
        ("密码是 bluesky", "密码是 BlueSky", "differs_wording"),
        ("Password is Summer2024!", "Password is Summer2024", "differs_wording"),
        ("在这个项目里，用户希望用英文写注释。", "用户希望用英文写注释。", "differs_condition"),
        ("小李来吃饭，对花生过敏。", "对花生过敏。", "differs_condition"),
        ("用户的同事叫王乾", "用户的同事叫王干", "differs_wording"),
        ("同事叫張髮", "同事叫张发", "differs_wording"),
        ("老師叫李後平", "老师叫李后平", "differs_wording"),
        ("用戶的同事叫王乾", "用户的同事叫王干", "differs_wording"),
        ("同事叫王乾。他很能干。", "同事叫王干。", "differs_wording"),
        ("房东姓范", "房东姓範", "differs_wording"),
        ("邻居叫李雲", "邻居叫李云", "differs_wording"),
        ("老師姓鍾", "老師姓鐘", "differs_wording"),
        ("王乾|每周三来上课。", "王干|每周三来上课。", "differs_title"),
        ("The plan gives 50 Mb", "The plan gives 50 MB", "differs_wording"),
        ("激光器功率是5mW", "激光器功率是5MW", "differs_wording"),
        ("流量单位用 Gb", "流量单位用 GB", "differs_wording"),
        ("The user loves Turkey", "The user loves turkey", "differs_wording"),
        ("Send it to US only", "Send it to us only", "differs_wording"),
        ("称呼用 {{name}}", "称呼用 {{name}}", "template_braces"),
    ],
)
def test_a_difference_in_meaning_blocks_a_merge(survivor, member, reason):
    assert difference(survivor, member) == reason


@pytest.mark.parametrize("word", items(word_file("comparing")["qualifiers"]))
def test_no_synonym_takes_the_force_out_of_a_qualifier(word):
    assert difference(f"用户喝红茶, 茶 {word} 茶", "用户喝红茶")


@given(st.integers(2, 9999))
def test_a_numeral_written_out_equals_its_figure(number):
    digits = zip(f"{number:04}", ("千", "百", "十", ""), strict=True)
    spelled = "".join("零一二三四五六七八九"[int(d)] + (place if d != "0" else "") for d, place in digits)
    spelled = re.sub("^一十", "十", re.sub("零+", "零", spelled).strip("零"))
    assert standard_figures(f"共{spelled}本").replace(" ", "") == f"共{number}本"


@pytest.mark.parametrize(
    ("first", "second", "alike"),
    [
        ("Tired today", "Noodles today", False),
        ("今天累", "今天吃面", False),
        ("Noodles today", "Ate noodles today", True),
    ],
)
def test_one_shared_word_makes_no_pair(first, second, alike):
    gists = [Gist(Memory("m", "preference", title, text)) for title, text in (("a", first), ("b", second))]
    assert bool(resemblance(*gists, 0.62)) == alike


def test_a_move_never_parts_two_entries_that_say_the_same():
    stays = Memory("a", "preference", "测试", "用户习惯先写测试。")
    moves = Memory("b", "preference", "测试", "用户习惯先写测试，本项目用 pytest。")
    plan = plan_triage([stays, moves], Settings(), Known())
    assert not plan.changes and [(case.memory, case.other) for case in plan.cases] == [(stays, moves)]
    parted = plan_triage([stays, moves], Settings(), Known(distinct={frozenset("ab")}))
    assert [(change.memory, change.action) for change in parted.changes] == [("b", "move")]


def test_the_shared_cases_come_to_no_harm():
    command = [
        needs_shared("tools/score-triage"),
        needs_shared("data/triage-cases.jsonl"),
        "--command",
        shlex.join(COMMAND),
    ]
    score = json.loads(subprocess.run(command, capture_output=True, check=True, cwd=ROOT).stdout)
    assert score["wrongly_archived"] <= 3
    assert score["wrongly_moved"] <= 3
    assert score["false_merges"] == 0
