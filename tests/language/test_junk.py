import pytest

from jobs.core.memory import Memory
from jobs.language.classify.junk import is_junk


def junk(title, content, **more):
    return is_junk(Memory("m", "project", title, content, **more))


@pytest.mark.parametrize(
    ("title", "content"),
    [
        ("Heartbeat", "HEARTBEAT_OK"),
        ("HEARTBEAT_OK", "HEARTBEAT_OK\r\n"),
        ("Morning poll", "`HEARTBEAT_OK`"),
        ("Check", "All quiet.\n\nNO_REPLY"),
        ("Heartbeat", "Nothing needs attention right now. HEARTBEAT_OK"),
        ("巡检", "一切正常，没有需要处理的事项。\r\nHEARTBEAT_OK"),
        ("All quiet", "NO_REPLY\nInbox is clear, no updates."),
        ("Turn", "Done.<|im_end|>"),
        ("Note", "The user said:"),
        ("摘要", "总结生成失败：连接超时"),
        ("Extraction", "No facts found. []"),
        ("", ""),
        ("Untitled", " \n"),
        ("用戶偏好", "（無）"),
        ("Note 3", "..."),
        ("Extraction", '{"facts": ['),
        ("facts", '```json\n{"facts": []}\n```'),
        ("Weather tool output", '{"ok": true, "rows": 0}'),
        ("Summary", "There is nothing worth remembering in this conversation"),
        ("Chat on Tuesday", "No new facts to save."),
        ("总结", "这次对话中没有值得记住的内容。"),
        ("當前時間", "2030-01-07 14:32:05"),
        ("Time", "3:05 PM"),
        ("Clock check", "The current time is 14:32 UTC."),
        ("时间", "现在是下午3点15分。"),
        ("Preference", "The user likes {{thing}}."),
        ("Tool error", "Error: 429 Too Many Requests"),
        ("状态", "操作成功"),
    ],
)
def test_what_tools_leave_behind_is_junk(title, content):
    assert junk(title, content)


@pytest.mark.parametrize(
    ("title", "content"),
    [
        ("用户对花生过敏", ""),
        ("左撇子", ""),
        ("Teetotal", " "),
        ("Allergic to penicillin", "HEARTBEAT_OK"),
        ("Check", "Her flight was moved to Friday.\n\nNO_REPLY"),
        ("心跳", "用户搬到了苏州。\nHEARTBEAT_OK"),
        ("Rule", "If all is quiet, NO_REPLY"),
        ("Heartbeat", "Say NO_REPLY at all checks."),
        ("Allergies", "None"),
        ("起床时间", "06:30"),
        ("Standup", "9:30 am"),
        ("Date", "1990-05-03"),
        ("Code", "7391"),
        ("Note", '{"code": 7391}'),
        ("Preference", "🍣"),
        ("Settings", '{"editor": "vim"}'),
        ("What the health endpoint returns", '{"status": "ok"}'),
        ("Heartbeat", "Reply HEARTBEAT_OK when nothing needs attention."),
        ("Summary", "There is nothing worth saving in the old attic."),
        ("Summary", "Nothing worth remembering today. The user's sister is called Ines."),
        ("Error", "Error: a timeout here means the VPN is down"),
        ("Known bug in the exporter", "Error: timed out after 30s"),
        ("Output", "No code in the output."),
        ("Status", "The project is complete."),
        ("Greeting", "Start letters with Dear {{name}}."),
    ],
)
def test_a_fact_is_no_junk_however_it_is_written(title, content):
    assert not junk(title, content)


def test_a_stub_is_no_junk_since_its_text_is_elsewhere():
    assert not junk("Note", "", stub=True)
