import json
import re
import shutil

import pytest

from jobs.mneme.mirror.folder import Mirror
from jobs.mneme.store import open_store
from jobs.triage.job import triage
from jobs.undo.job import undo
from tests.support.stores import ALLERGY, LONG, PROJECT, SHORT, TRIVIA, UNCLEAR, stamp
from tests.support.world import needs_shared

FAMILIES = [("A", "0.1"), ("A", "0.2"), ("B", "0.6"), ("C", "0.6"), ("D", "later")]
AWKWARD = {"type": "history", "title": "v1.2 [a_b] *c*", "content": "一\n\n---\n## 二\n- **ID**: `x`\n三 🍵"}


def undated(files):
    return {name: re.sub("generated.at: .*", "", text) for name, text in files.items()}


@pytest.mark.parametrize("version", ["0.2.0", "0.2.11", "0.6.9"])
def test_rendering_a_real_store_reproduces_its_mirror_byte_for_byte(tmp_path, version):
    source = needs_shared(f"data/stores/mneme-{version}")
    folder = shutil.copytree(source, tmp_path / "store", copy_function=shutil.copyfile)
    folder.chmod(0o755)
    originals = {path.name: path.read_bytes() for path in folder.glob("*.md")}
    for kept in "preferences.md", "history.md":
        for name in originals.keys() - {kept}:
            (folder / name).unlink()
        with open_store(folder) as store:
            mirror = Mirror(store, lambda *_: None)
            assert not (mirror.hand_edits or mirror.disputed or mirror.left_to_mneme)
            assert mirror.refresh(stamp())
        assert {path.name: path.read_bytes() for path in folder.glob("*.md")} == originals


@pytest.mark.parametrize(("family", "schema"), FAMILIES)
def test_triage_and_undo_leave_the_mirror_as_mneme_would_render_it(world, family, schema):
    world.use_schema(schema)
    world.store.add_all([ALLERGY, TRIVIA, PROJECT, SHORT, LONG | {"source": "a-b"}, AWKWARD])
    if family == "D":
        world.store.add(
            type="pitfall", title="坑", content="内容", agent_scope="a", workspace_scope="w", sensitivity="s"
        )
    world.store.write_mirror(family)
    (world.store.folder / "preferences.md").chmod(0o640)

    run = triage(world.keeper())
    assert run.counts.keys() >= {"move", "merge", "archive"}
    assert undated(world.store.mirror_files()) == undated(world.store.expected_mirror(family))
    assert "decisions.md" not in world.store.mirror_files()
    assert (world.store.folder / "preferences.md").stat().st_mode & 0o777 == 0o640

    undo(world.keeper(), run.id)
    assert undated(world.store.mirror_files()) == undated(world.store.expected_mirror(family))


@pytest.mark.parametrize(("family", "schema"), FAMILIES[1:])
@pytest.mark.parametrize(
    "edited", [TRIVIA, PROJECT, LONG, ALLERGY], ids=["archived", "moved", "merged", "neighbour"]
)
def test_a_waiting_hand_edit_survives_triage(world, family, schema, edited):
    world.use_schema(schema)
    entries = [ALLERGY, TRIVIA, PROJECT, SHORT, LONG]
    key = world.store.add_all(entries)[entries.index(edited)]
    world.store.write_mirror(family)
    name = "decisions.md" if edited is PROJECT else "preferences.md"
    text = "用户今天中午想吃汤面。" if edited is TRIVIA else edited["content"] + "手写一笔。"
    world.store.edit_mirror(name, edited["content"], text)

    run = triage(world.keeper())

    assert run.counts.keys() >= {"move", "merge"}
    assert key in world.store.visible()
    assert world.store.row(key)["content"] == text
    assert undated(world.store.mirror_files()) == undated(world.store.expected_mirror(family))
    undo(world.keeper(), run.id)
    assert world.store.row(key)["content"] == text


def archive_behind_an_open_editor(world, family="B"):
    """Returns the entry's id. The mirror is then as an editor that had it open would save it."""
    key = world.store.add(TRIVIA, days_ago=5)
    world.store.add(ALLERGY)
    world.store.write_mirror(family)
    opened = world.store.mirror_files()["preferences.md"]
    assert triage(world.keeper()).counts["archive"] == 1
    (world.store.folder / "preferences.md").write_text(opened, "utf-8")
    world.clock.advance(minutes=5)
    return key


@pytest.mark.parametrize(("family", "schema"), FAMILIES[1:])
def test_an_edit_of_an_entry_that_was_archived_meanwhile_brings_it_back(world, family, schema):
    world.use_schema(schema)
    key = archive_behind_an_open_editor(world, family)
    world.store.edit_mirror("preferences.md", TRIVIA["content"], "用户今天中午想吃汤面。")
    triage(world.keeper())
    assert key in world.store.visible()
    assert "想吃汤面" in world.store.mirror_files()["preferences.md"]


def test_an_old_copy_of_the_mirror_with_no_edit_brings_nothing_back(world):
    key = archive_behind_an_open_editor(world)
    triage(world.keeper())
    assert key not in world.store.visible()


def test_an_edit_does_not_bring_back_what_was_forgotten(world):
    key = world.store.add(ALLERGY)
    world.store.write_mirror()
    world.store.update(key, archived=1, forgotten=1)
    world.store.edit_mirror("preferences.md", ALLERGY["content"], "不提了。")
    triage(world.keeper())
    assert not world.store.visible()


@pytest.mark.parametrize(("archived_again_after", "returns"), [(0, True), (60, False)])
def test_an_edit_that_mneme_merged_into_an_entry_we_archived_brings_it_back(
    world, archived_again_after, returns
):
    key = archive_behind_an_open_editor(world)
    history = [{"content": TRIVIA["content"], "source": "human_override", "updated_at": world.keeper().now()}]
    world.clock.advance(seconds=archived_again_after)
    world.store.sql(
        "UPDATE memories SET content = '用户爱吃汤面。', content_history = ?, updated_at = ? WHERE id = ?",
        json.dumps(history), world.keeper().now(), key,
    )  # fmt: skip
    world.store.write_mirror()
    triage(world.keeper())
    assert (key in world.store.visible()) == returns


def test_an_edit_saved_with_bom_crlf_and_trimmed_lines_is_folded(world):
    key = world.store.add(ALLERGY)
    world.store.write_mirror()
    path = world.store.folder / "preferences.md"
    text = path.read_text("utf-8").replace("## 芒果过敏", "## 芒果和菠萝过敏").replace(": \n", ":\n")
    path.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    triage(world.keeper())
    assert (world.store.row(key)["title"], world.store.row(key)["content"]) == (
        "芒果和菠萝过敏",
        ALLERGY["content"],
    )


def test_an_edit_to_a_row_that_has_also_changed_is_left_for_mneme(world):
    key, _ = world.store.add_all([TRIVIA, PROJECT])
    world.store.write_mirror()
    world.store.edit_mirror("preferences.md", TRIVIA["content"], "手写的版本。")
    world.store.update(key, content="用户今天中午想吃饺子。")
    run = triage(world.keeper())
    assert run.skipped == {key: "mirror_conflict"}
    assert key in world.store.visible()
    assert "手写的版本。" in world.store.mirror_files()["preferences.md"]


@pytest.mark.parametrize("cut", ["三 🍵", "## 二"])
def test_a_half_written_file_never_truncates_a_memory(world, cut):
    key, _ = world.store.add_all([AWKWARD, PROJECT])
    world.store.write_mirror()
    path = world.store.folder / "history.md"
    path.write_text(half := path.read_text("utf-8").partition(cut)[0], "utf-8")
    triage(world.keeper())
    assert world.store.row(key)["content"] == AWKWARD["content"]
    assert path.read_text("utf-8").rstrip() == half.rstrip()


@pytest.mark.parametrize(
    "content",
    ["结尾有换行。\n", "甲\r\n乙", "前\n\n---\n\n## 假\n\n- **ID**: `y`\n- **类型**: history\n\n后"],
)
def test_text_that_does_not_survive_parsing_is_not_taken_for_an_edit(world, content):
    key, _ = world.store.add_all([AWKWARD | {"content": content}, PROJECT])
    world.store.write_mirror()
    triage(world.keeper())
    assert world.store.row(key)["content"] == content


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("- **更新时间**", "- **新字段**: 1\n- **更新时间**"),
        ("镜像\n", "镜像\n我的笔记\n"),
        ("\n---\n", "\n---\n旁注\n"),
    ],
)
def test_a_file_that_cannot_be_reproduced_is_left_alone(world, old, new):
    key, _ = world.store.add_all([TRIVIA, UNCLEAR])
    world.store.write_mirror()
    world.store.edit_mirror("preferences.md", old, new)
    before, generation = world.store.mirror_files(), world.store.sql("SELECT * FROM mirror_state")[0]
    triage(world.keeper())
    assert key not in world.store.visible()
    assert world.store.mirror_files() == before
    assert world.logged("mirror.left", files=["preferences.md"])
    after = world.store.sql("SELECT * FROM mirror_state")[0]
    assert after["generation"] > generation["generation"] and after["applied_generation"] == 0


def test_rows_behind_a_file_in_another_encoding_are_not_touched(world):
    key = world.store.add(TRIVIA)
    world.store.write_mirror()
    path = world.store.folder / "preferences.md"
    path.write_bytes(path.read_text("utf-8").encode("gb18030"))
    assert triage(world.keeper()).skipped == {key: "mirror_unreadable"}


def test_with_no_mirror_files_none_are_made(world):
    world.store.add_all([PROJECT, TRIVIA])
    assert triage(world.keeper()).counts == {"archive": 1, "move": 1}
    assert world.store.mirror_files() == {}


def test_the_classic_mirror_stops_at_500_rows(world):
    world.store.add_all(
        [{"type": "history", "title": f"第{n}条", "content": "事"} for n in range(510)] + [PROJECT]
    )
    world.store.write_mirror()
    triage(world.keeper())
    assert world.store.mirror_files() == world.store.expected_mirror("B")


def test_entity_tags_are_rendered_under_the_title(world):
    world.use_schema("0.6")
    key = world.store.add(PROJECT)
    world.store.sql(
        "INSERT INTO entity_attrs VALUES ('1', 'e', 'tags', ?, ?, '', NULL)", json.dumps(["ops", "a-b"]), key
    )
    world.store.write_mirror()
    world.store.edit_mirror("decisions.md", "- **ID**", "#ops #a\\-b\n\n- **ID**")
    triage(world.keeper())
    assert "的登录\n\n#ops #a\\-b\n\n- **ID**" in world.store.mirror_files()["projects.md"]


RESPACINGS = {
    "spaces after every line": lambda text: text.replace("\n", "  \n"),
    "spaces after the ID lines": lambda text: re.sub(r"(- \*\*ID.*)", r"\1 ", text),
    "a wide space after the rules": lambda text: text.replace("---\n", "---\u3000\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "CR CR LF": lambda text: text.replace("\n", "\r\r\n"),
    "CR around the rules": lambda text: text.replace("\n---\n", "\r---\r"),
    "a CR at the end": lambda text: text[:-1] + "\r",
}


@pytest.mark.parametrize("respace", RESPACINGS.values(), ids=RESPACINGS)
def test_line_ends_change_neither_an_edit_nor_its_neighbour(world, respace):
    edited, neighbour = world.store.add_all([ALLERGY, UNCLEAR | {"content": "第一行  \n第二行"}])
    world.store.write_mirror()
    path = world.store.folder / "preferences.md"
    path.write_bytes(respace(path.read_text("utf-8").replace("对芒果", "对菠萝")).encode())
    triage(world.keeper())
    assert world.store.row(edited)["content"] == "用户对菠萝过敏。"
    assert world.store.row(neighbour)["content"] == "第一行  \n第二行"
    assert world.store.mirror_files() == world.store.expected_mirror("B")


DAMAGE = {
    "GB18030": lambda text: text.encode("gb18030"),
    "other bullets": lambda text: text.replace("- **", "* **").encode(),
    "the first head broken": lambda text: text.replace("- **ID**", "ID", 1).encode(),
    "the last head broken": lambda text: "ID".join(text.rsplit("- **ID**", 1)).encode(),
    "no closing rule": lambda text: text.removesuffix("---\n").encode(),
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_file_whose_edit_cannot_be_read_is_named_and_garbles_nothing(world, damage):
    world.store.add(ALLERGY, days_ago=2)
    world.store.add(ALLERGY | {"title": "花生过敏", "content": "用户对花生过敏。"})
    world.store.write_mirror()
    path = world.store.folder / "preferences.md"
    path.write_bytes(damage(path.read_text("utf-8").replace("对芒果", "对菠萝")))
    with open_store(world.store.folder) as store:
        mirror = Mirror(store, lambda *_: None)
    assert mirror.unread == ["preferences.md"]
    assert not [edit for edit in mirror.hand_edits if "ID" in edit.after.content]


@pytest.mark.parametrize("in_mirror", [True, False])
@pytest.mark.parametrize("column", ["title", "content", "updated_at"])
def test_one_row_of_invalid_utf8_does_not_leave_the_mirror_stale(world, column, in_mirror):
    world.use_schema("0.2")
    world.store.add_all([SHORT, LONG])
    world.store.write_mirror("A")
    bad = world.store.add(UNCLEAR)
    if in_mirror:
        world.store.write_mirror("A")
    world.store.sql(f"UPDATE memories SET {column} = CAST(x'e8ff' AS TEXT) WHERE id = ?", bad)
    assert triage(world.keeper()).counts["merge"] == 1
    text = world.store.mirror_files()["preferences.md"]
    assert SHORT["content"] not in text
    assert (bad in text) == in_mirror
