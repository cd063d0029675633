"""Commands that only look: `status`, `doctor` and `health`."""

from dataclasses import asdict

import click

from jobs.cli.configuration import config_command
from jobs.cli.console import Console, command
from jobs.cli.plugin import plugin_command
from jobs.core.clock import system_clock, to_ms
from jobs.core.health import assess_health, read_status
from jobs.core.volume import Volume
from jobs.settings.sources import data_dir
from jobs.wording.problems import describe_health


@command("status")
def status_command(console: Console) -> None:
    """Show the diary, the store, each job, and the link to the status page."""
    from jobs.reports.status.overview import overview
    from jobs.reports.status.words import describe_overview
    from jobs.web.token import sign_in_link

    keeper = console.keeper
    found, link = overview(keeper), sign_in_link(keeper)
    lines = describe_overview(found, keeper.settings, console.language)
    console.show(
        found.as_json() | {"page": link}, lines + ([console.say("status.page", link=link)] if link else [])
    )


@command("doctor")
@click.option(
    "--model", "try_model", is_flag=True, help="Also send the model one request, with no memory in it."
)
def doctor_command(console: Console, try_model: bool) -> None:
    """Check the installation, and say how to fix what is wrong."""
    from jobs.core.log import Log
    from jobs.engine.keeper import Keeper
    from jobs.reports.doctor.examination import examine
    from jobs.settings.load import load

    findings = examine(Keeper(load(), Log()), try_model, console.language)
    lines = [
        console.say(
            "cli.finding",
            level=console.say(f"level.{found.level}"),
            check=console.say(f"check.{found.check}"),
            message=found.message,
        )
        for found in findings
    ]
    console.show([asdict(finding) for finding in findings], lines)
    if any(finding.level == "error" for finding in findings):
        raise SystemExit(1)


@command("health")
def health_command(console: Console) -> None:
    """Exit 0 if the runner is healthy or degraded, and 1 if it is not."""
    health = assess_health(read_status(Volume(data_dir())), to_ms(system_clock()))
    state = console.say(f"health.{health.state}").lower()
    console.show(health.as_json(), [state, *describe_health(health, console.language)])
    if health.failures:
        raise SystemExit(1)


COMMANDS = [status_command, config_command, doctor_command, health_command, plugin_command]
