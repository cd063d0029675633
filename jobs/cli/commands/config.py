"""`config` shows the settings, and `config import` takes them from the two old plugins."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

import click

from jobs.cli.console import Console, dry_run_option
from jobs.core.errors import UsageError
from jobs.core.install import in_image, settings_file, variable, variable_name
from jobs.core.volume import Volume
from jobs.settings.load import PAGE_EDITABLE, load, read_saved, save
from jobs.settings.parsing import WITHHELD, Expression, parse_settings
from jobs.settings.schema import FIELD_BY_KEY
from jobs.settings.sources import MAX_CONFIG_BYTES


@Console.command("import")
@click.argument("file", type=click.File("rb"))
@dry_run_option
def _import_command(console: Console, file: BinaryIO, dry_run: bool) -> None:
    """Take the two old plugins' settings from a DSH patch file. `-` reads standard input."""
    found = _read(file)
    withheld = [key for key in found if found[key] is WITHHELD]
    found = {key: value for key, value in found.items() if key not in withheld}
    current = load()
    volume = Volume(current.settings.data_dir)
    left_out = [key for key in found if key not in FIELD_BY_KEY or isinstance(found[key], Expression)]
    overridden = [key for key in found if current.sources.get(key) in ("environment", "file")]
    usable = {
        key: found[key] for key in found if key not in left_out + overridden and found[key] not in (None, "")
    }
    saved = {key: value for key, value in usable.items() if key in PAGE_EDITABLE}
    by_hand = {key: value for key, value in usable.items() if key not in saved}
    if dry_run:
        load(read_saved(volume) | saved)
    elif saved:
        save(volume, saved)

    lines = _section(console, "import_would_save" if dry_run else "import_saved", _as_yaml(saved))
    if in_image():
        lines += _section(console, "import_for_env", _as_env(by_hand))
        if "stateFile" in found:
            lines.append(console.say("note.import_state_file"))
    else:
        lines += _section(console, "import_for_file", _as_yaml(by_hand))
    not_taken = {"overridden": overridden, "left_out": left_out, "withheld": withheld}
    for note, names in not_taken.items():
        if names:
            lines.append(console.say(f"note.import_{note}", names=", ".join(names)))
    console.show({"saved": saved, "by_hand": by_hand, **not_taken, "dry_run": dry_run}, lines)


@Console.command("config", click.Group, commands=[_import_command], invoke_without_command=True)
def config_command(console: Console) -> None:
    """Show each setting and where its value comes from. Secrets are masked."""
    if click.get_current_context().invoked_subcommand:
        return
    configuration = load()
    values = {
        key: {"value": configuration.shown(key), "source": source}
        for key, source in configuration.sources.items()
    }
    values["TZ"] = {
        "value": str(configuration.settings.zone),
        "source": "environment" if variable("TZ") else "default",
    }
    lines = [f"{key:22} {entry['source']:12} {_as_text(entry['value'])}" for key, entry in values.items()]
    console.show(values, lines)


def _read(file: BinaryIO) -> dict[str, Any]:

    path = Path(getattr(file, "name", "-"))
    try:
        found = parse_settings(file, path, MAX_CONFIG_BYTES)
    except UsageError as error:
        if error.code != "config_shape":
            raise
        found = {}
    if all(value in (None, "") for value in found.values()):
        raise UsageError("config_no_rows", path=path)
    return found


def _section(console: Console, note: str, lines: list[str]) -> list[str]:
    return [console.say(f"note.{note}", path=settings_file()), *lines, ""] if lines else []


def _as_text(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _as_yaml(values: Mapping[str, Any]) -> list[str]:
    return [f"{key}: {_as_text(value)}" for key, value in values.items()]


def _as_env(values: Mapping[str, Any]) -> list[str]:

    # Compose takes what is in single quotes literally, a Windows path too.
    texts = {key: str(value).replace("'", "\\'") for key, value in values.items() if key != "stateFile"}
    return [f"{variable_name(key)}='{text}'" for key, text in texts.items()]
