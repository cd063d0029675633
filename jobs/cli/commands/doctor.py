"""`doctor`."""

from dataclasses import asdict

import click

from jobs.cli.console import Console
from jobs.core.log import Log
from jobs.engine.keeper import Keeper
from jobs.reports.doctor.examination import Finding, examine
from jobs.settings.load import load


@Console.command("doctor")
@click.option(
    "--model", "try_model", is_flag=True, help="Also send the model one request, with no memory in it."
)
def doctor_command(console: Console, try_model: bool) -> None:
    """Check the installation, and say how to fix what is wrong."""
    findings = examine(Keeper(load(), Log()), try_model, console.language)
    console.show([asdict(finding) for finding in findings], describe_findings(console, findings))
    if any(finding.level == "error" for finding in findings):
        raise SystemExit(1)


def describe_findings(console: Console, findings: list[Finding]) -> list[str]:
    return [
        console.say(
            "cli.finding",
            level=console.say(f"level.{found.level}"),
            check=console.say(f"check.{found.check}"),
            message=found.message,
        )
        for found in findings
    ]
