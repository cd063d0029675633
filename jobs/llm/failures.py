"""Why a request failed, told from a server's status and words. The words may quote a memory, so they stay here."""

import re
import tomllib
from functools import cache
from pathlib import Path

LONGEST_MESSAGE_CHARS = 2000
_BY_STATUS = {
    400: "rejected", 401: "bad_key", 402: "no_credit", 403: "bad_key", 404: "bad_url", 405: "bad_url",
    408: "timeout", 413: "too_long", 422: "rejected", 429: "rate_limited", 451: "content_refused",
}  # fmt: skip


class ModelFailure(Exception):
    def __init__(
        self,
        reason: str,
        status: int | None = None,
        retry_after: float = 0,
        *,
        refusal: bool = False,
        fields: frozenset[str] = frozenset(),
    ) -> None:
        super().__init__(reason)
        self.reason = f"model_{reason}"
        self.status = status
        self.retry_after = retry_after
        # Whether this is one of the ways in which servers turn down a text.
        self.refusal = refusal or status == 403 or reason in ("rejected", "content_refused", "too_long")
        self.fields = fields  # optional fields of the request that the server complained of


def failure_of(status: int | None, message: str, retry_after: float = 0) -> ModelFailure:
    message = message[:LONGEST_MESSAGE_CHARS].lower()
    reason = "bad_url" if status and 300 <= status < 400 else _BY_STATUS.get(status or 0, "server_error")
    causes = _matching("causes", message)
    if status in (401, 402, 429):  # these are never about the text or the model's name
        return ModelFailure("no_credit" if "no_credit" in causes else reason, status, retry_after)
    if causes:
        return ModelFailure(causes[0], status, retry_after)
    if status == 404 and "model" in message:
        return ModelFailure("missing", status)
    return ModelFailure(reason, status, retry_after, fields=frozenset(_matching("fields", message)))


def _matching(section: str, message: str) -> list[str]:
    return [name for name, signs in _signs()[section].items() if re.search("|".join(signs), message)]


@cache
def _signs() -> dict[str, dict[str, list[str]]]:
    return tomllib.loads(Path(__file__).with_name("signs.toml").read_text("utf-8"))
