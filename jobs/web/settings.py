"""Each setting with its source, and editing those that the page may change."""

from dataclasses import dataclass

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from jobs.errors import UsageError
from jobs.settings.load import DIARY_OPTIONS, PAGE_EDITABLE, STORE_OPTIONS, Configuration, save, variable_name
from jobs.settings.schema import FIELD_BY_KEY, Settings
from jobs.settings.sources import config_path
from jobs.web.live import live, words

blueprint = Blueprint("settings", __name__)

_MANY_LINES = ("questions", "diaryTemplate", "diaryGuide", "exemptKeywords", "projectKeywords")
_SECTIONS = {
    "diary": DIARY_OPTIONS,
    "store": STORE_OPTIONS,
    "fixed": [key for key in FIELD_BY_KEY if key not in PAGE_EDITABLE],
}


@dataclass(frozen=True)
class Field:
    key: str
    text: str
    source: str
    locked_by: str  # where to change it, if not here
    choices: tuple[str, ...]
    many_lines: bool


def _as_text(value: object) -> str:
    if isinstance(value, list):
        return "\n".join(value) or "[]"
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def _field(configuration: Configuration, key: str) -> Field:
    source = configuration.sources[key]
    places = {"environment": variable_name(key), "file": str(config_path())}
    locked_by = places.get(source, "" if key in PAGE_EDITABLE else variable_name(key))
    is_switch = Settings.model_fields[FIELD_BY_KEY[key]].annotation is bool
    choices = ("true", "false") if is_switch else ("zh", "en") if key == "language" else ()
    return Field(key, _as_text(configuration.shown(key)), source, locked_by, choices, key in _MANY_LINES)


def _page(error: UsageError | None = None) -> str:
    keeper = live().keeper
    sections = {name: [_field(keeper.configuration, key) for key in keys] for name, keys in _SECTIONS.items()}
    return render_template("settings.html", sections=sections, error=error, zone=keeper.settings.zone)


@blueprint.get("/settings")
def show() -> ResponseReturnValue:
    return _page()


@blueprint.post("/settings")
def update() -> ResponseReturnValue:
    keeper = live().keeper
    typed = {
        key: text.replace("\r\n", "\n").strip() for key, text in request.form.items() if key in FIELD_BY_KEY
    }
    edits = {
        key: text or None for key, text in typed.items() if text != _as_text(keeper.configuration.shown(key))
    }
    try:
        keeper.configuration = save(keeper.volume, edits)
    except UsageError as error:
        return _page(error), 400
    keeper.log.emit("settings.saved", keys=sorted(edits))
    live().changed()
    flash(words("page.saved"))
    return redirect(url_for("settings.show"), 303)
