"""Starting the runner at login: a systemd user unit, a launchd agent or a scheduled task."""

import getpass
import os
import plistlib
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from xml.sax.saxutils import escape

from jobs.core.encoding import to_text
from jobs.core.errors import KeeperError
from jobs.core.install import (
    LoginService,
    expanded,
    login_service,
    settings_file,
    settings_file_in_volume,
    variable,
)
from jobs.setup.yaml_file import write_bytes

NAME = "dsh-keeper"
_MARK = "Written by dsh-keeper init"
_COMMAND_SECONDS = 60
_STOP_SECONDS = 5
# Other programs of the user's can read a service's variables.
_SECRET_ENDINGS = ("_API_KEY", "_URL")

_UNIT = """\
# {mark}
[Unit]
Description=dsh-keeper

[Service]
ExecStart={command}
{variables}Restart=on-failure
RestartSec=30

[Install]
WantedBy=default.target
"""
_TASK = """\
<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <RegistrationInfo><Description>{mark}</Description></RegistrationInfo>
  <Triggers><LogonTrigger><UserId>{user}</UserId></LogonTrigger></Triggers>
  <Principals>
    <Principal id="Author"><UserId>{user}</UserId><LogonType>InteractiveToken</LogonType></Principal>
  </Principals>
  <Settings>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
    <RestartOnFailure><Interval>PT1M</Interval><Count>99</Count></RestartOnFailure>
  </Settings>
  <Actions Context="Author"><Exec><Command>{program}</Command><Arguments>{arguments}</Arguments></Exec></Actions>
</Task>
"""


@dataclass(frozen=True)
class Service:
    kind: LoginService
    file: Path
    content: bytes
    stop: list[str] | None  # fails when nothing runs
    start: list[list[str]]

    def is_current(self) -> bool:
        return self.file.is_file() and self.file.read_bytes() == self.content

    def is_hand_written(self) -> bool:
        marks = (_MARK.encode(), _MARK.encode("utf-16-le"))
        return self.file.is_file() and not any(mark in self.file.read_bytes() for mark in marks)

    def is_available(self) -> bool:
        """Many containers, and WSL by default, have `systemctl` and no systemd."""
        if self.kind == "systemd":
            return (
                bool(shutil.which("systemctl"))
                and not _run(["systemctl", "--user", "show-environment"]).returncode
            )
        return bool(shutil.which(self.start[0][0]))

    def install(self) -> None:
        """Also restarts a runner that it started before."""
        is_new = not self.file.exists()
        write_bytes(self.file, self.content)
        if self.stop and not _run(self.stop).returncode:
            time.sleep(_STOP_SECONDS)  # the command returns before the runner has let go of the volume
        for command in self.start:
            if (done := _run(command)).returncode:
                if is_new:  # advice would otherwise name a service that does not exist
                    self.file.unlink()
                cause = " ".join(to_text(done.stdout).split()) or done.returncode
                raise KeeperError("login_failed", command=shlex.join(command), cause=cause)


def service() -> Service:
    return service_for(*login_service(), passed_variables())


def passed_variables() -> dict[str, str]:
    """So that the runner has the settings that commands in this shell have."""
    names = sorted(name for name in os.environ if name.startswith("KEEPER_") or name == "TZ")
    passed = {name: variable(name) for name in names if variable(name) and not name.endswith(_SECRET_ENDINGS)}
    for name in passed:
        if name.endswith(("_DIR", "_FILE")):
            passed[name] = str(expanded(passed[name]))
    if settings_file() != settings_file_in_volume():
        passed["KEEPER_CONFIG"] = str(settings_file())
    return passed


def withheld_variables() -> list[str]:
    ours = (name for name in os.environ if name.startswith("KEEPER_") and variable(name))
    return sorted(name for name in ours if name.endswith(_SECRET_ENDINGS))


def service_for(kind: LoginService, file: Path, variables: Mapping[str, str]) -> Service:
    # The interpreter of an installed tool keeps its path through upgrades. -P keeps a `jobs` of the user's out.
    command = [sys.executable, "-P", "-m", "jobs", "serve"]
    if kind == "systemd":
        control = ["systemctl", "--user"]
        start = [[*control, "daemon-reload"], [*control, "enable", NAME], [*control, "restart", NAME]]
        return Service(kind, file, _unit(command, variables), None, start)
    if kind == "launchd":
        domain = f"gui/{Path.home().stat().st_uid}"
        stop = ["launchctl", "bootout", domain, str(file)]
        return Service(
            kind, file, _agent(command, variables), stop, [["launchctl", "bootstrap", domain, str(file)]]
        )
    start = [["schtasks", "/create", "/f", "/tn", NAME, "/xml", str(file)], ["schtasks", "/run", "/tn", NAME]]
    return Service(kind, file, _task(variables), ["schtasks", "/end", "/tn", NAME], start)


def _unit(command: list[str], variables: Mapping[str, str]) -> bytes:
    def quoted(word: str) -> str:
        escapes = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "%": "%%"}
        return f'"{word.translate(str.maketrans(escapes))}"'

    lines = "".join(f"Environment={quoted(f'{name}={value}')}\n" for name, value in variables.items())
    return os.fsencode(_UNIT.format(mark=_MARK, command=" ".join(map(quoted, command)), variables=lines))


def _agent(command: list[str], variables: Mapping[str, str]) -> bytes:
    return plistlib.dumps(
        {
            "Label": NAME,
            "Comment": _MARK,
            "ProgramArguments": command,
            "EnvironmentVariables": dict(variables),
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
            "ThrottleInterval": 30,
        }
    )


def _task(variables: Mapping[str, str]) -> bytes:
    arguments = ["-P", "-m", "jobs.cli.windowless", *(f"{name}={value}" for name, value in variables.items())]
    return _TASK.format(
        mark=_MARK,
        user=escape("\\".join(filter(None, [variable("USERDOMAIN"), getpass.getuser()]))),
        program=escape(str(Path(sys.executable).with_name("pythonw.exe"))),
        arguments=escape(subprocess.list2cmdline(arguments)),
    ).encode("utf-16")


def _run(command: list[str]) -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=_COMMAND_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(command, 1, b"")
