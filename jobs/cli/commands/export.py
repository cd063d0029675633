"""`export`."""

import json

import click

from jobs.cli.console import print_line
from jobs.cli.keeper_console import KeeperConsole
from jobs.reports.export import as_markdown, export


@KeeperConsole.command("export")
@click.option("--format", "form", type=click.Choice(["md", "json"]), default="md", help="Markdown, or JSON.")
@click.option("--show-secrets", is_flag=True, help="Do not mask passwords and the like.")
def export_command(console: KeeperConsole, form: str, show_secrets: bool) -> None:
    """Print all that the agent knows. Secrets are masked."""
    keeper = console.keeper
    with keeper.store(stale_ok=True) as store:
        exported = export(keeper, store, show_secrets)
        console.warn_if_stale(store)
    if console.as_json or form == "json":
        print_line(json.dumps(exported, ensure_ascii=False, indent=None if console.as_json else 2))
    else:
        print_line(as_markdown(keeper, exported, console.language).rstrip("\n"))
