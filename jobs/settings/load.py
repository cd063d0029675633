"""Settings from their sources, in order of precedence, with a record of which source won."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import tzinfo
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal
from zoneinfo import ZoneInfo

import tzlocal
from pydantic import SecretStr, ValidationError
from pydantic.alias_generators import to_camel
from pydantic_settings import EnvSettingsSource

from jobs.core.errors import UsageError
from jobs.core.files import replace_json
from jobs.core.install import in_image, unquoted, variable, variable_name
from jobs.core.volume import Volume
from jobs.settings.mneme_folder import find_memory_dir, has_store
from jobs.settings.schema import FIELD_BY_KEY, Settings
from jobs.settings.sources import config_path, data_dir, file_values, read_settings_file

Source = Literal["environment", "file", "page", "default"]

DIARY_OPTIONS = (
    "language", "question", "questions", "person", "self", "intimateMode", "memoryInjection", "cacheMs",
    "order", "sessionId", "autoInit", "diaryTemplate", "diaryGuide", "memorySetup",
)  # fmt: skip
TRIAGE_OPTIONS = (
    "enabled", "debounceMs", "triggerThresholdCount", "triggerThresholdChars", "triageCron",
    "archiveLowImportance", "archiveExpired", "expiryGraceDays", "minDice", "extraExemptKeywords",
    "extraProjectKeywords", "exemptKeywords", "projectKeywords",
)  # fmt: skip
MODEL_OPTIONS = ("llmProvider", "llmScope", "llmFallback", "llmBatchSize", "llmDailyRequests")
PURGE_OPTIONS = (
    "purgeDays", "purgeOnSchedule", "purgeCron", "purgeScope", "purgeMaxImportance", "snapshotDays", "historyDays",
)  # fmt: skip
BRIEF_OPTIONS = ("briefChars", "recallEntries", "weeklyNotice")
STORE_OPTIONS = BRIEF_OPTIONS + TRIAGE_OPTIONS + MODEL_OPTIONS + PURGE_OPTIONS
BACKUP_OPTIONS = ("backupCron", "backupKeepDaily", "backupKeepWeekly", "backupKeepMonthly")
# Never a path, an address or a key: the page must not be able to send memories elsewhere.
PAGE_EDITABLE = DIARY_OPTIONS + STORE_OPTIONS + BACKUP_OPTIONS
# pydantic explains in English only, so each of its error types has a code of ours.
_REFUSALS = {
    "int_parsing": "setting_not_whole",
    "float_parsing": "setting_not_number",
    "greater_than": "setting_not_above",
    "greater_than_equal": "setting_too_small",
    "less_than_equal": "setting_too_large",
    "cron": "setting_not_cron",
    "int_parsing_size": "setting_not_whole",
    "bool_parsing": "setting_not_choice",
    "literal_error": "setting_not_choice",
    "int_from_float": "setting_not_whole",
    "finite_number": "setting_not_number",
    "url": "setting_not_url",
    "key": "setting_not_key",
    "file_name": "setting_not_file_name",
    "home": "setting_not_home",
}


@dataclass(frozen=True)
class Configuration:
    settings: Settings
    sources: Mapping[str, Source]

    def with_memory_dir(self, folder: Path) -> "Configuration":
        """As if mneme's store had been found there."""
        settings = self.settings.model_copy(update={"memory_dir": folder})
        settings.model_fields_set.intersection_update(self.settings.model_fields_set)
        return replace(self, settings=settings)

    def with_new_store(self) -> "Configuration | None":
        """mneme makes its first store when it starts, which can be after us, and in either of its usual folders."""
        if self.sources["memoryDir"] != "default" or has_store(self.settings.memory_dir):
            return None
        return self.with_memory_dir(found) if has_store(found := find_memory_dir()) else None

    def shown(self, key: str) -> Any:
        """A value fit to print: plain JSON, with secrets masked."""
        value = getattr(self.settings, FIELD_BY_KEY[key])
        if isinstance(value, SecretStr) or (key == "llmBaseUrl" and set(value) & set("@?")):
            return "********"
        if isinstance(value, tuple):
            return list(value)
        return value if isinstance(value, bool | int | float | None) else str(value)


def load(saved: Mapping[str, Any] | None = None) -> Configuration:
    """`saved` stands in for the values saved from the page, to try new ones before they are written."""
    path = config_path()
    layers: dict[Source, Mapping[str, Any]] = {
        "page": read_saved(Volume(data_dir())) if saved is None else saved,
        "file": _known(file_values(), FIELD_BY_KEY, str(path)),
        "environment": _environment(),
    }
    values: dict[str, Any] = {}
    sources: dict[str, Source] = dict.fromkeys(FIELD_BY_KEY, "default")
    for source, layer in layers.items():
        for key, value in layer.items():
            if value is not None and value != "":
                values[FIELD_BY_KEY[key]], sources[key] = value, source
    try:
        return Configuration(Settings(zone=_zone(), **values), sources)
    except ValidationError as error:
        problem = error.errors()[0]
        key = to_camel(str(problem["loc"][0]))
        code, limits = _REFUSALS.get(problem["type"]), problem.get("ctx", {})
        if saved is not None and sources[key] == "page" and code:
            raise UsageError(code, name=key, **limits) from None
        choices = limits.get("expected", "true, false").replace(" or ", ", ").replace("'", "")
        cause, where = f"cause.{code or 'setting_wrong_kind'}", _place(key, sources)
        raise UsageError(
            "setting_invalid", name=key, where=where, cause_key=cause, choices=choices, **limits
        ) from None


def read_saved(volume: Volume) -> dict[str, Any]:
    path = volume.saved_settings
    if not path.exists() or not path.read_bytes().strip():
        return {}
    return _known(read_settings_file(path), PAGE_EDITABLE, str(path))


def refusals(edits: Mapping[str, Any]) -> dict[str, UsageError]:
    """Why `save` would refuse each of these values."""
    found = {}
    for key, value in _known(edits, PAGE_EDITABLE, "page").items():
        try:
            load({key: value})
        except UsageError as error:
            found[key] = error
    return found


def save(volume: Volume, edits: Mapping[str, Any]) -> Configuration:
    """Validate and keep values from the page. None puts a key back to its default."""
    with volume.locked("settings"):
        merged = read_saved(volume) | _known(edits, PAGE_EDITABLE, "page")
        saved = {key: value for key, value in merged.items() if value is not None}
        configuration = load(saved)
        if locked := [key for key in edits if configuration.sources[key] in ("environment", "file")]:
            raise UsageError("setting_locked", name=locked[0], where=_place(locked[0], configuration.sources))
        replace_json(volume.saved_settings, {key: configuration.shown(key) for key in saved})
    return configuration


def _place(key: str, sources: Mapping[str, Source]) -> str | Path | None:
    """Where the value of `key` was written."""
    in_environment = f".env: {variable_name(key)}" if in_image() else variable_name(key)
    return {"environment": in_environment, "file": config_path(), "page": "settings.json"}.get(sources[key])


def _environment() -> dict[str, Any]:
    ours = {name: value for name, value in os.environ.items() if name.startswith("KEEPER_")}
    _known(ours, [*map(variable_name, FIELD_BY_KEY), "KEEPER_CONFIG"], "environment")
    values = EnvSettingsSource(Settings)()
    return {key: unquoted(values[field]) for key, field in FIELD_BY_KEY.items() if field in values}


def _known(values: Mapping[str, Any], names: Iterable[str], where: str) -> dict[str, Any]:
    names = list(names)
    for name in values:
        if name not in names:
            nearest = get_close_matches(name, names, n=1, cutoff=0)[0]
            raise UsageError("setting_unknown", name=name, where=where, nearest=nearest)
    return dict(values)


def _zone() -> tzinfo:
    name = variable("TZ").removeprefix(":")
    try:
        return ZoneInfo(name) if name and not name.startswith("/") else tzlocal.get_localzone()
    except (KeyError, ValueError, OSError):
        raise UsageError("zone_unknown", name=name) from None
