"""Each setting with its source, and editing those that the page may change."""

from collections.abc import Mapping
from dataclasses import dataclass

from flask import Blueprint, abort, render_template, request, url_for
from flask.typing import ResponseReturnValue

from jobs.core.errors import UsageError
from jobs.core.install import variable_name
from jobs.settings import load
from jobs.settings.load import PAGE_EDITABLE, Configuration, refusals, save
from jobs.settings.schema import FIELD_BY_KEY, Settings
from jobs.settings.sources import config_path
from jobs.web.context import go_back, live, words
from jobs.web.notices import Notice, tell

blueprint = Blueprint("settings", __name__)

_REPLACING_LISTS = {"exemptKeywords": "extraExemptKeywords", "projectKeywords": "extraProjectKeywords"}
_MANY_LINES = ("questions", "diaryTemplate", "diaryGuide", *_REPLACING_LISTS, *_REPLACING_LISTS.values())
_CHOICES = {"language": ("zh", "en"), "llmScope": ("", "open", "all"), "purgeScope": ("all", "ours")}
_SECTIONS = {
    "triage": load.BRIEF_OPTIONS + load.TRIAGE_OPTIONS,
    # llmProvider has its own button, beside the words on what will be sent.
    "model": [key for key in load.MODEL_OPTIONS if key != "llmProvider"],
    "purge": load.PURGE_OPTIONS,
    "backup": load.BACKUP_OPTIONS,
    "diary": load.DIARY_OPTIONS,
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
    definition = Settings.model_fields[FIELD_BY_KEY[key]]
    choices = ("true", "false") if definition.annotation is bool else _CHOICES.get(key, ())
    # `[]` tells an emptied list from the built-in one, so a list with nothing built in needs none.
    value = configuration.shown(key)
    text = "" if value == [] and definition.default == () else _as_text(value)
    return Field(key, text, source, locked_by, choices, key in _MANY_LINES)


def _page(errors: Mapping[str, UsageError]) -> str:
    configuration = live().keeper.configuration
    sections = {name: [_field(configuration, key) for key in keys] for name, keys in _SECTIONS.items()}
    return render_template(
        "settings.html", sections=sections, errors=errors, replacing=_REPLACING_LISTS,
        provider=_field(configuration, "llmProvider"),
    )  # fmt: skip


@blueprint.get("/settings")
def show() -> ResponseReturnValue:
    return _page({})


def _tidy(text: str) -> str:
    return text.replace("\r\n", "\n").strip()


def _edits() -> dict[str, str | None]:
    """Only what differs from the form as it was shown, so that an older tab reverts nothing."""
    form, configuration = request.form, live().keeper.configuration
    edits: dict[str, str | None] = {}
    for key in form.keys() & FIELD_BY_KEY.keys():
        shown = form.get(f"was:{key}", _field(configuration, key).text)
        if _tidy(form[key]) != _tidy(shown):
            edits[key] = _tidy(form[key]) or None
    return edits | dict.fromkeys(form.getlist("reset"))


def _apply(edits: Mapping[str, str | None]) -> None:
    keeper = live().keeper
    keeper.configuration = save(keeper.volume, edits)
    keeper.log.emit("settings.saved", keys=sorted(edits))
    live().changed()


@blueprint.post("/settings")
def update() -> ResponseReturnValue:
    edits = _edits()
    if errors := refusals(edits):
        return _page(errors), 400
    _apply(edits)
    tell(Notice([words("page.saved")]))
    return go_back(url_for("settings.show"), request.form.get("reset", ""))


@blueprint.post("/settings/model")
def switch_model() -> ResponseReturnValue:
    choice = request.form["use"]
    if choice not in ("on", "off"):
        abort(400)
    _apply({"llmProvider": "dsh" if choice == "on" else None})
    tell(Notice([words(f"page.model_turned_{choice}")]))
    return go_back(url_for("settings.show"))
