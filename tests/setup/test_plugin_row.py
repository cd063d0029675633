"""The row in cordis.patch.yml, in files as people save them."""

from codecs import BOM_UTF8

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jobs.core.encoding import to_text
from jobs.core.errors import UsageError
from jobs.settings.parsing import load_yaml
from jobs.setup.plugin_row import plugin_row, with_row

ROW = plugin_row("/home/我 #1/.dsh/keeper/dsh-plugin", {"dataDir": "/home/我 #1/.dsh/keeper"})
THEIRS = """\
# 我的配置
- id: system-prompt   # kept
  config:
    persona: !!js "process.env.PERSONA"
    text: |
      Be brief.
- insert:
    - &mine {id: mine, name: ./mine.js}
# the end
"""
SAVED_AS = {
    "empty": "",
    "comments only": "# nothing yet",
    "as DSH makes it": "# Your patch layer\n[]\n",
    "brackets with comments": "[ # none\n]  # yet",
    "a document's start": "---\n[]\n",
    "a start alone": "---\n",
    "rows": THEIRS,
    "no last line end": THEIRS.removesuffix("\n# the end\n"),
    "indented": "".join(f"  {line}\n" for line in THEIRS.splitlines()),
    "between markers": f"---\n{THEIRS}...\n",
    "JSON": '[\n  {"id": "a", "disabled": true}\n]\n',
    "a trailing comma": "[{id: a, disabled: true}, ] # mine\n",
}


def rows(path, data):
    return load_yaml(to_text(data.removeprefix(BOM_UTF8)), path) or []


@pytest.fixture
def patch(tmp_path):
    return tmp_path / "cordis.patch.yml"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("form", SAVED_AS)
def test_the_row_is_added_once_and_only_empty_brackets_go(patch, form, line_end, encoding):
    before = SAVED_AS[form].replace("\n", line_end).encode(encoding)
    patch.write_bytes(before)
    after = with_row(patch, ROW)
    assert rows(patch, after) == [*rows(patch, before), {"insert": [ROW]}]
    kept = iter(after)
    assert all(byte in kept for byte in before.translate(None, b"[]"))
    assert b"\r\n" not in before or after.count(b"\n") == after.count(b"\r\n")
    patch.write_bytes(after)
    assert with_row(patch, ROW) == after


@pytest.mark.parametrize(
    "data",
    [b"- id: a\n\t- b", b"id: a", b"- just text", b"- {id: a}\n---\n- {id: b}", b"null", "[]".encode("utf-16"),
     b"[]\n- id: a", b"#" * 1_000_001],
    ids=range(8),
)  # fmt: skip
def test_a_file_that_dsh_would_refuse_is_refused(patch, data):
    patch.write_bytes(data)
    with pytest.raises(UsageError):
        with_row(patch, ROW)


def test_the_row_that_an_older_release_printed_is_updated_in_place(patch):
    older = (
        '- insert:\n    - {"id": "dsh-keeper", "name": "/old/index.js", "config": {"dataDir": "/d"}} # mine\n'
    )
    patch.write_text(older + THEIRS, "utf-8")
    after = with_row(patch, ROW)
    assert rows(patch, after)[0] == {"insert": [ROW]}
    assert after.decode().endswith(" # mine\n" + THEIRS)


def test_a_row_written_out_by_hand_keeps_its_lines_and_gets_a_later_config(patch):
    written = "- insert:\n    - id: dsh-keeper\n      name: /old/index.js\n      config:\n        dataDir: /d # mine\n"
    patch.write_text(written, "utf-8")
    patch.write_bytes(after := with_row(patch, ROW))
    assert rows(patch, after) == [
        {"insert": [ROW | {"config": {"dataDir": "/d"}}]},
        {"id": "dsh-keeper", "config": ROW["config"]},
    ]
    moved = ROW | {"config": {"dataDir": "/elsewhere"}}
    assert rows(patch, with_row(patch, moved))[1:] == [{"id": "dsh-keeper", "config": moved["config"]}]


def test_a_row_in_a_comment_does_not_count(patch):
    patch.write_text("# - insert:\n#     - {id: dsh-keeper, name: /old/index.js}\n", "utf-8")
    assert rows(patch, with_row(patch, ROW)) == [{"insert": [ROW]}]


@given(st.text(st.characters(exclude_categories=("C", "Zl", "Zp")), max_size=12))
def test_any_folder_name_comes_back_as_written(tmp_path_factory, name):
    patch = tmp_path_factory.getbasetemp() / "absent.yml"
    row = plugin_row("/home/me", {"dataDir": f"/home/{name}"})
    assert rows(patch, with_row(patch, row)) == [{"insert": [row]}]
