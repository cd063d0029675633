import json
import re
from pathlib import Path

import pytest

from jobs.core.errors import UsageError
from jobs.core.volume import Volume
from jobs.settings.load import load, save
from jobs.settings.schema import FIELD_BY_KEY
from jobs.wording.problems import describe_error
from tests.support.world import ROOT, saying


def config_file(world, data, name="keeper.yml"):
    (world.root / "config").mkdir(exist_ok=True)
    (path := world.root / "config" / name).write_bytes(data if isinstance(data, bytes) else data.encode())
    return path


def test_the_environment_beats_the_file_which_beats_the_page(world):
    save(Volume(world.data), {"purgeDays": "3", "person": "甲", "order": "5"})
    config_file(world, "purgeDays: 2\nperson: 乙\n")
    world.set(purge_days=1, order="")
    loaded = load()
    found = [(loaded.shown(key), loaded.sources[key]) for key in ("purgeDays", "person", "order", "minDice")]
    assert found == [(1, "environment"), ("乙", "file"), (5, "page"), (0.62, "default")]
    for edits in {"person": "丙"}, {"llmBaseUrl": "http://127.0.0.1:1"}, {"order": "high"}:
        with pytest.raises(UsageError):
            save(Volume(world.data), edits)
    assert load().settings.order == 5


@pytest.mark.parametrize(
    ("name", "data"),
    [
        (
            "keeper.yml",
            "diaryDir: ~/我的 日记/\r\nexemptKeywords:\r\n  - C++\r\n  - no\r\nsessionId: 12\r\n".encode(
                "utf-8-sig"
            ),
        ),
        (
            "keeper.yml",
            "config:\n  diaryDir: '~/我的 日记'\n  exemptKeywords: C++，no\n  sessionId: '12'\n  self:\n",
        ),
        (
            "config.json",
            '{\n\t"diaryDir": "~/我的 日记", "exemptKeywords": ["C++", "no"], "sessionId": "12", "self": ""}',
        ),
    ],
)
def test_files_as_people_save_them_give_the_same_settings(world, name, data):
    world.set(config=config_file(world, data, name))
    settings = load().settings
    assert (settings.diary_dir, settings.exempt_keywords, settings.session_id) == (
        Path.home() / "我的 日记",
        ("C++", "no"),
        "12",
    )


def test_variables_as_people_write_them_work(world):
    world.set(
        diary_dir='"~/a b/"\r',
        purge_days="'7'",
        questions="一，二\r\n三",
        project_keywords="a, b\nc",
        self="我",
    )
    world.set(exempt_keywords="[]")
    settings = load().settings
    assert (settings.diary_dir, settings.purge_days, settings.self) == (Path.home() / "a b", 7, "我")
    assert (settings.questions, settings.project_keywords, settings.exempt_keywords) == (
        ("一，二", "三"),
        ("a", "b", "c"),
        (),
    )


@pytest.mark.parametrize(
    ("variables", "file", "message"),
    [
        ({"purge_dayz": 3}, "", "Did you mean KEEPER_PURGE_DAYS"),
        ({}, "purgedays: 3", "Did you mean purgeDays"),
        ({"purge_days": 0}, "", "purgeDays .KEEPER_PURGE_DAYS. is not valid"),
        ({"triage_cron": "0 25 * * *"}, "", "not a cron line"),
        ({"tz": "UTC+8"}, "", "not a known time zone"),
        ({"llm_base_url": "api.example"}, "", "not an http"),
        ({"llm_api_key": "sk-密 钥"}, "", "only ASCII"),
        ({"init_file_name": "../a.md"}, "", "plain file name"),
        ({"config": "nowhere.yml"}, "", "cannot be opened"),
        ({}, "llmApiKey: sk-密\nllmApiKey: sk-密2", "line 2.*duplicate key"),
        ({}, "person: [a", "cannot be read at line"),
        ({}, "- id: x", "key: value"),
        ({}, "person: 乙".encode("gbk"), "not UTF-8"),
    ],
)
def test_a_bad_setting_is_named_and_no_secret_is_quoted(world, variables, file, message):
    config_file(world, file)
    world.set(**variables)
    with pytest.raises(UsageError, check=saying(message)) as caught:
        load()
    assert "sk-密" not in describe_error(caught.value, "en")


def test_config_shows_sources_and_masks_secrets(world):
    world.set(
        llm_api_key="sk-hush",
        purge_ping_url="http://127.0.0.1:1/hush",
        llm_base_url="http://me:hush@127.0.0.1:1",
    )
    assert "hush" not in world.cli("config") + (output := world.cli("config", "--json"))
    assert json.loads(output)["llmApiKey"] == {"value": "********", "source": "environment"}


def test_the_example_file_sets_every_setting_validly(world):
    text = re.sub(
        r"^#(?=\w)", "", (ROOT / "config/keeper.example.yml").read_text("utf-8"), flags=re.MULTILINE
    )
    assert re.findall(r"^(\w+):", text, re.MULTILINE) == list(FIELD_BY_KEY)
    config_file(world, text)
    assert load().sources["purgeCron"] == "file"


@pytest.mark.parametrize(
    ("key", "typed", "expected"),
    [
        ("purgeDays", "三十", "必须是整数"), ("purgeDays", "1.5", "必须是整数"), ("minDice", "高", "必须是数字"),
        ("minDice", "0", "必须大于 0"), ("llmBatchSize", "101", "不能大于 100"), ("triageCron", "每天", "cron 表达式"),
    ],
)  # fmt: skip
def test_a_value_from_the_page_is_refused_in_the_users_language(world, key, typed, expected):
    volume = world.keeper().volume
    with pytest.raises(UsageError) as refused:
        save(volume, {key: typed})
    assert expected in describe_error(refused.value, "zh") and not volume.saved_settings.exists()


@pytest.mark.parametrize(
    ("key", "typed", "expected"),
    [
        ("extraExemptKeywords", "木偶；香菜;C++", ["木偶", "香菜", "C++"]),
        ("exemptKeywords", "[木偶, 香菜]", ["木偶", "香菜"]),
        ("projectKeywords", "[WIP]\n[TODO]", ["[WIP]", "[TODO]"]),
        ("questions", "[最近, 你们怎么样]", ["[最近, 你们怎么样]"]),
        ("questions", "[回顾] 你好吗, 最近 [如实说]", ["[回顾] 你好吗, 最近 [如实说]"]),
        ("questions", """["Well, how are you?", '好吗']""", ["Well, how are you?", "好吗"]),
        ("questions", "[]", []),
        ("diaryGuide", "关", False),
        ("diaryGuide", "開", True),
        ("diaryGuide", "关于日记：每天一篇", "关于日记：每天一篇"),
    ],
)
def test_a_typed_value_means_what_it_says_and_stays_so(world, key, typed, expected):
    assert save(Volume(world.data), {key: typed}).shown(key) == expected
    assert load().shown(key) == expected


def test_an_emptied_file_of_saved_settings_counts_as_none(world):
    volume = world.keeper().volume
    volume.prepare()
    volume.saved_settings.write_text("\n")
    assert load().settings.purge_days == 30


@pytest.mark.parametrize(
    ("variables", "file", "cause"),
    [
        ({"purge_days": -3}, "", "不能小于 1"),
        ({"store_access": "x"}, "", "必须是 auto, direct, plugin 之一"),
        ({"enabled": "maybe"}, "", "必须是 true, false 之一"),
        ({"llm_base_url": "http://host:port"}, "", "有效地址"),
        ({"llm_api_key": "密 钥"}, "", "不能有空格"),
        ({"diary_dir": "~日记"}, "", "不是已知的用户"),
        ({}, "initFileName: a.txt", "结尾的文件名"),
        ({}, "purgeDays: 1.5", "必须是整数"),
        ({}, "purgeCron: 每天", "cron 表达式"),
        ({}, "person: [甲, 乙]", "类型不对"),
    ],
)
def test_a_value_from_the_environment_or_a_file_is_refused_in_chinese_too(world, variables, file, cause):
    config_file(world, file)
    world.set(**variables)
    with pytest.raises(UsageError) as refused:
        load()
    assert refused.value.code == "setting_invalid"
    assert cause in describe_error(refused.value, "zh")


@pytest.mark.parametrize("key", ["purgeDays", "minDice"])
def test_nan_in_the_saved_settings_is_refused_as_a_bad_value(world, key):
    world.data.mkdir()
    (world.data / "settings.json").write_text(json.dumps({key: float("nan")}))
    with pytest.raises(UsageError, check=saying(f"{key} .settings.json. is not valid")):
        load()
