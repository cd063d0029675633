"""Installed as the guide says, with the checkout gone."""

import json
import os
import shutil
import subprocess
from contextlib import closing
from pathlib import Path

import httpx
import pytest
from deepseek_harness import DeepSeekHarness

from tests.support.dsh import NETWORK_PLUGINS, ChatServer
from tests.support.stores import ALLERGY, MnemeStore
from tests.support.world import ROOT, Server, free_port, program


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def install(world, route):
    """Gives the installed command."""
    uv = program("uv")
    source = shutil.copytree(
        ROOT, world.root / "source", ignore=shutil.ignore_patterns(".venv", ".git", ".*_cache", "benchmarks")
    )
    if route == "wheel":
        run(uv, "build", "--quiet", "--out-dir", world.root, cwd=source)
        (target,) = world.root.glob("*.whl")
    else:
        author = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
        for arguments in ["init", "-q"], ["add", "."], [*author, "commit", "-qm", "all"]:
            run(program("git"), *arguments, cwd=source)
        target = f"git+{source.as_uri()}"
    places = {"UV_TOOL_DIR": str(world.root / "tools"), "UV_TOOL_BIN_DIR": str(world.root / "bin")}
    run(uv, "tool", "install", "--quiet", target, env=os.environ | places)
    shutil.rmtree(source)
    return world.root / "bin" / "dsh-keeper"


def test_the_wheel_runs_the_demo_and_holds_the_plugin(world):
    command = install(world, "wheel")
    world.set(http_port=(port := free_port()))
    world.servers.append(server := Server([command, "demo"], world.root / "demo.jsonl"))
    server.wait("decision", action="merge")
    assert server.wait("diary.updated", reminding=True)
    assert Path(server.wait("http.listening")["message"].split(" token in ")[1]).is_file()
    assert "<form" in httpx.get(f"http://127.0.0.1:{port}/").text
    assert server.stop() == 0
    plugin = Path(json.loads(run(command, "plugin", "--json"))["folder"])
    assert plugin.is_relative_to(world.root / "tools")
    assert {path.name for path in plugin.iterdir()} == {path.name for path in (ROOT / "plugin").iterdir()}


@pytest.mark.dsh
def test_from_a_git_url_three_steps_bring_the_brief_into_a_turn(world):
    command, home = install(world, "git"), world.root / "新 家"
    (home / ".mneme").mkdir(parents=True)
    MnemeStore(home / ".mneme/memory").add(ALLERGY)
    run(command, "init", "--yes", "--no-login", env={"HOME": str(home)})
    shutil.rmtree(world.root / "tools")  # an upgrade may move the package

    uploads_off = world.root / "uploads-off.yml"
    uploads_off.write_text(json.dumps([{"id": name, "disabled": True} for name in NETWORK_PLUGINS]), "utf-8")
    with closing(ChatServer()) as chat:
        env = {
            "HOME": str(home), "DSH_HOME": str(home / ".dsh"), "DSH_TELEMETRY_DISABLED": "1",
            "DEEPSEEK_BASE_URL": chat.url, "DEEPSEEK_API_KEY": "dummy",
        }  # fmt: skip
        options = {"model": "deepseek-flash", "request_timeout_seconds": 90}
        with DeepSeekHarness(cwd=str(home), env=env, patches=(str(uploads_off),), **options) as harness:
            harness.run("hi", session_id="first")
        assert ALLERGY["content"] in chat.heard()
