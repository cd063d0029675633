import json
import random
import string
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jobs.confidential.entries import has_secret, masked_memory, may_leave_machine
from jobs.confidential.finding import MASK, find_secrets, holds_secret, masked, might_hold_secret
from jobs.core.memory import Memory
from jobs.persona.assigning import assign_persona
from jobs.triage.job import triage

CHANCE = random.Random(2)
UUID = "3f2b8c1e-9a4d-4e6f-8b7a-1c2d3e4f5a6b"
DASHES = "-" * 5


def letters(count, alphabet=string.ascii_letters + string.digits):
    return "".join(CHANCE.choices(alphabet, k=count))


def hexadecimal(count):
    return letters(count, "0123456789abcdef")


# The secret stands between ⟦ and ⟧, and a title before ‖.
SECRETS = {
    "password": [
        "Wi-Fi 密码‖⟦lanhua2024⟧", "银行卡密码‖⟦482913⟧", "Wifi password‖⟦sunflower⟧", "Bank PIN‖It's ⟦4821⟧.",
        "门禁密码‖小区东门 ⟦8842⟧", "密码：⟦Ａｂｃ１２３４５⟧", "ＰＩＮ：⟦４８２１⟧", "我的密碼改成了 ⟦Qq778899⟧",
        "支付密码是⟦135790⟧，不要告诉别人", "密码是“⟦芝麻开门⟧”", "保险箱密码是⟦八八六六二一⟧", "密码 ⟦woaini⟧",
        "The laptop password is ⟦Tr0ub4dor&3⟧.", "The password, set last week, is ⟦Kite4455⟧",
        "The code for the lockbox is ⟦2291⟧", "The safe combination is ⟦12-34-56⟧", "Use ⟦Winter2024!⟧ as the password",
        "Router login is admin / ⟦Zx81qq0⟧", "PGPASSWORD=⟦abc123xyz⟧ psql", '{"password": "⟦letmein⟧"}',
        "Server=db;Password=⟦Abc!2345⟧;User Id=sa", "password: ⟦Xy9;kL2,mm⟧", "mysql -uroot -p⟦Abc12345⟧ db",
        "The passphrase is ⟦maple otter window quartz⟧", "App password: ⟦abcd efgh ijkl mnop⟧",
        "密码是 ⟦19880612k⟧", "The door code is ⟦#4821⟧", "The password is ⟦775210gb⟧",
        "The wifi password is ⟦purple tiger runs 42⟧", "Her password is ⟦correct pony paper clip⟧.", "取件码 ⟦5-2-7903⟧",
    ],
    "token": [
        f"用的是⟦sk-{hexadecimal(32)}⟧这个", f"⟦ghp_{letters(36)}⟧", f"⟦AKIA{letters(16, string.ascii_uppercase)}⟧",
        f"⟦eyJ{letters(17)}.eyJ{letters(400)}.{letters(43)}⟧", f"bot ⟦123456789:AA{letters(33)}⟧",
        f"⟦SG.{letters(22)}.{letters(43)}⟧", f"Authorization: Bearer ⟦{letters(500)}⟧", f"API key is ⟦{UUID}⟧",
        f"地图的 key 是 ⟦{hexadecimal(32)}⟧", f"https://chat.example/bot/v2/hook/⟦{UUID}⟧",
        f"https://chat.example/send?access_token=⟦{hexadecimal(64)}⟧", "Backup codes: ⟦1234 5678⟧, ⟦2345 6789⟧",
    ],
    "connection_string": ["postgres://app:⟦s3cretpw⟧@db.example:5432/app", "redis://:⟦foobared⟧@cache.example"],
    "private_key": [
        f"⟦{DASHES}BEGIN RSA PRIVATE KEY{DASHES}\n{letters(64)}\nQQ==\n{DASHES}END RSA PRIVATE KEY{DASHES}⟧ in ~/.ssh",
        "助记词：⟦" + "apple river stone " * 3 + "cat dog bird⟧",
    ],
    "identity_number": [
        "⟦110105" + "19491231002X⟧", "身分證字號是 ⟦A1" + "23456789⟧", "香港身份證 ⟦A123456(7)⟧", "SSN is ⟦000-12-3456⟧",
        "Passport number: ⟦533401872⟧, expires 2031", "NI number ⟦QQ 12 34 56 C⟧", "ID number ⟦12345678M⟧",
        "报名表上写 ⟦G110105" + "19491231002X⟧", "孩子的学籍号是 ⟦L1101052015" + "00000000⟧", "My BSN is ⟦000" + "000012⟧",
    ],
    "card_number": [
        "Paid with ⟦4111" + " 1111" * 3 + "⟧.", "工资卡是 ⟦62170012" + "34567890123⟧",
        "⟦GB82 WEST 1234 5698 7654 32⟧",
    ],
}  # fmt: skip

HARMLESS = [
    f"Token refresh was fixed in {hexadecimal(40)}", f"The password check was fixed with {hexadecimal(8)}",
    f"The key of the tenant's row is {UUID}", f"sha256:{hexadecimal(64)}", "She keeps passwords in 1Password.",
    "The password is stored in Bitwarden.", "The password is required.", "She gave the password to Daniel.",
    "密码每 90 天换一次", "密码至少 12 位，用 Argon2id 存", "密码是 Daniel 设的", "密碼重置頁面用 Vue3 重寫",
    "The password was changed on 2026-03-04", "Pin the version to 2024", "The token limit is 128000",
    "The API key is in DEEPSEEK_API_KEY", "api_key=<your-key-here>", "sk-" + "x" * 32, "sk-learn-compatible-estimators",
    "postgres://user:password@localhost/db", "postgres://app:${DB_PASSWORD}@db/app", "私钥在 ~/.ssh/id_ed25519",
    "订单号 4" + "1" * 15, "身份证在抽屉里，手机 13800000000", "护照 2031年5月到期", "信用卡尾号 4821",
    f"ssh-ed25519 AAAAC3NzaC1lZDI1NTE5{letters(40)}", "Gate B12, flight 4821", "Wi-Fi 6 router AX3000 / AX5400",
]  # fmt: skip


@pytest.mark.parametrize(
    ("kind", "case"),
    [pytest.param(kind, case, id=f"{kind}-{n}") for kind in SECRETS for n, case in enumerate(SECRETS[kind])],
)
def test_a_secret_is_found_and_exactly_it_is_masked(kind, case):
    title, _, marked = case.rpartition("‖")
    parts = marked.replace("⟧", "⟦").split("⟦")
    memory = Memory("m", "preference", title, "".join(parts))
    assert {secret.kind for secret in find_secrets(memory.content, title)} == {kind}
    assert masked_memory(memory).content == MASK.join(parts[::2])
    assert has_secret(memory)
    assert not may_leave_machine(memory)
    assert not has_secret(masked_memory(memory))


@pytest.mark.parametrize("text", HARMLESS, ids=range(len(HARMLESS)))
def test_hashes_placeholders_and_talk_of_passwords_are_not_secrets(text):
    assert not holds_secret(text)


@pytest.mark.parametrize(
    "text",
    [
        letters(30),
        "The wifi password at the cabin is bluebird.",
        "密码是她的生日",
        "进后台要输 Mizu47!tundra",
        "000-12-3456",
        "手机解锁是 839201", "行李箱的锁是 739", "快递柜取件一直用 6604",
        "ToDesk 设备码 402 118 773，临时码 9qh4tz",
        "Answer to the bank's security question (first pet) is Rexford", "The kitchen tablet wakes with 2468.",
        "The hotel safe is set to 1987, her birth year.", "Allotment gate: one nine six six.",
        "民宿大門按 ８８２１ 再按米字鍵。",
        "Guests join the network with moose under moonlight, no spaces.", "别人代接孩子时要说“小熊饼干”才放人。",
        "The NAS uses green kettle ladder as its passphrase.", "资料包解压用 laowang",
        "Dad's TeamViewer is 1 234 567 890 with xk4p9z.",
        "找回账号时问小学叫什么，答案是红星路小学。", "The insurer asks for her birthplace: Kilkenny.",
        "The safe goes left to 42, right to 17, left to 85.", "The doorman lets members in if they say nightingale.",
        "移动硬盘的解锁短语是 月亮不睡我不睡。", "日记 App 的锁是 woaiwojia。", "The sheet is protected with 'moneypenny'.",
    ],
)  # fmt: skip
def test_what_only_might_be_a_secret_is_withheld_but_not_flagged(text):
    memory = Memory("m", "preference", "note", text)
    assert not has_secret(memory)
    assert not may_leave_machine(memory)


@pytest.mark.parametrize(
    "text", [
        "用户对芒果过敏。", f"Fixed in {hexadecimal(40)}", UUID, "She keeps passwords in a vault.",
        "User wants answers in lower case with no emoji.", "用户在银行工作，希望回答不要太长。",
        "用户的手机号码是 13800138000。",
        "User lives at 221 Baker Street, flat 304, with a blue door.", "门锁用了三年，花了 2399 元。",
        "Rice noodles are safe for her; she answers to Jo.", "The password is stored in Bitwarden.",
        "The pool opens at 0630.", "The gate was painted in 2019.",
        "She unlocks her phone with her face.", "邮编是 310012。",
        "数据库的端口从 5432 改成了 6432。", "粉丝现在是 3380。", "The user's first pet was a rabbit called Clover.",
        "Branch names are all lower case with no spaces.", "用户用全拼输入法。",
        "Glucose monitoring since childhood; her nurse gives insulin.", "He collects stamps, and his bench press is 135.",
        "User signs in to most things with Google.",
    ],
)  # fmt: skip
def test_an_ordinary_entry_may_go_to_a_model(text):
    assert may_leave_machine(Memory("m", "preference", "note", text))


def test_a_secret_in_a_title_is_found_and_masked():
    memory = Memory("m", "preference", "门禁密码 4821", "东门用的。")
    assert has_secret(memory)
    assert (masked_memory(memory).title, masked_memory(memory).content) == (f"门禁密码 {MASK}", "东门用的。")


@pytest.mark.parametrize("order", [1, -1])
def test_a_secret_is_also_masked_where_it_is_repeated_with_no_label(order):
    shown = masked_memory(Memory("m", "preference", *["Kq7vT2mXw9 很重要", "密码是 Kq7vT2mXw9。"][::order]))
    assert [shown.title, shown.content] == [f"{MASK} 很重要", f"密码是 {MASK}。"][::order]


def test_a_secret_is_masked_in_tags_however_they_respell_it():
    tags = "Purple-Tiger-Runs-42", "wifi", "pin:4821"
    memory = Memory("m", "preference", "Wifi", "The wifi password is purple tiger runs 42", tags)
    assert masked_memory(memory).tags == (MASK, "wifi", f"pin:{MASK}")


def test_an_entry_whose_only_secret_is_in_a_tag_is_flagged_and_withheld():
    memory = Memory("m", "preference", "路由器", "在书房。", ("密码:Kq7vT2mXw9",))
    assert has_secret(memory)
    assert not may_leave_machine(memory)


@pytest.mark.parametrize("flags", [(), ("--json",)])
def test_history_shows_no_secret_of_a_title_a_tag_or_an_earlier_text(world, flags):
    history = json.dumps([{"content": "密码是 Old7vT2mXw", "source": "overwrite", "updated_at": ""}])
    entry = {"title": "Kq7vT2mXw9 很重要", "content": "密码是 Kq7vT2mXw9。", "tags": ["kq7vt2mxw9"]}
    world.store.add(entry, content_history=history)
    assign_persona(world.keeper(), world.store.add(entry, content_history=history), "管家")
    triage(world.keeper())
    shown = world.cli("history", *flags)
    assert "很重要" in shown
    assert "7vt2mxw" not in shown.lower()


PIECES = st.sampled_from(
    ["密码", "password", " is ", "PIN ", "4821", "Ab3!", "“", '"', "\n", "İ", "\ud800", "１", "²", "key="]
)


@given(*[st.lists(PIECES | st.text(max_size=4), max_size=12).map("".join)] * 2)
def test_spans_are_in_order_and_inside_any_text(text, title):
    edges = [edge for secret in find_secrets(text, title) for edge in (secret.start, secret.end)]
    assert [0, *edges, len(text)] == sorted([0, *edges, len(text)])
    assert (masked(text, title) != text) == bool(edges)
    assert might_hold_secret(text, title) >= holds_secret(text, title) >= bool(edges)


def test_ordinary_text_loads_no_pattern_library_and_a_key_opens_no_socket():
    script = """if True:
        import sys
        from jobs.confidential.finding import holds_secret
        holds_secret("The password is stored in Bitwarden.")
        assert not {"detect_secrets", "stdnum"} & sys.modules.keys()
        used = []
        sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and used.append(event))
        assert holds_secret(sys.argv[1])
        assert "detect_secrets" in sys.modules
        assert not used
    """
    subprocess.run([sys.executable, "-c", script, "AKIA" + letters(16, string.ascii_uppercase)], check=True)
