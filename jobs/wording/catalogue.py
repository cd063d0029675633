"""Short texts for people, in a folder for each language and a file for each area. Keys are `section.name`."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from jobs.core.host import on_host
from jobs.core.install import in_image, install_kind, settings_file, variable, variable_name

_UNDER_COMPOSE = {
    "keeper": "docker compose exec keeper dsh-keeper",
    "keeper_when_stopped": "docker compose run --rm keeper",
}


@cache
def catalogue(language: str) -> dict[str, str]:
    return {
        f"{section}.{name}": text
        for path in sorted(Path(__file__).with_name(language).glob("*.toml"))
        for section, texts in tomllib.loads(path.read_text("utf-8")).items()
        for name, text in texts.items()
    }


def say(language: str, key: str, /, **values: object) -> str:
    """A value named `reason` is a code, and is put into words too. Paths are shown as on the host.

    A command in backticks is shown as this install runs it, and the blanks of advice.toml need no value.
    """
    values = {name: on_host(value) if isinstance(value, Path) else value for name, value in values.items()}
    if "reason" in values:
        values["reason"] = explain(language, str(values["reason"]))
    text = catalogue(language)[key].replace("`dsh-keeper ", "`{keeper} ")
    return text.format_map(_Blanks(language, values))


def explain(language: str, reason: str, action: str = "") -> str:
    """A reason code in words, which may depend on the action. A code from another release stands for itself."""
    texts = catalogue(language)
    return texts.get(f"reason_to_{action}.{reason}") or texts.get(f"reason.{reason}", reason)


class _Blanks(dict[str, object]):
    def __init__(self, language: str, values: dict[str, object]) -> None:
        super().__init__(values)
        self._language = language

    def __missing__(self, name: str) -> object:
        if name == "setting":
            return _SettingPlace(self._language)
        if name in _UNDER_COMPOSE:
            return _UNDER_COMPOSE[name] if in_image() else "dsh-keeper"
        texts = catalogue(self._language)
        return texts.get(f"advice_{install_kind()}.{name}", texts[f"advice.{name}"])


@dataclass(frozen=True)
class _SettingPlace:
    language: str

    def __format__(self, setting: str) -> str:
        return setting_place(self.language, *setting.split("=", 1))


def setting_place(language: str, key: str, value: str = "") -> str:
    """The setting as this install spells it, and where to write it."""
    name = variable_name(key)
    if not in_image() and not variable(name):
        written = f"`{key}: {value}`" if value else key
        return say(language, "setting_place.file", name=written, file=settings_file())
    written = f"`{name}={value}`" if value else name
    return say(
        language, f"setting_place.{'file' if in_image() else 'environment'}", name=written, file=".env"
    )
