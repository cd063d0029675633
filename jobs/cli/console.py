"""What commands share: `--json`, the keeper that they work with, and errors without tracebacks."""

from __future__ import annotations

import functools
import json
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import click

from jobs.core.errors import as_keeper_error
from jobs.settings.sources import cli_language
from jobs.wording.catalogue import say
from jobs.wording.problems import describe_error

if TYPE_CHECKING:
    from jobs.engine.keeper import Keeper
    from jobs.engine.run import Run

dry_run_option = click.option("--dry-run", is_flag=True, help="Show what would change, and change nothing.")


def print_line(text: str) -> None:
    sys.stdout.write(text + "\n")
    sys.stdout.flush()


def print_progress(stage: str, done: int, total: int) -> None:
    if sys.stderr.isatty() and total:
        click.echo(f"\r\033[K{stage} {done}/{total}" if done < total else "\r\033[K", nl=False, err=True)


class Console:
    def __init__(self, as_json: bool) -> None:
        self.as_json = as_json
        self.language = "en" if as_json else cli_language()
        self.ignores_saved_settings = False

    def say(self, key: str, /, **values: object) -> str:
        return say(self.language, key, **values)

    @functools.cached_property
    def keeper(self) -> Keeper:
        """For commands whose `--json` is one document."""
        from jobs.core.log import Log, file_sink
        from jobs.engine.keeper import Keeper
        from jobs.settings.load import load

        keeper = Keeper(load({} if self.ignores_saved_settings else None), Log(), progress=print_progress)
        keeper.volume.prepare()
        keeper.log.sinks.append(file_sink(keeper.volume))
        return keeper

    @functools.cached_property
    def worker(self) -> Keeper:
        """For commands whose `--json` is their log lines."""
        if self.as_json:
            self.keeper.log.sinks.append(print_line)
        return self.keeper

    def show(self, value: object, lines: Iterable[str]) -> None:
        if self.as_json:
            print_line(json.dumps(value, ensure_ascii=False, default=str))
        else:
            print_line("\n".join(lines))

    def show_run(self, run: Run) -> None:
        from jobs.reports.summary import describe

        if not self.as_json:
            print_line("\n".join(describe(run, self.language)))


def command(
    name: str, kind: type[click.Command] = click.Command, **attributes: Any
) -> Callable[[Callable[..., None]], click.Command]:
    def decorate(function: Callable[..., None]) -> click.Command:
        @click.command(name, kind, **attributes)
        @click.option("--json", "as_json", is_flag=True, help="Print JSON.")
        @functools.wraps(function)
        def wrapper(as_json: bool, **arguments: Any) -> None:
            console = Console(as_json)
            try:
                function(console, **arguments)
            except (click.ClickException, click.Abort, BrokenPipeError):
                raise
            except Exception as error:
                _fail(console, error)

        return wrapper

    return decorate


def _fail(console: Console, error: Exception) -> None:
    from jobs.core.log import Log, frames

    known = as_keeper_error(error)
    if console.as_json and not (known.logged and "worker" in vars(console)):
        trace = frames(error) if known.code == "internal" else None
        Log(print_line).emit(
            "command.failed", "error", reason=known.code, message=describe_error(known, "en"), trace=trace
        )
    with suppress(OSError):
        click.echo(console.say("cli.error", message=describe_error(known, console.language)), err=True)
    sys.exit(known.exit_code)
