"""`demo`."""

import os
import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path

import click

from jobs.cli.serving import run_until_stopped
from jobs.core.clock import system_clock
from jobs.core.errors import UsageError
from jobs.demo.sample import write_sample
from jobs.settings.load import load

# All else in the environment could point the demo at something real.
_KEPT_IN_DEMO = ("KEEPER_LANGUAGE", "KEEPER_HTTP_HOST", "KEEPER_HTTP_PORT", "KEEPER_HTTP_ALLOWED_HOSTS")


@click.command("demo")
@click.option(
    "--at", type=click.Path(path_type=Path), help="A folder to create for the sample, and remove after."
)
def demo_command(at: Path | None) -> None:
    """Serve a built-in sample store and diary from throwaway storage, with no model."""

    def prepare(cleanup: ExitStack) -> None:
        if at and at.exists():
            raise UsageError("demo_folder_exists", path=at)
        root = at.absolute() if at else Path(tempfile.mkdtemp(prefix="dsh-keeper-demo-"))
        root.mkdir(exist_ok=True)
        cleanup.callback(shutil.rmtree, root, ignore_errors=True)
        for name in [name for name in os.environ if name.startswith("KEEPER_") and name not in _KEPT_IN_DEMO]:
            del os.environ[name]
        places = {
            "MEMORY_DIR": "memory",
            "DIARY_DIR": "diary",
            "DATA_DIR": "keeper",
            "STATE_FILE": "keeper/state.json",
            "CONFIG": "keeper.yml",
        }
        os.environ.update({f"KEEPER_{name}": str(root / place) for name, place in places.items()})
        os.environ["DSH_KEEPER_DEMO"] = "1"  # the sign-in page must say where this token is
        (root / "keeper.yml").touch()
        write_sample(root / "memory", root / "diary", system_clock().astimezone(load().settings.zone))

    run_until_stopped(prepare)
