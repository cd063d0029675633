"""`health`. Its imports stay light, since a container runs it every minute."""

from jobs.cli.console import Console
from jobs.core.clock import system_clock, to_ms
from jobs.core.health import assess_health, read_status
from jobs.core.volume import Volume
from jobs.settings.sources import data_dir
from jobs.wording.problems import describe_health


@Console.command("health")
def health_command(console: Console) -> None:
    """Exit 0 if the runner is healthy or degraded, and 1 if it is not."""
    health = assess_health(read_status(Volume(data_dir())), to_ms(system_clock()))
    state = console.say(f"health.{health.state}").lower()
    console.show(health.as_json(), [state, *describe_health(health, console.language)])
    if health.failures:
        raise SystemExit(1)
