"""`status`."""

from jobs.cli.keeper_console import KeeperConsole
from jobs.reports.status.overview import overview
from jobs.reports.status.words import describe_overview
from jobs.web.token import sign_in_link


@KeeperConsole.command("status")
def status_command(console: KeeperConsole) -> None:
    """Show the diary, the store, each job, and the link to the status page."""
    keeper = console.keeper
    found, link = overview(keeper), sign_in_link(keeper)
    lines = describe_overview(found, keeper.settings, console.language)
    console.show(
        found.as_json() | {"page": link}, lines + ([console.say("status.page", link=link)] if link else [])
    )
