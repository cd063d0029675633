"""`plugin` and `config import`."""

import json

import pytest
from click.testing import CliRunner

from jobs.cli.commands.config import config_command
from jobs.cli.commands.plugin import plugin_command
from jobs.core import host
from jobs.settings.load import load

PATCH = """\
# my profile
- id: system-prompt
  config: {persona: !!js "process.env.PERSONA", language: fr}
- insert:
    - id: mneme
      name: "@modusensus/dsh-mneme"
      config: {enabled: false}
    - id: relation
      name: dsh-diary-relation-check
      config: {person: 旧}
    - id: extras
      group: true
      config:
        - id: tidy
          name: ./plugins/dsh-memory-triage/index.js
          config:
            purgeDays: 45
            exemptKeywords: [C++, 过敏]
            debounceMs: !!js 5 * 1000
            retiredOption: 1
- id: relation
  disabled: true
  config:
    person: 小满
    initFileName: "{{date}}.md"
    diaryDir: C:\\Users\\me\\notes
    stateFile: C:\\state.json
"""
TWO_BLOCKS = "language: en\nconfig:\n  person: 小满\nconfig:\n  purgeDays: 45\n"


def run(command, *arguments, text=None, code=0):
    result = CliRunner().invoke(command, arguments, input=text)
    assert result.exit_code == code, result.output
    return result.output


def test_import_saves_both_old_plugins_settings_and_nobody_elses(world):
    report = json.loads(run(config_command, "import", "-", "--json", text=PATCH))
    settings = load().settings
    assert (settings.person, settings.purge_days, settings.exempt_keywords) == ("小满", 45, ("C++", "过敏"))
    assert (settings.enabled, settings.language) == (True, "zh")
    assert report["by_hand"].keys() == {"initFileName", "diaryDir", "stateFile"}
    assert report["left_out"] == ["debounceMs", "retiredOption"]


def test_import_knows_a_row_that_has_only_a_short_id(world):
    patch = "- {id: triage, config: {purgeDays: 45}}\n- {id: diary, name: another-diary, config: {person: x}}"
    assert json.loads(run(config_command, "import", "-", "--json", text=patch))["saved"] == {"purgeDays": 45}


PURGING = "id: memory-triage, config: {purgeOnSchedule: true, purgeDays: 45}"


@pytest.mark.parametrize(
    ("patch", "purges"),
    [
        ("- {ROW}", True),
        ("- {ROW, disabled: true}", False),
        ("- {ROW, disabled: !!js process.env.OFF}", False),
        ("- insert: [{ROW}]\n- {id: memory-triage, disabled: true}", False),
        ("- insert: [{ROW, disabled: true}]\n- {id: memory-triage, disabled: false}", True),
        ("- {id: extras, group: true, disabled: true, config: [{ROW}]}", False),
    ],
)
def test_a_disabled_row_never_turns_on_nightly_deletion(world, patch, purges):
    (world.root / "patch.yml").write_text(patch.replace("ROW", PURGING))
    assert ("its row is disabled" not in run(config_command, "import", "patch.yml")) == purges
    assert (load().settings.purge_on_schedule, load().settings.purge_days) == (purges, 45)
    world.set(config="patch.yml")
    assert load().settings.purge_on_schedule == purges


def test_a_preview_of_import_prints_the_settings_and_saves_nothing(world):
    (world.root / "cordis.patch.yml").write_bytes(PATCH.replace("\n", "\r\n").encode("utf-8-sig"))
    output = run(config_command, "import", "cordis.patch.yml", "--dry-run")
    assert {"purgeDays: 45", r'diaryDir: "C:\\Users\\me\\notes"'} <= set(output.splitlines())
    assert not world.data.exists()


def test_in_the_container_import_prints_folders_as_lines_for_env(world, monkeypatch):
    monkeypatch.setenv("DSH_KEEPER_IMAGE", "1")
    output = run(config_command, "import", "-", text=PATCH)
    assert r"KEEPER_DIARY_DIR='C:\Users\me\notes'" in output.splitlines()
    assert "diary import" in output


def test_import_does_not_shadow_what_the_environment_sets(world):
    world.set(purge_days=7)
    assert "purgeDays" in json.loads(run(config_command, "import", "-", "--json", text=PATCH))["overridden"]
    assert "purgeDays" not in world.text("settings.json")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[]", "has no settings for"),
        ("- id: other\n  config: {person: x}", "has no settings for"),
        ("- &row {id: loop, insert: [*row]}", "has no settings for"),
        ("- id: memory-triage\n  config: {minDice: 0.7, purgeDays: 0}", "purgeDays"),
        ("config: {person: a}\nconfig: {person: b}", "two different values"),
        ("config: {person: a}\nconfig:\n  self: [", "line 3"),
        ("#" * 1_000_001, "is over"),
    ],
    ids=range(7),
)
def test_a_file_that_cannot_be_imported_is_named_and_nothing_is_saved(world, text, message):
    assert message in run(config_command, "import", "-", text=text, code=2)
    assert world.text("settings.json") == ""


@pytest.mark.parametrize(
    "text",
    [TWO_BLOCKS, "- insert:\n    - {name: dsh-memory-triage, config: {person: 小满, purgeDays: 45}}\n"],
)
def test_rows_and_two_config_blocks_can_also_be_pasted_into_the_config_file(world, text):
    (world.root / "pasted.yml").write_text(text, "utf-8")
    world.set(config="pasted.yml")
    shown = json.loads(run(config_command, "--json"))
    assert (shown["person"]["value"], shown["purgeDays"]["value"]) == ("小满", 45)


@pytest.mark.parametrize(
    ("home", "run_in", "system", "roots", "module"),
    [
        ("/home/me", "/home/me/k", "ext4 /dev/sda2 rw", ("/me/k", "/me"), "/home/me/k/plugin/index.js"),
        ("/home/me", "/tmp", "btrfs /dev/sda rw", ("/@home/me/my\\040k", "/@home/me"), "/home/me/my k/plugin/index.js"),
        ("/home/me", "/tmp", "ext4 /dev/sda rw", ("/opt/k", "/moved/me"), "/opt/k/plugin/index.js"),
        ("/Users/me", "/", "fakeowner /run/host_mark/Users rw", ("/me/k", "/me"), "/Users/me/k/plugin/index.js"),
        (
            "C:\\Users\\me", "", "9p C:\\134 rw,aname=drvfs;path=C:\\;uid=0", ("/code/my\\040k", "/Users/me"),
            "file:///C:/code/my%20k/plugin/index.js",
        ),
    ],
)  # fmt: skip
def test_the_printed_path_is_the_checkout_wherever_compose_was_run(
    world, monkeypatch, home, run_in, system, roots, module
):
    table = world.root / "mountinfo"
    table.write_text(
        f"2 1 8:2 {roots[0]}/config /app/config ro - {system}\n3 1 8:2 {roots[1]}/.dsh/keeper /data rw - {system}\n"
    )
    monkeypatch.setattr(host, "MOUNT_TABLE", table)
    variables = {
        "DSH_KEEPER_IMAGE": "1",
        "HOST_HOME": home,
        "HOST_CHECKOUT": run_in,
        "HOST_DATA_DIR": "~/.dsh/keeper",
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    (row,) = json.loads(run(plugin_command, "--json"))["patch"][0]["insert"]
    assert row["name"] == module
    assert row["config"]["memoryDir"].replace("\\", "/") == home.replace("\\", "/") + "/.dsh/memory"
    assert "not the usual ones" not in run(plugin_command)


def test_the_conventional_step_comes_first_with_the_folders_that_it_needs(world):
    output = run(plugin_command)
    conventional = output.partition("- insert:")[0]
    assert "dsh plugin --profile web add link:" in conventional
    assert str(world.store.folder) in conventional
