import pytest

from jobs.core.memory import Memory
from jobs.language.classify.kinds import KINDS_FILE
from jobs.language.classify.linear import ERRANDS_FILE
from jobs.language.gist import Gist
from jobs.settings.schema import Settings
from jobs.triage.planning.routing import Router


def gist(content, importance=1, kind="preference"):
    return Gist(Memory("m", kind, "", content, importance=importance))


def route(content, importance=1, kind="preference", **settings):
    return Router(Settings(**settings)).route(gist(content, importance, kind)).action


@pytest.mark.parametrize(
    "content",
    [
        "用户今天说起对花生过敏。",
        "使用者今天說自己有氣喘。",
        "The user mentioned today that they take insulin.",
        "用户的女儿今天满三岁。",
        "请叫我阿青。",
        "Across all projects, write tests first.",
    ],
)
def test_lasting_facts_stay_whatever_their_importance(content):
    assert route(content) == "keep"


@pytest.mark.parametrize(
    "content",
    ["用户今晚想喝汽水。", "使用者剛才覺得那段影片很好笑。", "Fancies soup today.", "这次想坐靠门的位子。"],
)
def test_passing_preferences_are_archived_only_at_low_importance(content):
    assert route(content, 2) == "archive"
    assert (
        route(content, 3)
        == route(content, kind="decision")
        == route(content, archive_low_importance=False)
        == "defer"
    )


@pytest.mark.parametrize(
    "content",
    [
        "用户喜欢深蓝色。",
        "用户今天说他不吃羊肉。",
        "Said today that she is afraid of dogs.",
        "Quit drinking today.",
        "昨天借给老王五万块。",
        "今天拿到了驾照。",
        "喝咖啡会有点心慌。",
        "用户喜欢吃有点辣的菜。",
        "Gets a bit cold after lunch.",
        "用户觉得榴莲难吃。",
        "用户中午要睡一觉。",
        "用户想少喝奶茶。",
        "Wants to eat less at dinner.",
        "昨天喝了一口啤酒。半夜浑身发红，折腾到天亮才缓过来，旁边的人都吓坏了，他自己也后怕。",
    ],
)
def test_a_low_preference_that_may_last_is_deferred(content):
    assert route(content) == "defer"


@pytest.mark.parametrize(
    "content", ["这个项目用两个空格缩进。", "訂位網站改用新的金流。", "The Fern app will use SQLite."]
)
def test_entries_about_one_project_move(content):
    assert route(content, 3) == "move"


def test_a_standing_rule_about_deploys_is_not_one_projects():
    assert route("Do not deploy on Fridays.", 4, "decision") != "move"


@pytest.mark.parametrize(
    ("keyword", "content", "matches"),
    [
        ("C++", "今天想写c++。", True),
        ("C++", "今天想写 C。", False),
        (".NET", "Fancies ASP.NET today.", True),
        (".NET", "Fancies a magnet today.", False),
        ("go", "Fancies mango today.", False),
        ("go", "今天想用Go写点东西", True),
        ("餛飩", "今天想吃馄饨", True),
        ("a|b", "Fancies a bun today.", False),
    ],
)
def test_keywords_are_literal_and_latin_ones_match_whole_words(keyword, content, matches):
    assert route(content, exempt_keywords=[keyword]) == ("keep" if matches else route(content))
    assert route(content) != "keep"


def test_a_users_lists_replace_the_built_in_ones_and_exempt_beats_project():
    assert route("这个项目用两个空格缩进。", 3, project_keywords=[]) == "defer"
    assert route("灯塔用两个空格缩进。", 3, project_keywords=["灯塔"]) == "move"
    assert route("灯塔用两个空格缩进。", 3, project_keywords=["灯塔"], exempt_keywords=["缩进"]) == "keep"
    assert route("用户今天说起对花生过敏。", exempt_keywords=[]) == "keep"


def test_extra_keywords_add_to_the_built_in_ones():
    extra = {"extra_project_keywords": ["灯塔"], "extra_exempt_keywords": ["汽水"]}
    assert route("灯塔用两个空格缩进。", 3, **extra) == "move"
    assert route("这个项目用两个空格缩进。", 3, **extra) == "move"
    assert route("用户今晚想喝汽水。", **extra) == "keep"
    assert route("Across all projects, write tests first.", **extra) == "keep"


@pytest.mark.parametrize("kind", ["preference", "decision"])
@pytest.mark.parametrize(
    "content",
    [
        "The user wants to eat healthy and is interested in trying lighter recipes",
        "The user enjoyed the novel that a friend recommended.",
        "The user is planning a trip to Lisbon with her partner.",
        "用户上个月订婚了。",
        "用户的导师习惯在周末看论文。",
        "用户在备考注册会计师。",
        "用户在《原神》里主玩胡桃",
        "User chose the Bear app for journaling.",
        "User decided to use the Headspace app instead of Calm.",
    ],
)
def test_a_personal_fact_stays_in_the_prompt(content, kind):
    assert route(content, 2, kind) in ("keep", "defer")


@pytest.mark.parametrize(
    ("content", "guard"),
    [
        ("用户对花生过敏，这个项目的菜单里要标出来。", "health"),
        ("用户最近有头晕的症状。", "health"),
        ("Emergency contact is her brother.", "safety"),
        ("所有项目都先写测试。", "global"),
        ("订单服务的 bug：症状是接口偶发 502，原因是连接池太小。", None),
    ],
)
def test_guards_come_before_the_classifier(content, guard):
    assert Router(Settings()).guard(gist(content)) == guard


def test_home_assistant_is_not_about_how_to_talk():
    found = Router(Settings()).route(gist("Home Assistant runs on the Pi in the garage."))
    assert found.reason != "communication"


def test_a_plan_for_a_later_day_is_not_archived_as_passing():
    assert route("明天下午三点要去取快递。") == "defer"


@pytest.mark.parametrize(
    "content", ["用户今天中午吃了碗馄饨，说有点咸。", "Had a nice muffin with her coffee this morning."]
)
def test_plain_small_talk_is_known_at_any_importance_and_type(content):
    router, entry = Router(Settings()), gist(content, 5, "project")
    assert router.is_passing(entry)
    assert router.is_surely_passing(entry)


@pytest.mark.parametrize(
    "content",
    [
        "用户今天拿到了 offer",
        "今天吃饭时用户说他从不喝酒。",
        "Her cat died this morning.",
        "Has tea after lunch.",
    ],
)
def test_a_fact_told_like_small_talk_is_not_surely_passing(content):
    assert not Router(Settings()).is_surely_passing(gist(content, 5, "project"))


def test_the_weights_take_under_a_megabyte():
    assert KINDS_FILE.stat().st_size + ERRANDS_FILE.stat().st_size < 1_000_000
