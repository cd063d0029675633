"""Short texts for people, in a folder for each language and a file for each area. Keys are `section.name`."""

import tomllib
from functools import cache
from pathlib import Path

from jobs.core.host import on_host


@cache
def catalogue(language: str) -> dict[str, str]:
    return {
        f"{section}.{name}": text
        for path in sorted(Path(__file__).with_name(language).glob("*.toml"))
        for section, texts in tomllib.loads(path.read_text("utf-8")).items()
        for name, text in texts.items()
    }


def say(language: str, key: str, /, **values: object) -> str:
    """A value named `reason` is a code, and is put into words too. Paths are shown as on the host."""
    values = {name: on_host(value) if isinstance(value, Path) else value for name, value in values.items()}
    if "reason" in values:
        values["reason"] = explain(language, str(values["reason"]))
    return catalogue(language)[key].format(**values)


def explain(language: str, reason: str, action: str = "") -> str:
    """A reason code in words, which may depend on the action. A code from another release stands for itself."""
    texts = catalogue(language)
    return texts.get(f"reason.{action}_{reason}") or texts.get(f"reason.{reason}", reason)
