"""`brief`."""

from jobs.brief.job import build_brief
from jobs.cli.console import dry_run_option, print_line
from jobs.cli.keeper_console import KeeperConsole
from jobs.wording.catalogue import say


@KeeperConsole.command("brief")
@dry_run_option
def brief_command(console: KeeperConsole, dry_run: bool) -> None:
    """Build the brief and the recall index now. `serve` does so after each change."""
    run = build_brief(console.worker, dry_run=dry_run)
    if not console.as_json:
        for key, values in run.notes:
            print_line(say(console.language, key, **values))
