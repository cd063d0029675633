"""The console of commands that work on the volume and the store."""

import sys
from functools import cached_property

import click

from jobs.cli.console import Console, print_line
from jobs.core.log import Log, file_sink
from jobs.engine.keeper import Keeper
from jobs.engine.run import Run
from jobs.mneme.store import Store
from jobs.reports.summary import describe, local_time
from jobs.settings.load import load


class KeeperConsole(Console):
    ignores_saved_settings = False

    @cached_property
    def keeper(self) -> Keeper:
        """For commands whose `--json` is one document."""
        keeper = Keeper(load({} if self.ignores_saved_settings else None), Log(), progress=_print_progress)
        keeper.volume.prepare()
        keeper.log.sinks.append(file_sink(keeper.volume))
        return keeper

    @cached_property
    def worker(self) -> Keeper:
        """For commands whose `--json` is their log lines."""
        if self.as_json:
            self.keeper.log.sinks.append(print_line)
            self.prints_log = True
        return self.keeper

    def warn_if_stale(self, store: Store) -> None:
        if store.stale:
            when = local_time(self.keeper.settings, store.copied_at)
            click.echo(self.say("prompt.from_copy", when=when), err=True)

    def show_run(self, run: Run) -> None:
        if not self.as_json:
            print_line("\n".join(describe(run, self.language)))


def _print_progress(stage: str, done: int, total: int) -> None:
    if sys.stderr.isatty() and total:
        click.echo(f"\r\033[K{stage} {done}/{total}" if done < total else "\r\033[K", nl=False, err=True)
