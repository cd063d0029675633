"""Short texts for people, one catalogue a language. Keys are `section.name`."""

import tomllib
from functools import cache
from pathlib import Path

from jobs.host import on_host


@cache
def catalogue(language: str) -> dict[str, str]:
    sections = tomllib.loads(Path(__file__).with_name(f"{language}.toml").read_text("utf-8"))
    return {f"{section}.{name}": text for section, texts in sections.items() for name, text in texts.items()}


def say(language: str, key: str, /, **values: object) -> str:
    """A value named `reason` is a code, and is put into words too. Paths are shown as on the host."""
    values = {name: on_host(value) if isinstance(value, Path) else value for name, value in values.items()}
    if "reason" in values:
        values["reason"] = explain(language, str(values["reason"]))
    return catalogue(language)[key].format(**values)


def explain(language: str, reason: str) -> str:
    """A reason code in words. A code from another release stands for itself."""
    return catalogue(language).get(f"reason.{reason}", reason)
