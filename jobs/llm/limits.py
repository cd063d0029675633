"""When a request may go out: the day's budget, and the wait after a failure."""

from typing import Any

from jobs.core.clock import to_ms
from jobs.core.memory import digest
from jobs.engine.keeper import Keeper
from jobs.ledger.database import Ledger
from jobs.llm.providers.dsh import default_model, waiting_reason

FIRST_BACKOFF_SECONDS = 60
LONGEST_BACKOFF_SECONDS = 6 * 3600
NEEDS_A_PERSON = ("model_bad_key", "model_no_credit")


def model_id(keeper: Keeper) -> str:
    """Changes with the settings that choose the model, and with DSH's default model."""
    settings = keeper.settings
    if settings.llm_provider == "dsh":
        name = default_model(keeper)
        return digest("dsh", name) if name else "dsh"
    key = settings.llm_api_key.get_secret_value() if settings.llm_api_key else ""
    return digest(settings.llm_base_url, settings.llm_model, key)


def trouble(keeper: Keeper, ledger: Ledger) -> dict[str, Any] | None:
    """The model's last failure, unless it has answered since or its settings have changed."""
    model = model_id(keeper)
    if (reason := waiting_reason(keeper)) not in (None, "model_waiting"):  # a closed DSH is no failure
        return {"reason": reason, "failures": 0, "until": 0, "endpoint": model}
    found: dict[str, Any] | None = ledger.meta.get("model_trouble")
    return found if found and keeper.settings.has_model and found["endpoint"] == model else None


def reason_to_wait(keeper: Keeper, ledger: Ledger, backs_off: bool = True) -> str | None:
    """Why no request may go out now."""
    if _requests_today(keeper, ledger) >= keeper.settings.llm_daily_requests:
        return "model_budget"
    if not backs_off:
        return None
    failure = trouble(keeper, ledger)
    # The upper bound keeps a clock that was set back from stretching the wait.
    if failure and 0 < failure["until"] - to_ms(keeper.clock()) <= LONGEST_BACKOFF_SECONDS * 1000:
        return "model_backoff"
    return waiting_reason(keeper)


def count_requests(keeper: Keeper, ledger: Ledger, more: int) -> None:
    ledger.meta.set("model_day", [_today(keeper), max(0, _requests_today(keeper, ledger) + more)])


def back_off(keeper: Keeper, ledger: Ledger, reason: str, retry_after: float) -> None:
    failures = (trouble(keeper, ledger) or {}).get("failures", 0) + 1
    wait = min(max(retry_after, FIRST_BACKOFF_SECONDS * 2 ** min(failures - 1, 16)), LONGEST_BACKOFF_SECONDS)
    if reason in NEEDS_A_PERSON:
        wait = LONGEST_BACKOFF_SECONDS
    until = to_ms(keeper.clock()) + round(wait * 1000)
    record = {"reason": reason, "failures": failures, "until": until, "endpoint": model_id(keeper)}
    ledger.meta.set("model_trouble", record)


def end_backoff(keeper: Keeper, ledger: Ledger) -> None:
    """The runner then asks again at once."""
    if failure := ledger.meta.get("model_trouble"):
        ledger.meta.set("model_trouble", failure | {"until": to_ms(keeper.clock())})


def _today(keeper: Keeper) -> str:
    return keeper.clock().astimezone(keeper.settings.zone).date().isoformat()


def _requests_today(keeper: Keeper, ledger: Ledger) -> int:
    day, count = ledger.meta.get("model_day") or ("", 0)
    return int(count) if day == _today(keeper) else 0
