"""The runner's masks.json, as the plugin's own code applies it."""

import json
import subprocess

import pytest

from jobs.confidential.finding import MASK
from tests.support.driving import runner
from tests.support.plugin import node
from tests.support.stores import stamp
from tests.support.world import ROOT

PASSWORD = "Tq7" + "winter$melon" + "42"
KEY = "sk-" + "a1B2c3D4" * 4
SECRETS = [
    "😀 用户的邮箱密码是 <>，每年换一次。",
    "The router password is <> and it hangs in the hall.",
    "Connect to postgres://app:<>@db.example/shop",
]
HARMLESS = [
    "用户 2026-03-04 搬到上海，房租 5200 元。",
    "Deploy commit 9fceb02d0ae598e95dc970b74767f19372d61af8 on port 8080.",
    "Loves shopping, spinning and sunshine; bus 4821.",
]


@pytest.fixture
def check(world):
    return runner(world, None, enabled=False).inspect


def masked(world, texts, store=True):
    command = [node(), "--no-warnings", ROOT / "tests/support/masks_host.mjs", world.data / "masks.json"]
    command += [world.store.path] if store else []
    return json.loads(subprocess.check_output(command, input=json.dumps(texts).encode()))


def filled(value):
    return [text.replace("<>", value) for text in SECRETS]


def add(world, texts, **more):
    return world.store.add_all([{"title": "note", "content": text} for text in texts], **more)


def test_secrets_are_masked_and_the_rest_is_left_as_it_is(world, check):
    add(world, filled(PASSWORD) + HARMLESS)
    check()
    assert masked(world, filled(PASSWORD) + HARMLESS) == filled(MASK) + HARMLESS
    assert masked(world, [f"an overview repeats {PASSWORD}"]) == [f"an overview repeats {MASK}"]


def test_a_code_that_only_looks_like_a_secret_is_masked_too(world, check):
    add(world, ["手机解锁是 839201", "行李箱的锁是 739", "快递重 739 克"])
    check()
    assert masked(world, ["手机解锁是 839201", "行李箱的锁是 739，快递重 739 克"]) == [
        f"手机解锁是 {MASK}",
        f"行李箱的锁是 {MASK}，快递重 739 克",
    ]


def test_the_file_holds_no_word_of_an_entry(world, check):
    (key,) = add(world, [f"Zebra: the password is {PASSWORD}"])
    check()
    assert key in world.text("masks.json")
    assert "Zebra" not in world.text("masks.json")
    assert PASSWORD[:5] not in world.text("masks.json")


def test_a_secret_is_masked_wherever_mneme_cuts_it(world, check):
    lead = "很长的话。" * 55 + "密钥是 "
    add(world, [lead + KEY])
    check()
    cuts = [f"{lead}{KEY[:length]}…\n- next" for length in range(1, len(KEY) + 1)]
    assert set(masked(world, cuts)) == {f"{lead}{MASK}…\n- next"}


def test_an_everyday_word_or_number_is_masked_only_where_it_is_the_secret(world, check):
    add(world, ["用户的邮箱密码是 sunshine", "The door code is 4821."])
    check()
    texts = ["用户的邮箱密码是 sunshine", "The door code is 4821.", *HARMLESS]
    assert masked(world, texts) == [f"用户的邮箱密码是 {MASK}", f"The door code is {MASK}.", *HARMLESS]


def test_a_title_can_make_a_secret_of_a_bare_value_even_in_a_hidden_entry(world, check):
    world.store.add(title="Wi-Fi 密码", content=PASSWORD, archived=1)
    check()
    assert masked(world, [f"- Wi-Fi 密码：{PASSWORD}"]) == [f"- Wi-Fi 密码：{MASK}"]


@pytest.mark.parametrize("store", [True, False])
def test_entries_that_the_runner_has_not_checked_are_masked_by_rough_rules(world, check, store):
    world.store.add(title="a wrong clock", content="saved in the future", updated_at=stamp(-400))
    check()
    add(world, [*filled(PASSWORD), f"Use {KEY} there", *HARMLESS], days_ago=0)
    texts = [*filled(PASSWORD), f"Use {KEY} there", *HARMLESS]
    assert masked(world, texts, store) == [*filled(MASK), f"Use {MASK} there", *HARMLESS]


def test_an_entry_that_has_grown_since_the_check_has_both_its_secrets_masked(world, check):
    (key,) = add(world, ["用户的邮箱密码是 sunshine"])
    check()
    grown = "用户的邮箱密码是 {}\n\n---\n[2027-01-02T03:04:05.678Z] 密码改成 {}"
    world.store.update(key, content=grown.format("sunshine", PASSWORD))
    assert masked(world, [grown.format("sunshine", PASSWORD)]) == [grown.format(MASK, MASK)]


def test_a_row_that_is_not_valid_text_stops_no_check(world, check):
    (key,) = add(world, ["x"])
    world.store.sql(
        "UPDATE memories SET content = ? WHERE id = ?", b"\xff password: " + PASSWORD.encode(), key
    )
    check()
    assert masked(world, [f"password: {PASSWORD}"]) == [f"password: {MASK}"]
