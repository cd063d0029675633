import json

import pytest

from jobs.settings.load import load
from jobs.settings.parsing import load_yaml
from jobs.setup.plugin_files import is_copy_current
from tests.support.stores import ALLERGY

OLD_PLUGINS = """\
- insert:
    - id: relation
      name: dsh-diary-relation-check
      config: {person: 小满, diaryDir: ~/旧日记}
    - name: dsh-memory-triage
      id: tidy
      config: {exemptKeywords: [过敏], purgeOnSchedule: true, minDice: 7}
"""


def row_of(home):
    return load_yaml(home.patch.read_text("utf-8"), home.patch)[-1]["insert"][0]


def test_it_says_what_it_found_and_ends_with_the_checks_and_the_brief(home):
    store = home.store(".mneme/memory")
    store.add(ALLERGY)
    store.add(ALLERGY, archived=1)
    output = home.init("--yes")
    found = f"{store.folder}. Memories in use: 1. Archived or hidden: 1"
    places = [
        output.index(text) for text in (found, "This will:", "ownership", ALLERGY["content"], "Last step")
    ]
    assert places == sorted(places)
    assert row_of(home) == {
        "id": "dsh-keeper",
        "name": str(home.data / "dsh-plugin/index.js"),
        "config": {"dataDir": str(home.data)},
    }
    assert is_copy_current(home.data)


def test_yes_alone_chooses_no_model_and_no_folder(home):
    assert "Start DSH with dsh-mneme" in home.init("--yes")
    configuration = load()
    assert not configuration.settings.has_model
    assert {configuration.sources[key] for key in ("llmProvider", "diaryDir", "backupDir")} == {"default"}


def test_the_answers_are_read_by_later_commands_with_no_variable(home):
    output = home.init(answers=['"～/文档/日记"', "maybe", "是", "~/备份", ""])
    settings, sources = load().settings, load().sources
    assert (settings.diary_dir, settings.backup_dir) == (home.root / "文档/日记", home.root / "备份")
    assert settings.diary_dir.is_dir()
    assert settings.backup_dir.is_dir()
    assert (settings.llm_provider, sources["llmProvider"]) == ("dsh", "page")
    assert output.index("never the diary") < output.index("May it help?")


def test_a_refused_model_is_not_offered_again(home):
    home.init(answers=["", "n", "", ""])
    assert "May it help?" not in home.init(answers=["", ""])
    assert not load().settings.has_model


@pytest.mark.parametrize(
    ("arguments", "answers", "code"),
    [(["--dry-run", "--diary", "~/日记"], None, 0), ([], ["~/日记", "y", "", "n"], 0), ([], ["~/日记"], 2)],
    ids=["previewed", "declined", "unanswered"],
)
def test_nothing_changes_until_the_plan_is_agreed(home, arguments, answers, code):
    home.store().add(ALLERGY)
    before = home.files()
    assert "Nothing was changed" in home.init(*arguments, answers=answers, code=code)
    assert home.files().keys() == before.keys()


def test_a_second_run_changes_nothing_and_the_copy_is_the_old_file(home):
    theirs = "# mine\n- id: other\n  disabled: true\n"
    home.write(".dsh/cordis.patch.yml", theirs).chmod(0o640)
    arguments = ("--yes", "--diary", "~/日记", "--model", "dsh")
    home.init(*arguments)
    before = home.files()
    assert "There is nothing to change" in home.init(*arguments)
    assert "There is nothing to change" in home.init("--yes")
    assert home.files() == before
    assert home.patch.with_name("cordis.patch.yml.before-dsh-keeper").read_text("utf-8") == theirs
    assert home.patch.stat().st_mode & 0o777 == 0o640


def test_a_linked_patch_file_stays_a_link_and_an_earlier_copy_stays(home):
    real = home.write("dotfiles/dsh.yml", "[]\n")
    earlier = home.write(".dsh/cordis.patch.yml.before-dsh-keeper", "earlier")
    home.patch.symlink_to(real)
    home.init("--yes")
    assert home.patch.is_symlink()
    assert "dsh-keeper" in real.read_text("utf-8")
    assert earlier.read_text("utf-8") == "earlier"


def test_a_patch_file_that_cannot_be_parsed_is_left_alone_and_the_row_printed(home):
    home.write(".dsh/cordis.patch.yml", "- id: a\n  config: [\n")
    output = home.init("--yes", code=1)
    assert home.patch.read_text("utf-8") == "- id: a\n  config: [\n"
    assert "line 3" in output
    assert '- insert:\n    - {"id": "dsh-keeper"' in output
    assert list(home.patch.parent.glob("cordis*")) == [home.patch]


def test_dsh_home_is_followed(home, monkeypatch):
    monkeypatch.setenv("DSH_HOME", str(home.root / "other"))
    store = home.store("other/memory")
    home.patch = home.root / "other/cordis.patch.yml"
    home.init("--yes")
    assert row_of(home)["config"]["memoryDir"] == str(store.folder)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "package.json",
            json.dumps({"dsh": {"profile": {"bundles": ["@deepseek-ai/dsh-base", "dsh-keeper"]}}}),
        ),
        ("cordis.patch.yml", "- insert: [{id: dsh-keeper, name: /checkout/plugin/index.js}]"),
    ],
)
def test_a_plugin_that_a_profile_installs_gets_no_second_row(home, name, text):
    path = home.write(f".dsh/profiles/web/{name}", text)
    assert f"installed already by {path}" in home.init("--yes")
    assert not home.patch.exists()


def test_the_old_plugins_are_named_and_their_settings_taken_but_never_deletion(home):
    path = home.write(".dsh/profiles/web/cordis.patch.yml", OLD_PLUGINS)
    (home.root / "旧日记").mkdir()
    output = home.init("--yes")
    assert f"dsh-memory-triage is installed by {path}" in output
    assert f"dsh-diary-relation-check is still installed by {path}" in output
    assert "`dsh-keeper config import`" in output
    settings = load().settings
    assert (settings.person, settings.exempt_keywords) == ("小满", ("过敏",))
    assert settings.diary_dir == home.root / "旧日记"
    assert not settings.purge_on_schedule


def test_the_old_plugins_settings_can_be_declined(home):
    home.write(".dsh/cordis.patch.yml", OLD_PLUGINS + "- {id: tidy, disabled: true}\n")
    output = home.init(answers=["n", "", "", "", ""])
    assert "dsh-memory-triage is installed" not in output
    assert load().sources["person"] == "default"


def test_a_store_found_through_a_variable_is_found_later_without_it(home, monkeypatch):
    store = home.store("elsewhere/memory")
    monkeypatch.setenv("MNEME_HOME", "~/elsewhere")
    home.init("--yes")
    monkeypatch.delenv("MNEME_HOME")
    assert load().settings.memory_dir == store.folder
    assert row_of(home)["config"]["memoryDir"] == str(store.folder)


def test_the_folder_that_mnemes_own_row_names_wins(home):
    home.store(".mneme/memory")
    used = home.store("mine")
    bundles = {"dsh": {"profile": {"bundles": ["@modusensus/dsh-mneme"]}}}
    home.write(".dsh/profiles/web/package.json", json.dumps(bundles))
    home.write(".dsh/profiles/web/cordis.patch.yml", "- {id: dsh-mneme, config: {memoryDir: ~/mine}}")
    assert "more than one store" in home.init("--yes")
    assert load().settings.memory_dir == used.folder


def test_of_two_stores_the_person_can_choose_the_other(home):
    home.store(".mneme/memory")
    older = home.store(".dsh/memory")
    home.init(answers=["y", "", "", "", ""])
    assert load().settings.memory_dir == older.folder


@pytest.mark.parametrize(
    "text",
    ["# mine\npurgeDays: 45 # long\ndiaryDir: ~/old # here", "\ufeff# mine\r\npurgeDays: 45\r\ndiaryDir:\r\n",
     '{"purgeDays": 45} # mine', "# mine\nconfig:\n  purgeDays: 45\n  diaryDir: ~/old\n"],
    ids=range(4),
)  # fmt: skip
def test_the_settings_file_keeps_what_the_person_wrote(home, text):
    path = home.write(".dsh/keeper/keeper.yml", text)
    home.init("--yes", "--diary", "~/new: #1", "--backup", "~/backups")
    settings = load().settings
    assert (settings.purge_days, settings.diary_dir) == (45, home.root / "new: #1")
    assert settings.backup_dir == home.root / "backups"
    assert "# mine" in path.read_text("utf-8")


@pytest.mark.parametrize(
    ("diary", "variables", "message"),
    [
        ("~/file/diary", {}, "file is not a folder"),
        ("/", {}, "root of a file system"),
        ("~/new", {"KEEPER_DIARY_DIR": "~/old"}, "KEEPER_DIARY_DIR sets diaryDir"),
        ("~/new", {"DSH_KEEPER_IMAGE": "1"}, "docker compose exec keeper dsh-keeper plugin"),
    ],
)
def test_what_cannot_work_is_refused_before_any_change(home, monkeypatch, diary, variables, message):
    home.write("file", "")
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    before = home.files()
    assert message in home.init("--yes", "--diary", diary, code=2)
    assert home.files() == before


@pytest.mark.parametrize(
    ("locale", "language", "words"), [("zh_CN.UTF-8", "zh", "最后一步"), ("de_DE", "en", "Last step")]
)
def test_it_speaks_and_saves_the_locales_language(home, monkeypatch, locale, language, words):
    monkeypatch.setenv("LC_ALL", locale)
    assert words in home.init("--yes")
    assert load().settings.language == language


def test_an_install_that_has_run_keeps_its_language(home):
    home.write(".dsh/keeper/status.json", "{}")
    home.init("--yes")
    assert load().settings.language == "zh"


def test_json_is_one_document(home):
    home.store().add(ALLERGY)
    report = json.loads(home.init("--yes", "--json"))
    assert "row_in_new_file" in [step["step"] for step in report["steps"]]
    assert ALLERGY["content"] in report["brief"]


def test_the_runner_brings_the_plugins_copy_up_to_date_after_an_upgrade(home, world):
    home.init("--yes")
    (home.data / "dsh-plugin/index.js").write_text("// an older release", "utf-8")
    (home.data / "dsh-plugin/gone.js").touch()
    assert "another release" in world.cli("doctor", code=1)
    world.serve(http_port=0)
    assert is_copy_current(home.data)
