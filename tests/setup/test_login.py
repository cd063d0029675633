"""Starting at login. A script stands in for the service manager's command, and starts the real runner."""

import os
import plistlib
import shlex
import signal
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from jobs.setup.login import passed_variables, service_for
from tests.support.world import Server, program, wait_for

AWKWARD = {"KEEPER_DATA_DIR": '/我的 "100%" $HOME\\<&>'}


@pytest.fixture
def systemd(home, world):
    """Gives the calls that `systemctl` got."""
    unit, calls, pid = (
        home.root / ".config/systemd/user/dsh-keeper.service",
        world.root / "calls",
        world.root / "pid",
    )
    home.program(
        "systemctl",
        f"""echo "$2" >> {calls}
        [ "$2" = restart ] || exit 0
        eval "env -i HOME=\\"$HOME\\" $(sed -n 's/^Environment=//p' "{unit}" | tr '\\n' ' ') \\
            $(sed -n 's/^ExecStart=//p' "{unit}") > /dev/null 2>&1 &"
        echo $! > {pid}""",
    )
    world.set(http_port=0)
    yield lambda: calls.read_text().split()
    if pid.exists():
        os.kill(int(pid.read_text()), signal.SIGKILL)


def test_the_unit_starts_a_runner_and_advice_then_names_systemctl(home, world, systemd):
    home.store()
    output = home.init("--yes")
    assert systemd() == ["show-environment", "daemon-reload", "enable", "restart"]
    assert "not running" not in output
    assert "There is nothing to change" in home.init("--yes")
    world.set(data_dir=world.root / "another")
    assert "systemctl --user start dsh-keeper" in world.cli("health", code=1)


def test_with_no_service_manager_no_unit_is_written_and_the_command_is_named(home):
    output = home.init("--yes")
    assert not (home.root / ".config").exists()
    assert "Nothing here can start dsh-keeper at login" in output
    assert "run `dsh-keeper serve`" in output


def test_a_service_that_cannot_be_enabled_is_reported_and_leaves_no_unit(home):
    home.program("systemctl", '[ "$2" != enable ] || { echo Access denied; exit 1; }')
    assert "`systemctl --user enable dsh-keeper` failed (Access denied)" in home.init("--yes", code=1)
    assert not list(home.root.glob(".config/systemd/user/*"))
    assert home.patch.exists()


def test_a_unit_that_the_person_wrote_is_left_alone(home):
    home.program("systemctl", "exit 0")
    unit = home.write(".config/systemd/user/dsh-keeper.service", "[Service]\n")
    assert "left as you wrote it" in home.init("--yes")
    assert unit.read_text("utf-8") == "[Service]\n"


def test_the_service_gets_this_shells_settings_but_no_key(home, world):
    world.set(enabled="false", llm_api_key="a-key", triage_ping_url="http://127.0.0.1/x", config="mine.yml")
    assert passed_variables() == {
        "KEEPER_ENABLED": "false",
        "KEEPER_CONFIG": str(world.root / "mine.yml"),
        "TZ": "UTC",
    }


def test_systemd_reads_the_unit_as_it_was_meant(tmp_path):
    unit = tmp_path / "dsh-keeper.service"
    unit.write_bytes(service_for("systemd", unit, AWKWARD).content)
    variables = {"HOME": str(tmp_path), "XDG_RUNTIME_DIR": str(tmp_path), "SYSTEMD_LOG_LEVEL": "debug"}
    command = [program("systemd-analyze"), "--user", "verify", unit]
    dump = subprocess.run(command, env=variables, capture_output=True, text=True, check=True).stdout
    assert f"Environment: KEEPER_DATA_DIR={AWKWARD['KEEPER_DATA_DIR']}\n" in dump
    assert f"{sys.executable} -P -m jobs serve" in dump


def test_the_launchd_agent_is_a_property_list(tmp_path):
    agent = plistlib.loads(service_for("launchd", tmp_path / "agent", AWKWARD).content)
    assert agent["ProgramArguments"][-1] == "serve"
    assert agent["EnvironmentVariables"] == AWKWARD
    assert agent["RunAtLoad"]


def test_the_scheduled_tasks_arguments_start_a_runner_with_no_output(world):
    elsewhere = world.root / "other & 卷"
    task = service_for("task_scheduler", world.root / "task.xml", {"KEEPER_DATA_DIR": str(elsewhere)})
    arguments = ElementTree.fromstring(task.content).findtext(".//{*}Arguments")
    world.servers.append(server := Server([sys.executable, *shlex.split(arguments)], world.root / "out"))
    wait_for((elsewhere / "status.json").exists)
    assert server.stop() == 0
    assert server.output.read_bytes() == b""
