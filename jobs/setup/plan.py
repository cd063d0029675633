"""What `init` will do, as steps that can be shown before any is taken. A step that is done already is left out."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from jobs.core.errors import KeeperError, UsageError, as_keeper_error
from jobs.core.files import PRIVATE_FOLDER
from jobs.core.install import settings_file, variable_name
from jobs.core.volume import Volume
from jobs.settings.load import PAGE_EDITABLE, Configuration, load, read_saved, save
from jobs.settings.schema import FIELD_BY_KEY
from jobs.setup import plugin_files
from jobs.setup.dsh_plugins import OURS, home_patch, installed
from jobs.setup.login import Service
from jobs.setup.plugin_row import as_lines, plugin_row, with_row
from jobs.setup.settings_file import with_settings
from jobs.setup.yaml_file import copy_name, inline, read_bytes, write_bytes

_MADE_FOLDERS = ("diaryDir", "backupDir")


@dataclass(frozen=True)
class Step:
    code: str  # its words are `init.step_CODE`
    facts: dict[str, object]
    take: Callable[[], object]


@dataclass
class Plan:
    steps: list[Step] = field(default_factory=list)
    remarks: list[tuple[str, dict[str, object]]] = field(
        default_factory=list
    )  # a key in the wording, and its facts
    # Why the patch file is left alone, and the lines to add to it by hand.
    row_by_hand: tuple[KeeperError, str] | None = None

    def has(self, *codes: str) -> bool:
        return any(step.code in codes for step in self.steps)


def make_plan(
    configuration: Configuration, wanted: dict[str, Any], service: Service | None, runner_is_up: bool
) -> Plan:
    """`wanted` holds settings by their keys. Those that cannot be set are refused here, before any step."""
    plan = Plan()
    plan.steps += _folder_steps(configuration, wanted)
    plan.steps += _setting_steps(configuration, wanted)
    _add_plugin(plan, configuration, wanted)
    is_outdated = plan.has("settings_file", "settings_saved", "plugin_copy")
    if service and (is_outdated or not runner_is_up or not service.is_current()):
        code = "restart" if service.is_current() else "login"
        plan.steps.append(Step(code, {"path": service.file}, service.install))
    return plan


def _folder_steps(configuration: Configuration, wanted: dict[str, Any]) -> Iterator[Step]:
    for key in _MADE_FOLDERS:
        if key not in wanted:
            continue
        folder = Path(wanted[key])
        nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
        if key == "diaryDir" and folder.resolve() == folder.resolve().parent:
            raise UsageError("diary_is_root", path=folder)
        if not nearest.is_dir():
            raise UsageError("init_not_a_folder", path=nearest)
        if nearest != folder and not os.access(nearest, os.W_OK):
            raise UsageError("init_read_only", path=nearest)
        # One that was set before may be on a disk that is not plugged in.
        is_new_choice = str(folder) != configuration.shown(key)
        if nearest != folder and (is_new_choice or nearest == folder.parent):
            yield Step("folder", {"path": folder}, partial(folder.mkdir, PRIVATE_FOLDER, True, True))


def _setting_steps(configuration: Configuration, wanted: dict[str, Any]) -> Iterator[Step]:
    changes = {
        key: value
        for key, value in wanted.items()
        if configuration.sources[key] == "default" or configuration.shown(key) != value
    }
    for key in changes:
        if configuration.sources[key] == "environment":
            raise UsageError("init_set_elsewhere", name=key, place=variable_name(key))
    # What the page can change stays changeable there, unless the person keeps it in the file.
    for_page = {
        key: value
        for key, value in changes.items()
        if key in PAGE_EDITABLE and configuration.sources[key] != "file"
    }
    if for_file := {key: value for key, value in changes.items() if key not in for_page}:
        path = settings_file()
        write = partial(write_bytes, path, with_settings(path, for_file))
        yield Step("settings_file", {"path": path, "lines": _as_lines(for_file)}, write)
    if for_page:
        volume = Volume(configuration.settings.data_dir)
        load(read_saved(volume) | for_page)
        yield Step("settings_saved", {"lines": _as_lines(for_page)}, partial(save, volume, for_page))


def _add_plugin(plan: Plan, configuration: Configuration, wanted: dict[str, Any]) -> None:
    patch, data_dir = home_patch(), configuration.settings.data_dir
    ours = installed(OURS)
    if any(plugin.disabled for plugin in ours):
        plan.remarks.append(("init.plugin_disabled", {}))
    # A second row with the same id would stop DSH in that profile.
    if in_profile := next((plugin.source for plugin in ours if plugin.source != patch), None):
        plan.remarks.append(
            ("init.plugin_in_profile", {"path": in_profile, "profile": in_profile.parent.name})
        )
        return
    if not plugin_files.is_copy_current(data_dir):
        copy = partial(plugin_files.write_copy, data_dir)
        plan.steps.append(Step("plugin_copy", {"path": plugin_files.copy_folder(data_dir)}, copy))
    config = {"dataDir": str(data_dir)}
    # Without memoryDir the plugin follows the store wherever mneme finds it, as the runner does.
    if "memoryDir" in wanted or configuration.sources["memoryDir"] != "default":
        config["memoryDir"] = wanted.get("memoryDir", configuration.shown("memoryDir"))
    row = plugin_row(str(plugin_files.copy_folder(data_dir)), config)
    try:
        before, after = read_bytes(patch), with_row(patch, row)
        if after != before and patch.exists() and not os.access(patch, os.W_OK):
            raise UsageError("patch_read_only", path=patch)
    except (UsageError, OSError) as error:
        plan.row_by_hand = as_keeper_error(error), as_lines(row)
        return
    if after != before:
        kept = copy_name(patch)
        code = "row_updated" if ours else "row_added" if patch.exists() else "row_in_new_file"
        # From the file as it is then: the person may take their time to agree.
        plan.steps.append(
            Step(code, {"path": patch, "copy": kept}, lambda: write_bytes(patch, with_row(patch, row), kept))
        )


def _as_lines(values: dict[str, Any]) -> str:
    return "\n".join(f"      {key}: {inline(values[key])}" for key in FIELD_BY_KEY if key in values)
