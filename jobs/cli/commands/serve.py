"""`serve`."""

import click

from jobs.cli.serving import run_until_stopped


@click.command("serve")
def serve_command() -> None:
    """Run the scheduler until it is stopped."""
    run_until_stopped()
