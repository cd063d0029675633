"""The command reference in docs/commands.md. To write it again: uv run python -m tests.support.reference"""

import re

import click

from jobs.cli.main import cli
from tests.support.world import ROOT

PAGE = ROOT / "docs" / "commands.md"
_GENERATED = re.compile(r"(?<=<!-- generated from --help -->\n).*(?=<!-- end -->)", re.DOTALL)


def named_commands(group, name=""):
    context = click.Context(group)
    for word in group.list_commands(context):
        command, full_name = group.get_command(context, word), f"{name} {word}".strip()
        yield full_name, command
        if isinstance(command, click.Group):
            yield from named_commands(command, full_name)


def with_reference(page):
    rows = ["| Command | Option | Does |", "|---|---|---|"]
    for name, command in named_commands(cli):
        if isinstance(command, click.Group) and not command.invoke_without_command:
            continue
        context = click.Context(command)
        arguments = [word for parameter in command.params for word in parameter.get_usage_pieces(context)]
        rows.append(_row(f"`{' '.join([name, *arguments])}`", "", command.help))
        options = filter(
            None,
            (
                parameter.get_help_record(context)
                for parameter in command.params
                if isinstance(parameter, click.Option)
            ),
        )
        rows += [_row("", f"`{flags}`", text) for flags, text in options if flags != "--json"]
    return _GENERATED.sub(lambda _: "\n" + "\n".join(rows) + "\n\n", page)


def _row(*cells):
    return "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in cells) + " |"


if __name__ == "__main__":
    PAGE.write_text(with_reference(PAGE.read_text("utf-8")), "utf-8")
