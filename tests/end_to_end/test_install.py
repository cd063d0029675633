import json
import shutil
import subprocess
from pathlib import Path

import httpx
import pytest

from tests.support.world import ROOT, Server, free_port, program


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_it_installs_outside_the_checkout_and_runs_the_demo(world, route):
    def run(*command, cwd=world.root):
        return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout

    uv = program("uv")
    source = shutil.copytree(
        ROOT, world.root / "source", ignore=shutil.ignore_patterns(".venv", ".git", ".*_cache")
    )
    if route == "wheel":
        run(uv, "build", "--quiet", "--out-dir", world.root, cwd=source)
        (target,) = world.root.glob("*.whl")
    else:
        for arguments in (
            ["init", "-q"],
            ["add", "."],
            ["-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "-qm", "all"],
        ):
            run(program("git"), *arguments, cwd=source)
        target = f"git+{source.as_uri()}"
    run(uv, "venv", "--quiet", "venv")
    run(uv, "pip", "install", "--quiet", "--python", "venv", target)
    shutil.rmtree(source)
    command = world.root / "venv" / "bin" / "dsh-keeper"

    world.set(http_port=(port := free_port()))
    world.servers.append(server := Server([command, "demo"], world.root / "demo.jsonl"))
    server.wait("decision", action="merge")
    assert server.lines("diary.updated", reminding=True)
    assert Path(server.wait("http.listening")["message"].split(" token in ")[1]).is_file()
    assert "<form" in httpx.get(f"http://127.0.0.1:{port}/").text and server.stop() == 0
    plugin = Path(json.loads(run(command, "plugin", "--json"))["folder"])
    assert plugin.is_relative_to(world.root / "venv")
    assert {path.name for path in plugin.iterdir()} == {path.name for path in (ROOT / "plugin").iterdir()}
