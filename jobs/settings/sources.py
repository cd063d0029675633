"""Raw values from the config file and the page. No pydantic here: `health` must start fast."""

import os
from pathlib import Path
from typing import Any

from jobs.core.errors import UsageError

DEFAULT_DATA_DIR = "~/.dsh/keeper"
DEFAULT_MEMORY_DIR = "~/.dsh/memory"
DEFAULT_CONFIG = Path("config/keeper.yml")
MAX_CONFIG_BYTES = 1_000_000


def unquoted(value: str) -> str:
    """`docker run --env-file` and cmd.exe pass quotes and carriage returns on as part of a value."""
    value = value.strip()
    quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "\"'" and value[0] not in value[1:-1]
    return value[1:-1] if quoted else value


def variable(name: str) -> str:
    return unquoted(os.environ.get(name, ""))


def in_image() -> bool:
    return bool(variable("DSH_KEEPER_IMAGE"))


def config_path() -> Path | None:
    if named := variable("KEEPER_CONFIG"):
        return Path(named).expanduser()
    return DEFAULT_CONFIG if DEFAULT_CONFIG.exists() else None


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


def cli_language() -> str:
    """English if the settings cannot be read, since the error that says so needs a language too."""
    try:
        named = variable("KEEPER_CLI_LANGUAGE") or read_settings_file(config_path()).get("cliLanguage")
    except UsageError:
        return "en"
    return "zh" if str(named).strip() == "zh" else "en"


def data_dir() -> Path:
    return _folder("KEEPER_DATA_DIR", "dataDir", DEFAULT_DATA_DIR)


def memory_dir() -> Path:
    return _folder("KEEPER_MEMORY_DIR", "memoryDir", DEFAULT_MEMORY_DIR)


def _folder(name: str, key: str, default: str) -> Path:
    named = variable(name) or read_settings_file(config_path()).get(key)
    return Path(str(named or default).strip()).expanduser().absolute()
