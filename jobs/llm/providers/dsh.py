"""One request to DSH's own model, which the plugin carries through the volume's `model` folder.

The runner writes ID.ask. Whoever creates ID.claim owns the request, and the plugin that does writes ID.reply.
With no taker the runner leaves `waiting`, which the next plugin to look renames to `returned`.
Neither side reads the other's clock.
"""

import json
import time
import uuid
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel

from jobs.core.files import PRIVATE_FILE, PRIVATE_FOLDER, replace_json
from jobs.core.health import read_status
from jobs.engine.keeper import Keeper
from jobs.llm.failures import ModelFailure, failure_of
from jobs.llm.replies import MAX_REPLY_BYTES, Completion, token_count

FORMAT = 1
PICKUP_SECONDS = 5.0
POLL_SECONDS = 0.05
ABANDONED_SECONDS = 3600
# With these, the request never left the volume.
NOT_CARRIED = ("model_waiting", "model_plugin_outdated", "model_dsh_no_service")

_BY_CODE = {
    "QUOTA": "no_credit", "RATE_LIMIT": "rate_limited", "CONTEXT_WINDOW_EXCEEDED": "too_long",
    "EMPTY_RESPONSE": "blank_reply", "TIMEOUT": "timeout", "ABORTED": "timeout", "STREAM_CLOSED": "cut_off",
    "MISSING_CREDENTIAL": "bad_key", "INVALID_CREDENTIAL": "bad_key", "NO_ADAPTER": "missing",
    "UNKNOWN_MODEL": "missing", "TRANSPORT": "unreachable",
}  # fmt: skip
_STATUS_BY_CODE = {"AUTH": 403, "INVALID_REQUEST": 400}  # some of DSH's providers report no status


class _FromPlugin(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)


class _Plugin(_FromPlugin):
    """plugin.json"""

    has_model: bool
    model: str | None = None


class _Failure(_FromPlugin):
    code: str | int | None = None
    status: int | None = None
    message: str | None = None
    provider_retry_after_ms: float | None = None


class _Reply(_FromPlugin):
    text: str = ""
    finish: str | None = None
    prompt_tokens: object = None
    completion_tokens: object = None
    failure: _Failure | None = None


def default_model(keeper: Keeper) -> str | None:
    """The model that DSH would ask, as the plugin last saw it."""
    with suppress(OSError, ValidationError):
        return _plugin(keeper).model
    return None


def _plugin(keeper: Keeper) -> _Plugin:
    return _Plugin.model_validate_json((keeper.volume.model_exchange / "plugin.json").read_bytes())


def mark_waiting(keeper: Keeper) -> None:
    """Leave word that questions wait, so that `dsh_returned` comes true."""
    keeper.volume.model_exchange.mkdir(PRIVATE_FOLDER, exist_ok=True)
    (keeper.volume.model_exchange / "waiting").touch(PRIVATE_FILE)


def waits_for_dsh(keeper: Keeper) -> bool:
    """Whether a request found no taker, and no plugin has looked since."""
    return keeper.settings.llm_provider == "dsh" and (keeper.volume.model_exchange / "waiting").exists()


def waiting_reason(keeper: Keeper) -> str | None:
    """One of NOT_CARRIED, for as long as questions wait."""
    return f"model_{_why_not_carried(keeper)}" if waits_for_dsh(keeper) else None


def dsh_returned(keeper: Keeper) -> bool:
    """True once each time that DSH comes back to waiting questions, or its default model changes."""
    try:
        (keeper.volume.model_exchange / "returned").unlink()
    except OSError:
        return False
    return True


def remove_abandoned(keeper: Keeper) -> None:
    """A killed process leaves its request behind, and that holds memories' text."""
    for path in keeper.volume.model_exchange.glob("*-*"):
        with suppress(FileNotFoundError):
            if abs(time.time() - path.stat().st_mtime) > ABANDONED_SECONDS:
                path.unlink()


def complete(keeper: Keeper, instructions: str, data: object, without: Collection[str] = ()) -> Completion:
    folder, timeout_ms = keeper.volume.model_exchange, keeper.settings.llm_timeout_ms
    if not folder.exists():  # a running plugin makes it
        raise ModelFailure(_why_not_carried(keeper))
    name = uuid.uuid4()
    ask, claim, reply = (folder / f"{name}.{suffix}" for suffix in ("ask", "claim", "reply"))
    request = {
        "format": FORMAT,
        "system": instructions,
        "user": json.dumps(data, ensure_ascii=False),
        "timeoutMs": timeout_ms,
    } | ({} if "temperature" in without else {"temperature": 0})
    try:
        replace_json(ask, request)
        if not _appears(keeper, claim, PICKUP_SECONDS) and _withdraw(claim):
            raise ModelFailure(_why_not_carried(keeper))
        # The plugin reports a timeout itself, so silence means that DSH closed while it held the request.
        if not _appears(keeper, reply, timeout_ms / 1000 + PICKUP_SECONDS):
            raise ModelFailure("interrupted")
        return _completion(reply)
    finally:
        for path in ask, reply, claim:  # the claim last, or a second DSH could take the request
            with suppress(OSError):
                path.unlink()


def _appears(keeper: Keeper, path: Path, seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not path.exists():
        keeper.stop_if_asked()
        if time.monotonic() > deadline:
            return False
        time.sleep(POLL_SECONDS)
    return True


def _withdraw(claim: Path) -> bool:
    try:
        claim.touch(PRIVATE_FILE, exist_ok=False)
    except FileExistsError:
        return False
    return True


def _why_not_carried(keeper: Keeper) -> str:
    try:
        return "waiting" if _plugin(keeper).has_model else "dsh_no_service"
    except FileNotFoundError:
        # Every plugin says hello, and only one that carries requests writes that file.
        volume = keeper.volume
        seen = read_status(volume).get("pluginSeenMs") or (volume.requests / "hello.json").exists()
        return "plugin_outdated" if seen else "waiting"
    except ValidationError:
        return "waiting"


def _completion(path: Path) -> Completion:
    if path.stat().st_size > MAX_REPLY_BYTES:
        raise ModelFailure("bad_reply")
    try:
        reply = _Reply.model_validate(json.loads(path.read_bytes()))
    except (ValueError, RecursionError):
        raise ModelFailure("bad_reply") from None
    if reply.failure:
        raise _failure(reply.failure)
    tokens = token_count(reply.prompt_tokens), token_count(reply.completion_tokens)
    return Completion(reply.text, *tokens, "whole" if reply.finish == "stop" else "cut_off")


def _failure(failure: _Failure) -> ModelFailure:
    code, wait_seconds = str(failure.code), (failure.provider_retry_after_ms or 0) / 1000
    if code in _BY_CODE:
        return ModelFailure(_BY_CODE[code], failure.status, wait_seconds)
    return failure_of(failure.status or _STATUS_BY_CODE.get(code), failure.message or "", wait_seconds)
