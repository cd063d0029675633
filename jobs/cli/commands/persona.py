"""`persona list`, `use`, `tag` and `rewrite`."""

from dataclasses import asdict

import click

from jobs.cli.console import dry_run_option
from jobs.cli.keeper_console import KeeperConsole
from jobs.core.clock import to_ms
from jobs.core.errors import KeeperError
from jobs.core.health import is_running, read_status
from jobs.persona.assigning import assign_persona
from jobs.persona.rewrite import rewrite_persona
from jobs.persona.switch import list_personas, use_persona
from jobs.persona.tagging import tag_outgoing, tagging_waits
from jobs.reports.summary import describe_personas
from jobs.wording.problems import describe_error


@KeeperConsole.command("list")
def list_command(console: KeeperConsole) -> None:
    """Show each persona, its number of memories, and the current one."""
    with console.keeper.store() as store:
        personas = list_personas(store)
    console.show(asdict(personas), describe_personas(personas, console.language))


@KeeperConsole.command("use")
@click.argument("name", nargs=-1, required=True)
@click.option("--description", help="What the persona is like. It is kept, and told to the agent.")
@dry_run_option
def use_command(
    console: KeeperConsole, name: tuple[str, ...], description: str | None, dry_run: bool
) -> None:
    """Show only this persona's memories and the shared ones. `none` shows all."""
    console.show_run(use_persona(console.worker, " ".join(name), dry_run, description))
    if not dry_run:
        _tag_unless_served(console)


@KeeperConsole.command("tag")
@click.argument("memory_id", metavar="ID")
@click.argument("name", nargs=-1, required=True)
@dry_run_option
def tag_command(console: KeeperConsole, memory_id: str, name: tuple[str, ...], dry_run: bool) -> None:
    """Give an entry to this persona alone. `none` shares it among all."""
    console.show_run(assign_persona(console.worker, memory_id, " ".join(name), dry_run))


@KeeperConsole.command("rewrite")
@click.argument("name")
@click.argument("description", required=False, default="")
@dry_run_option
def rewrite_command(console: KeeperConsole, name: str, description: str, dry_run: bool) -> None:
    """Have the model copy the current persona's memories for a new one, and switch to it."""
    console.show_run(rewrite_persona(console.worker, name, description, dry_run))
    if not dry_run:
        _tag_unless_served(console)


def _tag_unless_served(console: KeeperConsole) -> None:
    """The switch is done and reported by now. A running `serve` does the tagging in the background."""
    keeper = console.worker
    try:
        while not is_running(read_status(keeper.volume), to_ms(keeper.clock())):
            with keeper.ledger() as ledger:
                if not tagging_waits(keeper, ledger):
                    return
            console.show_run(run := tag_outgoing(keeper, "manual"))
            if run.notes:
                return
    except KeeperError as error:
        click.echo(console.say("cli.warning", message=describe_error(error, console.language)), err=True)


persona_command = click.Group(
    "persona", [list_command, use_command, tag_command, rewrite_command], help="Switch between personas."
)
