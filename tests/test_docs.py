"""The manual and the wording stay in step with the product."""

import os
import re
import subprocess
from string import Formatter

import pytest

from jobs.review.backlog import backlog
from jobs.settings.schema import FIELD_BY_KEY, Settings
from jobs.triage.job import triage
from jobs.wording.catalogue import catalogue
from tests.support.reference import with_reference
from tests.support.stores import TRIVIA, MnemeStore
from tests.support.world import ROOT

PAGES = sorted([*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md")])


def page(name):
    return (ROOT / "docs" / name).read_text("utf-8")


def first_cells(text):
    return [re.split(r"(?<!\\)\|", line)[1] for line in text.splitlines() if line.startswith("| `")]


def test_the_command_reference_is_what_help_says():
    assert page("commands.md") == with_reference(page("commands.md"))


def test_all_help_is_in_chinese_when_the_command_line_is(world):
    world.set(cli_language="zh")
    assert "照看" in world.cli("--help")
    assert "最后一条取代前面的" in world.cli("review", "--help")


def test_every_slash_command_is_documented():
    cells = first_cells(page("commands.md"))
    offered = re.findall(r'"(triage-\w+)":', (ROOT / "plugin/index.js").read_text("utf-8"))
    assert set(re.findall(r"`/([\w-]+)", "".join(cells))) == set(offered)


def test_every_setting_is_documented_with_its_default():
    text = page("settings.md")
    assert set(re.findall(r"`(\w+)`", "".join(first_cells(text)))) == {*FIELD_BY_KEY, "TZ"}
    for key, field in FIELD_BY_KEY.items():
        if isinstance(default := Settings.model_fields[field].default, int | float):
            assert f"| `{key}` | {str(default).lower()} |" in text


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", path.read_text("utf-8")):
        target = path.parent / name if name else path
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


def test_both_readmes_list_every_page():
    for readme in "README.md", "README.zh.md":
        listed = re.findall(
            r"^\| \[.*?\]\(docs/(?:zh/)?(.*?)\)", (ROOT / readme).read_text("utf-8"), re.MULTILINE
        )
        assert sorted(listed) == sorted(path.name for path in ROOT.glob("docs/*.md"))


def test_the_worked_example_goes_as_the_guide_says(world):
    rows = re.findall(r"^\| (\d+) days ago \| `?(.*?)`? \| (.*?) \|", page("triage.md"), re.MULTILINE)
    ids = [world.store.add(title="记录", content=text, days_ago=int(age)) for age, text, _ in rows]
    triage(world.keeper())
    in_review = {
        memory.id for case in backlog(world.keeper(), everything=False).cases for memory in case.members
    }
    assert len(rows) == 7
    for key, (_, text, outcome) in zip(ids, rows, strict=True):
        assert bool(world.store.row(key)["archived"]) == outcome.startswith("archived"), text
        assert (world.store.row(key)["type"] == "project") == outcome.startswith("moved"), text
        assert key in in_review or "review" not in outcome, text


def test_the_steps_for_going_back_to_a_snapshot_work(world):
    (world.root / ".dsh").mkdir()
    store = MnemeStore(world.root / ".dsh/memory")
    trivia = store.add(TRIVIA)
    triage(world.keeper(memory_dir=store.folder))
    (store.folder / "preferences.md").write_text("later", "utf-8")
    assert not store.visible()
    script = re.findall(r"```sh\n(.*?)```", page("recovery.md"), re.DOTALL)[-1]
    snapshot = next((world.data / "snapshots").iterdir())
    subprocess.check_call(
        ["bash", "-ec", script], env=os.environ | {"HOME": world.root, "snapshot": snapshot}, cwd=store.folder
    )
    assert store.visible() == {trivia} and not list(store.folder.glob("*.md"))


def test_both_languages_have_the_same_texts_with_the_same_blanks():
    def blanks(language):
        texts = catalogue(language).items()
        return {key: {field for _, field, _, _ in Formatter().parse(text) if field} for key, text in texts}

    assert blanks("zh") == blanks("en")


def test_every_text_that_the_code_names_exists():
    source = "".join(path.read_text("utf-8") for path in (ROOT / "jobs").rglob("*.py"))
    errors = {f"error.{code}" for code in re.findall(r'(?:Keeper|Usage)Error\(\s*"(\w+)"', source)}
    said = set(re.findall(r'\bsay\(\s*[\w."]+,\s*"([\w.]+)"', source))
    assert errors and said and errors | said <= catalogue("en").keys()
