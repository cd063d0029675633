"""What holds when nothing is set: the settings file, the language and the store's folder."""

import json
import re
import subprocess

import pytest

from jobs.core.install import login_service
from jobs.settings.load import load
from jobs.settings.mneme_folder import find_memory_dir, other_stores
from jobs.settings.sources import cli_language
from jobs.wording.catalogue import catalogue, say
from tests.support.world import ROOT, program

# The stores' sizes in bytes, the variables, and the folder that mneme takes.
STORES = [
    ({}, {}, ".dsh/memory"),
    ({}, {"MNEME_HOME": "~/m"}, "m/memory"),
    ({".mneme/memory": 9}, {}, ".mneme/memory"),
    ({".dsh/memory": 9}, {}, ".dsh/memory"),
    ({".dsh/memory": 9}, {"MNEME_HOME": "~/m"}, ".dsh/memory"),
    ({"m/memory": 9, ".mneme/memory": 9}, {"DSH_MNEME_HOME": "~/m"}, "m/memory"),
    ({"d/memory": 9, ".dsh/memory": 9}, {"DSH_HOME": "~/d"}, "d/memory"),
    ({".dsh/memory": 9}, {"DSH_HOME": "~/d"}, ".dsh/memory"),
    ({".mneme/memory": 10, ".dsh/memory": 100}, {}, ".mneme/memory"),
    ({".mneme/memory": 9, ".dsh/memory": 100}, {}, ".dsh/memory"),
    ({".mneme/memory": 9}, {"MNEME_MEMORY_DIR": "~/named"}, "named"),
]


@pytest.fixture
def home(world, monkeypatch):
    monkeypatch.setenv("HOME", str(world.root))
    monkeypatch.delenv("KEEPER_MEMORY_DIR")
    return world.root


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")


@pytest.mark.parametrize(("sizes", "variables", "taken"), STORES)
def test_the_runner_and_the_plugin_find_the_store_as_mneme_does(home, monkeypatch, sizes, variables, taken):
    for folder, size in sizes.items():
        put(home / folder / "memory.db", "x" * size)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert load().settings.memory_dir == home / taken
    module = json.dumps((ROOT / "plugin/mneme-folder.js").as_uri())
    script = f"import({module}).then(({{ memoryFolder }}) => console.log(memoryFolder()))"
    assert subprocess.check_output([program("node"), "-e", script], text=True) == f"{home / taken}\n"


def test_a_link_to_the_store_is_not_a_second_store(home):
    put(home / ".dsh/memory/memory.db", "x")
    (home / ".mneme").symlink_to(home / ".dsh")
    assert other_stores(find_memory_dir()) == []


def test_a_store_that_mneme_makes_later_is_taken_up(home):
    configuration = load()
    assert configuration.with_new_store() is None
    put(home / ".mneme/memory/memory.db", "x")
    assert configuration.with_new_store().settings.memory_dir == home / ".mneme/memory"
    assert "memory_dir" not in configuration.with_new_store().settings.model_fields_set


def test_the_file_in_the_volume_is_read_unless_a_documented_place_has_one(world):
    put(world.data / "keeper.yml", "purgeDays: 1")
    assert load().settings.purge_days == 1
    put(world.root / "config/keeper.yml", "purgeDays: 2")
    assert load().settings.purge_days == 2
    put(world.root / "named.yml", "purgeDays: 3")
    world.set(config="named.yml")
    assert load().settings.purge_days == 3


def test_the_container_takes_no_folder_from_a_native_installs_file(world, monkeypatch):
    put(world.data / "keeper.yml", "purgeDays: 1\ndiaryDir: /home/me/diary")
    monkeypatch.setenv("DSH_KEEPER_IMAGE", "1")
    assert (load().settings.purge_days, load().settings.diary_dir) == (1, None)


@pytest.mark.parametrize(
    ("variables", "language"),
    [
        ({}, "en"),
        ({"LANG": "zh_CN.UTF-8"}, "zh"),
        ({"LANG": "zh_TW.Big5"}, "zh"),
        ({"LANG": "zh_CN.UTF-8", "LC_ALL": "C"}, "en"),
        ({"LANG": "en_US.UTF-8", "LC_MESSAGES": "zh_CN"}, "zh"),
        ({"LANG": "en_US.UTF-8", "LANGUAGE": "zh_CN:en"}, "zh"),
        ({"LANG": "zh_CN.UTF-8", "KEEPER_CLI_LANGUAGE": "en"}, "en"),
        ({"LANG": "zh_CN.UTF-8", "KEEPER_LANGUAGE": "en"}, "en"),
        ({"LANG": "en_US.UTF-8", "KEEPER_CLI_LANGUAGE": "zh"}, "zh"),
    ],
)
def test_the_command_line_follows_the_locale_unless_a_language_is_set(
    world, monkeypatch, variables, language
):
    for name in "LC_ALL", "LC_MESSAGES", "LANG":
        monkeypatch.delenv(name, raising=False)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert cli_language() == language
    assert load().settings.cli_language == language


@pytest.mark.parametrize("language", ["en", "zh"])
def test_advice_names_the_file_and_the_command_of_this_install(home, world, monkeypatch, language):
    def advice():
        return say(language, "error.store_missing", path="here")

    assert str(world.data / "keeper.yml") in advice()
    assert "`dsh-keeper serve`" in advice()
    put(login_service()[1], "")
    assert "`systemctl --user restart dsh-keeper`" in advice()
    world.set(memory_dir="here")
    assert "KEEPER_MEMORY_DIR" in advice()
    assert "keeper.yml" not in advice()
    monkeypatch.setenv("DSH_KEEPER_IMAGE", "1")
    assert ".env" in advice()
    assert "`docker compose up -d" in advice()
    assert "`docker compose exec keeper dsh-keeper doctor`" in say(
        language, "error.setting_refused", path="", key=""
    )


@pytest.mark.parametrize("language", ["en", "zh"])
def test_only_texts_that_the_container_alone_shows_speak_of_compose(language):
    naming = {
        key for key, text in catalogue(language).items() if re.search(r"\.env|[Cc]ompose|KEEPER_", text)
    }
    assert {key for key in naming if not key.startswith("advice_compose.")} <= {
        "error.backup_dir_unmounted",
        "error.init_in_image",
        "note.import_for_env",
        "note.sample_in_image",
        "doctor.zone_unset",
    }
