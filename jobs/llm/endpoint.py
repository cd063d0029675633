"""One request to the model, under one deadline."""

import asyncio
import json
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import httpx

from jobs.settings.schema import DEEPSEEK_URL, Settings

MAX_REPLY_BYTES = 2_000_000
_STATUS_REASONS = {
    400: "rejected",
    401: "bad_key",
    402: "no_credit",
    403: "bad_key",
    413: "rejected",
    429: "rate_limited",
}


class ModelFailure(Exception):
    def __init__(self, reason: str, status: int | None = None, retry_after: float = 0) -> None:
        super().__init__(reason)
        self.reason = f"model_{reason}"
        self.status = status
        self.retry_after = retry_after


@dataclass(frozen=True)
class Completion:
    text: str
    prompt_tokens: int
    completion_tokens: int


def complete(settings: Settings, instructions: str, data: object) -> Completion:
    body: dict[str, Any] = {
        "model": settings.llm_model,
        "temperature": 0,
        "response_format": {"type": "json_object"},
        "messages": [
            {"role": "system", "content": instructions},
            {"role": "user", "content": json.dumps(data, ensure_ascii=False)},
        ],
    }
    if urlsplit(settings.llm_base_url).hostname == urlsplit(DEEPSEEK_URL).hostname:
        body["thinking"] = {"type": "disabled"}  # it would eat the budget; other servers reject the field
    try:
        # Keep-alive lines defeat httpx's per-read timeout, so the deadline is around the whole exchange.
        response, raw = asyncio.run(asyncio.wait_for(_post(settings, body), settings.llm_timeout_ms / 1000))
    except TimeoutError:
        raise ModelFailure("timeout") from None
    except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError):
        raise ModelFailure("unreachable") from None
    if not response.is_success:
        wait = response.headers.get("retry-after", "")
        reason = (
            "content_refused" if b"Content Exists Risk" in raw else _STATUS_REASONS.get(response.status_code)
        )
        raise ModelFailure(
            reason or "server_error", response.status_code, int(wait) if wait.isdecimal() else 0
        )
    try:
        reply = json.loads(raw)
        usage = reply.get("usage") or {}
        tokens = (max(0, int(usage.get(name) or 0)) for name in ("prompt_tokens", "completion_tokens"))
        return Completion(str(reply["choices"][0]["message"]["content"] or ""), *tokens)
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError):
        raise ModelFailure("bad_reply") from None


async def _post(settings: Settings, body: dict[str, Any]) -> tuple[httpx.Response, bytes]:
    key = settings.llm_api_key
    headers = {"Authorization": f"Bearer {key.get_secret_value()}"} if key else {}
    url = settings.llm_base_url.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
    async with (
        httpx.AsyncClient(timeout=None) as client,
        client.stream("POST", url, json=body, headers=headers) as response,
    ):
        raw = bytearray()
        async for chunk in response.aiter_bytes():
            raw += chunk
            if len(raw) > MAX_REPLY_BYTES:
                raise ModelFailure("bad_reply")
        return response, bytes(raw)


def numbered_answers(text: str) -> dict[int, dict[str, Any]]:
    """Each object with an `n` in the reply, whatever prose, fences or broken JSON surround it."""
    found: list[dict[str, Any]] = []

    def collect(item: dict[str, Any]) -> dict[str, Any]:
        found.append(item)
        return item

    decoder = json.JSONDecoder(object_hook=collect)
    position = 0
    while (position := text.find("{", position)) >= 0:
        try:
            _, position = decoder.raw_decode(text, position)
        except ValueError:
            position += 1
        except RecursionError:
            break
    answers: dict[int, dict[str, Any]] = {}
    contradicted = set()
    for item in found:
        if (
            (number := str(item.get("n"))).isdecimal()
            and len(number) < 6
            and answers.setdefault(int(number), item) != item
        ):
            contradicted.add(int(number))
    return {number: item for number, item in answers.items() if number not in contradicted}
