"""Each setting with its source, and editing those that the page may change."""

import threading
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from flask import Blueprint, abort, render_template, request, url_for
from flask.typing import ResponseReturnValue

from jobs.brief.job import refresh_brief
from jobs.core.errors import KeeperError, UsageError
from jobs.reports.summary import one_line
from jobs.settings import load
from jobs.settings.load import PAGE_EDITABLE, Configuration, refusals, save
from jobs.settings.schema import FIELD_BY_KEY, Settings
from jobs.web.context import go_back, live, words
from jobs.web.notices import Notice, tell
from jobs.wording.catalogue import setting_place

blueprint = Blueprint("settings", __name__)

_REPLACING_LISTS = {"exemptKeywords": "extraExemptKeywords", "projectKeywords": "extraProjectKeywords"}
_KEYWORD_LISTS = (*_REPLACING_LISTS, *_REPLACING_LISTS.values())
_MANY_LINES = ("questions", "diaryTemplate", "diaryGuide", *_KEYWORD_LISTS)
_EMPTIED = "[]"
_CHOICES = {"language": ("zh", "en"), "llmScope": ("", "open", "all"), "purgeScope": ("all", "ours")}
_SECTIONS = {
    "brief": load.BRIEF_OPTIONS,
    "triage": load.TRIAGE_OPTIONS,
    # llmProvider has its own button, beside the words on what will be sent.
    "model": [key for key in load.MODEL_OPTIONS if key != "llmProvider"],
    "purge": load.PURGE_OPTIONS,
    "backup": load.BACKUP_OPTIONS,
    "diary": load.DIARY_OPTIONS,
    "fixed": [key for key in FIELD_BY_KEY if key not in PAGE_EDITABLE],
}
_saving = threading.Lock()


@dataclass(frozen=True)
class Field:
    key: str
    text: str
    source: str
    locked_by: str  # where to change it, if not here
    choices: tuple[str, ...]
    many_lines: bool


@dataclass(frozen=True)
class _Change:
    key: str
    shown: str  # when the form was made
    typed: str
    now: str

    @property
    def fields(self) -> dict[str, str]:
        return {self.key: self.typed, f"was:{self.key}": self.shown}

    @property
    def would_overwrite(self) -> bool:
        """Whether a value that was saved elsewhere, and that this form never showed, would be lost."""
        return self.now not in (self.shown, self.typed) and not self._is_list_of_words

    @property
    def value(self) -> str:
        """In a list of keywords, the words added or removed elsewhere stay so."""
        if self.now == self.shown or not self._is_list_of_words:
            return self.typed
        shown, typed, now = (text.splitlines() for text in (self.shown, self.typed, self.now))
        removed = set(shown) - set(typed)
        added = [word for word in typed if word not in shown]
        return "\n".join(dict.fromkeys(word for word in now + added if word not in removed))

    @property
    def _is_list_of_words(self) -> bool:
        return self.key in _KEYWORD_LISTS and _EMPTIED not in (self.shown, self.typed, self.now)


def _as_text(value: object) -> str:
    if isinstance(value, list):
        return "\n".join(value) or _EMPTIED
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def _field(configuration: Configuration, key: str) -> Field:
    source = configuration.sources[key]
    is_locked = source in ("environment", "file") or key not in PAGE_EDITABLE
    locked_by = setting_place(configuration.settings.language, key) if is_locked else ""
    definition = Settings.model_fields[FIELD_BY_KEY[key]]
    choices = ("true", "false") if definition.annotation is bool else _CHOICES.get(key, ())
    # `[]` tells an emptied list from the built-in one, so a list with nothing built in needs none.
    value = configuration.shown(key)
    text = "" if value == [] and definition.default == () else _as_text(value)
    return Field(key, text, source, locked_by, choices, key in _MANY_LINES)


def _page(errors: Mapping[str, UsageError], typed: Mapping[str, str]) -> str:
    configuration = live().keeper.configuration
    sections = {name: [_field(configuration, key) for key in keys] for name, keys in _SECTIONS.items()}
    return render_template(
        "settings.html", sections=sections, errors=errors, typed=typed, replacing=_REPLACING_LISTS,
        provider=_field(configuration, "llmProvider"),
    )  # fmt: skip


@blueprint.get("/settings")
def show() -> ResponseReturnValue:
    return _page({}, {})


def _tidy(text: str) -> str:
    return text.replace("\r\n", "\n").strip()


def _changed_fields(configuration: Configuration) -> list[_Change]:
    """Only what differs from the form as it was shown, so that an older tab reverts nothing."""
    changes = []
    for key in request.form.keys() & FIELD_BY_KEY.keys():
        now = _field(configuration, key).text
        texts = request.form.get(f"was:{key}", now), request.form[key], now
        changes.append(_Change(key, *map(_tidy, texts)))
    return [change for change in changes if change.typed != change.shown]


def _apply(edits: Mapping[str, str | None]) -> None:
    keeper = live().keeper
    keeper.configuration = save(keeper.volume, edits)
    keeper.log.emit("settings.saved", keys=sorted(edits))
    live().changed()
    if keeper.settings.wants_store and edits.keys() & {*load.BRIEF_OPTIONS, "language"}:
        with suppress(KeeperError, OSError):  # the settings are saved, and the runner reports this failure
            refresh_brief(keeper)


def _reset(key: str, changes: list[_Change]) -> ResponseReturnValue:
    _apply({key: None})
    unsaved = [change for change in changes if change.key != key]
    lines = [words("page.was_reset", name=key)]
    if unsaved:
        names = words("page.list_separator").join(sorted(change.key for change in unsaved))
        lines.append(words("page.not_saved_yet", names=names))
    tell(Notice(lines, unsent={name: text for change in unsaved for name, text in change.fields.items()}))
    return go_back(url_for("settings.show"), key)


def _save(changes: list[_Change]) -> ResponseReturnValue:
    edits = {change.key: change.value or None for change in changes}
    errors = refusals(edits)
    typed = {name: text for change in changes for name, text in change.fields.items()}
    for change in changes:
        if change.would_overwrite and change.key not in errors:
            errors[change.key] = UsageError("setting_changed_since", value=one_line(change.now, 200) or "—")
            typed[f"was:{change.key}"] = change.now  # it has now been shown, so a second Save replaces it
    if errors:
        return _page(errors, typed), 400
    _apply(edits)
    tell(Notice([words("page.saved")]))
    return go_back(url_for("settings.show"))


@blueprint.post("/settings")
def update() -> ResponseReturnValue:
    with _saving:
        changes = _changed_fields(load.load())
        return _reset(request.form["reset"], changes) if "reset" in request.form else _save(changes)


@blueprint.post("/settings/model")
def switch_model() -> ResponseReturnValue:
    choice = request.form["use"]
    if choice not in ("on", "off"):
        abort(400)
    _apply({"llmProvider": "dsh" if choice == "on" else None})
    tell(Notice([words(f"page.model_turned_{choice}")]))
    return go_back(url_for("settings.show"))
