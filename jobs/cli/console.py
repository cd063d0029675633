"""What commands share: `--json`, the language, and errors without tracebacks."""

import functools
import json
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

import click

from jobs.core.encoding import printable
from jobs.core.errors import UsageError, as_keeper_error
from jobs.settings.sources import cli_language
from jobs.wording.catalogue import say
from jobs.wording.problems import describe_error

dry_run_option = click.option("--dry-run", is_flag=True, help="Show what would change, and change nothing.")


def print_line(text: str) -> None:
    sys.stdout.write(text + "\n")
    sys.stdout.flush()


def _check_texts(arguments: Iterable[object]) -> None:
    """Paths may be any bytes. Ids and words must be text."""
    for argument in arguments:
        if isinstance(argument, tuple):
            _check_texts(argument)
        elif isinstance(argument, str) and printable(argument) != argument:
            raise UsageError("bad_argument")


class Console:
    def __init__(self, as_json: bool) -> None:
        self.as_json = as_json
        self.language = "en" if as_json else cli_language()
        self.prints_log = False

    def say(self, key: str, /, **values: object) -> str:
        return say(self.language, key, **values)

    def show(self, value: object, lines: Iterable[str]) -> None:
        if self.as_json:
            print_line(json.dumps(value, ensure_ascii=False, default=str))
        else:
            print_line("\n".join(lines))

    @classmethod
    def command(
        cls, name: str, kind: type[click.Command] = click.Command, **attributes: Any
    ) -> Callable[[Callable[..., None]], click.Command]:
        """Makes a command of a function whose first argument is a console of this class."""

        def decorate(function: Callable[..., None]) -> click.Command:
            @click.command(name, kind, **attributes)
            @click.option("--json", "as_json", is_flag=True, help="Print JSON.")
            @functools.wraps(function)
            def wrapper(as_json: bool, **arguments: Any) -> None:
                console = cls(as_json)
                try:
                    _check_texts(arguments.values())
                    function(console, **arguments)
                except (click.ClickException, click.Abort, BrokenPipeError):
                    raise
                except Exception as error:
                    console._fail(error)

            return wrapper

        return decorate

    def _fail(self, error: Exception) -> None:
        from jobs.core.log import Log, frames  # logging is slow to import, and `health` seldom needs it

        known = as_keeper_error(error)
        if self.as_json and not (known.logged and self.prints_log):
            trace = frames(error) if known.code == "internal" else None
            message = describe_error(known, "en")
            Log(print_line).emit("command.failed", "error", reason=known.code, message=message, trace=trace)
        with suppress(OSError):
            click.echo(self.say("cli.error", message=describe_error(known, self.language)), err=True)
        sys.exit(known.exit_code)
