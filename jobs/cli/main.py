"""The `dsh-keeper` command. Only the command that is called gets loaded, so that `health` starts fast."""

import gc
import io
import os
import pkgutil
import sys
from importlib import import_module

import click

from jobs import __version__
from jobs.cli import commands
from jobs.cli.container import become_folder_owner
from jobs.cli.helps import put_help_in_chinese, summaries
from jobs.settings.sources import cli_language


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = getattr(
            import_module(f"{commands.__name__}.{cmd_name}"), f"{cmd_name}_command"
        )
        if ctx.obj == "zh":
            put_help_in_chinese(command, cmd_name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        summary = summaries(ctx.obj)
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary[name]) for name in self.list_commands(ctx)])


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def cli() -> None:
    """Look after a DeepSeek Harness agent's diary and memory store."""


def main() -> None:
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    os.umask(0o077)
    # A pass makes many long-lived objects and few cycles, so frequent collections only cost time.
    gc.set_threshold(20_000, 10, 10)
    become_folder_owner()
    if (language := cli_language()) == "zh":
        put_help_in_chinese(cli, "dsh-keeper")
    cli(prog_name="dsh-keeper", obj=language)
