"""The `dsh-keeper` command. Commands import their jobs late, so that `health` starts fast."""

import gc
import io
import os
import sys

import click

from jobs import __version__
from jobs.cli import backup, diary, erase, inspection, persona, prompt, review, serving, store
from jobs.cli.container import become_folder_owner
from jobs.cli.helps import put_help_in_chinese
from jobs.settings.sources import cli_language


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def cli() -> None:
    """Look after a DeepSeek Harness agent's diary and memory store."""


for module in serving, store, review, erase, persona, backup, diary, prompt, inspection:
    for command in module.COMMANDS:
        cli.add_command(command)


def main() -> None:
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    os.umask(0o077)
    # A pass makes many long-lived objects and few cycles, so frequent collections only cost time.
    gc.set_threshold(20_000, 10, 10)
    become_folder_owner()
    if cli_language() == "zh":
        put_help_in_chinese(cli)
    cli(prog_name="dsh-keeper")
