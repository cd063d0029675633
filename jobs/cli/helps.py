"""The list of commands in `--help`, and help in Chinese."""

import tomllib
from pathlib import Path
from typing import Any

import click

from jobs import wording


def summaries(language: str) -> dict[str, str]:
    """They stand apart from the commands, so that listing them loads none."""
    if language == "zh":
        return {
            name: _first_sentence(texts["about"]) for name, texts in _texts("zh").items() if "about" in texts
        }
    return _texts("en")


def put_help_in_chinese(command: click.Command, name: str) -> None:
    texts = _texts("zh")
    own = texts["common"] | texts[name]
    # click shortens a summary at spaces, which Chinese lacks.
    command.help, command.short_help = own["about"], _first_sentence(own["about"])
    for option in command.params:
        if isinstance(option, click.Option):
            option.help = own[option.opts[-1]]
    if isinstance(command, click.Group):
        for word, subcommand in command.commands.items():
            put_help_in_chinese(subcommand, f"{name} {word}")


def _first_sentence(chinese: str) -> str:
    return chinese.partition("。")[0]


def _texts(language: str) -> dict[str, Any]:
    return tomllib.loads(Path(wording.__file__).with_name(f"help.{language}.toml").read_text("utf-8"))
