"""How dsh-keeper is installed here: what starts it, and which file holds its settings."""

import os
import re
import sys
from pathlib import Path
from typing import Literal

DEFAULT_DATA_DIR = "~/.dsh/keeper"
SETTINGS_FILE = "keeper.yml"
_IN_CHECKOUT = Path("config", SETTINGS_FILE)

LoginService = Literal["systemd", "launchd", "task_scheduler"]


def unquoted(value: str) -> str:
    """`docker run --env-file` and cmd.exe pass quotes and carriage returns on as part of a value."""
    value = value.strip()
    quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "\"'" and value[0] not in value[1:-1]
    return value[1:-1] if quoted else value


def variable(name: str) -> str:
    return unquoted(os.environ.get(name, ""))


def variable_name(key: str) -> str:
    return "KEEPER_" + re.sub("(?=[A-Z])", "_", key).upper()


def expanded(typed: str) -> Path:
    """An unknown user after `~` stays as typed, so that the error can name the path."""
    return Path(os.path.expanduser(typed.strip())).absolute()  # noqa: PTH111


def in_image() -> bool:
    return bool(variable("DSH_KEEPER_IMAGE"))


def settings_file_in_volume() -> Path:
    return expanded(variable("KEEPER_DATA_DIR") or DEFAULT_DATA_DIR) / SETTINGS_FILE


def settings_file() -> Path:
    """The file that is read, or that would be if it existed."""
    if named := variable("KEEPER_CONFIG"):
        return expanded(named)
    return _IN_CHECKOUT.absolute() if _IN_CHECKOUT.exists() else settings_file_in_volume()


def login_service() -> tuple[LoginService, Path]:
    """What starts programs at login on this system, and the file that `init` writes for it."""
    if sys.platform == "darwin":
        return "launchd", expanded("~/Library/LaunchAgents/dsh-keeper.plist")
    if sys.platform == "win32":
        return "task_scheduler", settings_file_in_volume().with_name("login-task.xml")
    return "systemd", expanded(variable("XDG_CONFIG_HOME") or "~/.config") / "systemd/user/dsh-keeper.service"


def install_kind() -> LoginService | Literal["compose", "by_hand"]:
    if in_image():
        return "compose"
    service, file = login_service()
    return service if os.access(file, os.F_OK) else "by_hand"
