"""Raw values from the config file and the page. No pydantic here: `health` must start fast."""

import locale
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from jobs.core.errors import UsageError
from jobs.core.install import (
    DEFAULT_DATA_DIR,
    expanded,
    in_image,
    settings_file,
    settings_file_in_volume,
    variable,
    variable_name,
)
from jobs.settings.mneme_folder import find_memory_dir

MAX_CONFIG_BYTES = 1_000_000
_HOST_PATHS = ("dataDir", "memoryDir", "diaryDir", "diaryDirOnHost", "stateFile", "backupDir")

Language = Literal["zh", "en"]


def config_path() -> Path | None:
    """Only a file that the person named must exist."""
    path = settings_file()
    return path if variable("KEEPER_CONFIG") or os.access(path, os.F_OK) else None


def file_values() -> dict[str, Any]:
    path = config_path()
    values = read_settings_file(path)
    if in_image() and path == settings_file_in_volume():
        # A native install wrote these. The container has its folders from .env, as mounts.
        return {key: value for key, value in values.items() if key not in _HOST_PATHS}
    return values


def read_settings_file(path: Path | None) -> dict[str, Any]:
    """The keys that a YAML or JSON file sets, with what was pasted from a DSH patch file opened up."""
    if path is None:
        return {}
    from jobs.settings.parsing import WITHHELD, Expression, parse_settings

    try:
        with path.open("rb") as file:
            values = parse_settings(file, path, MAX_CONFIG_BYTES)
    except OSError as error:
        raise UsageError("config_unreadable", path=path, cause=error.strerror) from error
    if computed := [key for key, value in values.items() if isinstance(value, Expression)]:
        raise UsageError("config_expression", path=path, name=computed[0])
    return {key: value for key, value in values.items() if value is not WITHHELD}


def raw_value(key: str) -> str:
    return variable(variable_name(key)) or str(file_values().get(key) or "").strip()


def cli_language() -> Language:
    """`cliLanguage`, else the locale's. Someone who set `language: en` gets no Chinese."""
    try:
        if named := _language("cliLanguage"):
            return "zh" if named == "zh" else "en"
        return "zh" if locale_language() == "zh" and _language("language") != "en" else "en"
    except UsageError:  # the error that says so needs a language too
        return locale_language()


def _language(key: str) -> str:
    """Parsing YAML would slow `--help` by a quarter, and few files name a language."""
    with suppress(OSError), settings_file().open("rb") as file:
        if key.encode() in file.read(MAX_CONFIG_BYTES):
            return raw_value(key)
    return variable(variable_name(key))


def locale_language() -> Language:
    """By gettext's order of variables, which holds even where the locale is not installed."""
    name = variable("LC_ALL") or variable("LC_MESSAGES") or variable("LANG")
    if name.partition(".")[0] not in ("C", "POSIX"):
        name = variable("LANGUAGE") or name
    if not name and sys.platform == "win32":
        name = locale.setlocale(locale.LC_CTYPE)
    return "zh" if name.lower().startswith(("zh", "chinese")) else "en"


def data_dir() -> Path:
    return expanded(raw_value("dataDir") or DEFAULT_DATA_DIR)


def memory_dir() -> Path:
    return expanded(named) if (named := raw_value("memoryDir")) else find_memory_dir()
