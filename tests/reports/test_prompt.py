import json

from jobs.core.clock import to_ms
from jobs.reports.prompt import gather_prompt
from tests.support.stores import ALLERGY, PROJECT


def test_prompt_prints_our_texts_and_what_mneme_last_added_with_secrets_masked(world):
    password = "".join(["Kq7", "vT2m", "Xw9"])
    ids = world.store.add_all([ALLERGY, {"title": "邮箱", "content": f"邮箱密码是 {password}"}, PROJECT])
    world.write_diary("我是谁.md", text="一个园丁。")
    world.set(brief_chars=165)
    output = world.cli("prompt", "--message", "你好")
    for expected in ALLERGY["content"], "一个园丁。", "recalls nothing", "has not seen them yet":
        assert expected in output
    assert "keeper-reminder" not in output

    seen = {"seenMs": to_ms(world.clock()), "ids": [ids[1], "gone", ids[0]]}
    (world.data / "mneme-seen.json").write_text(json.dumps(seen))
    shown = json.loads(world.cli("prompt", "--json", "--message", "小程序怎么登录"))
    assert [text["name"] for text in shown["texts"]] == ["brief", "recall", "memory", "reminder"]
    assert PROJECT["content"] in shown["texts"][1]["text"]
    assert [(entry["id"], entry["has_secret"]) for entry in shown["entries"]] == [
        (ids[1], True),
        (ids[0], False),
    ]
    assert shown["preferences_left_out"] == 1
    assert shown["text_chars"] == sum(text["chars"] for text in shown["texts"])
    assert password not in str(shown)


def test_an_entry_that_was_forgotten_since_mneme_added_it_is_not_shown(world):
    key, keeper = world.store.add(ALLERGY, forgotten=1), world.keeper()
    keeper.volume.prepare()
    (world.data / "mneme-seen.json").write_text(json.dumps({"seenMs": 1, "ids": [key]}))
    with keeper.store() as store:
        assert gather_prompt(store, keeper.volume).entries == []
