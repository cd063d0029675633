"""Every setting, with its default and its limits."""

import re
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from cronsim import CronSim, CronSimError
from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, field_validator
from pydantic.alias_generators import to_camel
from pydantic_core import PydanticCustomError
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict

from jobs.core.host import as_mounted
from jobs.core.install import DEFAULT_DATA_DIR, unquoted
from jobs.settings.mneme_folder import find_memory_dir
from jobs.settings.sources import cli_language

DEEPSEEK_URL = "https://api.deepseek.com"
MAX_DAYS = 36_500
DAY_MS = 86_400_000


_QUOTED = r""""[^"]*"|'[^']*'"""
_QUOTED_LIST = re.compile(rf"\[\s*(?:(?:{_QUOTED})\s*(?:,\s*|(?=\])))*\]")
_SWITCH_WORDS = dict.fromkeys(("开", "開", "开启", "開啟", "是"), True) | dict.fromkeys(
    ("关", "關", "关闭", "關閉", "否"), False
)


def _items(separators: str) -> BeforeValidator:
    def split(value: Any) -> Any:
        if isinstance(value, str):
            value = _split(value.strip(), separators)
        if isinstance(value, list | tuple):
            return tuple(
                item.strip() if isinstance(item, str) else item for item in value if str(item).strip()
            )
        return value

    return BeforeValidator(split)


def _split(text: str, separators: str) -> list[str]:
    if _QUOTED_LIST.fullmatch(text):
        return [item[1:-1] for item in re.findall(_QUOTED, text)]
    # Where an item may hold a comma, square brackets around bare text are part of the item.
    if "," in separators and (listed := re.fullmatch(r"\[([^][]*)\]", text)):
        text = listed[1]
    return [unquoted(part) for part in re.split(f"[{separators}]", text)]


def _switch_word(value: Any) -> Any:
    return _SWITCH_WORDS.get(value.strip(), value) if isinstance(value, str) else value


def _cron(line: str) -> str:
    try:
        next(CronSim(line, datetime.now(UTC)))
    except (CronSimError, StopIteration):
        raise PydanticCustomError("cron", "not a cron line") from None
    return line


def _url(value: SecretStr | str) -> SecretStr | str:
    with suppress(ValueError):
        parts = urlsplit(value.get_secret_value() if isinstance(value, SecretStr) else value)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return value
    raise PydanticCustomError("url", "not an address")


def _key(value: SecretStr) -> SecretStr:
    if not re.fullmatch(r"[!-~]+", value.get_secret_value()):
        raise PydanticCustomError("key", "not a key")
    return value


def _file_name(name: str) -> str:
    if re.search(r"[/\\\0]", name) or name.startswith(".") or not name.endswith(".md"):
        raise PydanticCustomError("file_name", "not a file name")
    return name


def _located(path: Path) -> Path:
    try:
        return path.expanduser().absolute()
    except RuntimeError:
        raise PydanticCustomError("home", "no such user") from None


Place = Annotated[Path, AfterValidator(_located)]
Cron = Annotated[str, AfterValidator(_cron)]
Lines = Annotated[tuple[str, ...], _items("\r\n")]
Keywords = Annotated[tuple[str, ...], _items("\r\n,，、;；")]
Days = Annotated[int, Field(ge=1, le=MAX_DAYS)]
SecretUrl = Annotated[SecretStr, AfterValidator(_url)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="KEEPER_",
        enable_decoding=False,
        frozen=True,
        coerce_numbers_to_str=True,
        str_strip_whitespace=True,
        arbitrary_types_allowed=True,
    )

    data_dir: Place = Path(DEFAULT_DATA_DIR)
    language: Literal["zh", "en"] = "zh"
    cli_language: Literal["zh", "en"] = Field(default_factory=cli_language)
    zone: tzinfo = UTC  # from the plain variable TZ

    diary_dir: Place | None = None
    diary_dir_on_host: str = ""
    state_file: Place | None = None
    question: str = ""
    questions: Lines | None = None
    person: str = "ta"
    self: str = ""
    intimate_mode: bool = False
    memory_injection: bool = True
    cache_ms: int = Field(30_000, ge=0, le=DAY_MS)
    order: int = 900
    session_id: str = ""
    auto_init: bool = False
    init_file_name: Annotated[str, AfterValidator(_file_name)] = "{{date}}-日记.md"
    diary_template: str = ""
    diary_guide: Annotated[bool | str, Field(union_mode="left_to_right"), BeforeValidator(_switch_word)] = (
        True
    )
    memory_setup: bool = False

    memory_dir: Place = Field(default_factory=find_memory_dir)
    store_access: Literal["auto", "direct", "plugin"] = "auto"
    enabled: bool = True
    debounce_ms: int = Field(5000, ge=0, le=DAY_MS)
    trigger_threshold_count: int = Field(3, ge=1)
    trigger_threshold_chars: int = Field(3000, ge=1)
    triage_cron: Cron = "0 3 * * *"
    archive_low_importance: bool = True
    archive_expired: bool = True
    expiry_grace_days: int = Field(7, ge=0, le=MAX_DAYS)
    min_dice: float = Field(0.62, gt=0, le=1)
    extra_exempt_keywords: Keywords = ()
    extra_project_keywords: Keywords = ()
    exempt_keywords: Keywords | None = None
    project_keywords: Keywords | None = None
    llm_provider: Literal["endpoint", "dsh"] = "endpoint"
    llm_scope: Literal["open", "all"] | None = None
    llm_fallback: bool = True
    llm_batch_size: int = Field(8, ge=1, le=100)
    llm_daily_requests: int = Field(100, ge=0)
    llm_timeout_ms: int = Field(60_000, ge=100, le=600_000)
    llm_base_url: Annotated[str, AfterValidator(_url)] = DEEPSEEK_URL
    llm_model: str = "deepseek-flash"
    llm_api_key: Annotated[SecretStr, AfterValidator(_key)] | None = None
    purge_days: Days = 30
    purge_on_schedule: bool = False
    purge_cron: Cron = "30 3 * * *"
    purge_scope: Literal["all", "ours"] = "all"
    purge_max_importance: int = Field(5, ge=0, le=5)
    snapshot_days: Days = 14
    history_days: Days = 180
    allow_unsafe_mount: bool = False

    brief_chars: int = Field(6000, ge=0, le=100_000)
    recall_entries: int = Field(6, ge=0, le=50)
    weekly_notice: bool = True

    backup_dir: Place | None = None
    backup_cron: Cron = "0 4 * * *"
    backup_keep_daily: int = Field(7, ge=0, le=MAX_DAYS)
    backup_keep_weekly: int = Field(4, ge=0, le=MAX_DAYS)
    backup_keep_monthly: int = Field(12, ge=0, le=MAX_DAYS)

    http_host: str = "127.0.0.1"
    http_port: int = Field(8770, ge=0, le=65535)
    http_allowed_hosts: Keywords = ()
    log_titles: bool = False
    triage_ping_url: SecretUrl | None = None
    purge_ping_url: SecretUrl | None = None
    backup_ping_url: SecretUrl | None = None

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        # `load` reads each source by itself, so that it can say where a value came from.
        return (init_settings,)

    @field_validator("diary_dir_on_host")
    @classmethod
    def _as_dsh_sees_it(cls, path: str) -> str:
        path = as_mounted(path)
        return str(Path.home()) + path[1:] if path.startswith(("~/", "~\\")) else path

    @property
    def has_endpoint(settings) -> bool:  # `self` names a setting in this class
        return settings.llm_api_key is not None or "llm_base_url" in settings.model_fields_set

    @property
    def has_model(settings) -> bool:
        return settings.has_endpoint or settings.llm_provider == "dsh"

    @property
    def triage_asks_model(settings) -> bool:
        return settings.has_model and settings.llm_fallback

    @property
    def model_reads_all(settings) -> bool:
        return settings.llm_scope == "all" if settings.llm_scope else settings.llm_provider == "dsh"

    @property
    def wants_store(settings) -> bool:
        """False for a diary-only user: no memoryDir given, and no store in the default place."""
        diary_only = settings.diary_dir is not None and "memory_dir" not in settings.model_fields_set
        return not diary_only or settings.memory_dir.exists()


FIELD_BY_KEY = {to_camel(field): field for field in Settings.model_fields if field != "zone"}
