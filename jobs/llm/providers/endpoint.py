"""One request to an OpenAI-style endpoint, under one deadline."""

import asyncio
import json
from collections.abc import Collection
from typing import Any, Literal
from urllib.parse import urlsplit

import httpx

from jobs.core.encoding import to_text
from jobs.llm.failures import ModelFailure, failure_of
from jobs.llm.replies import MAX_REPLY_BYTES, Completion, token_count
from jobs.settings.schema import DEEPSEEK_URL, Settings

_ENDINGS: dict[str, Literal["cut_off", "refused"]] = {
    "length": "cut_off", "max_tokens": "cut_off", "model_length": "cut_off", "error": "cut_off",
    "abort": "cut_off", "aborted": "cut_off", "cancelled": "cut_off", "timeout": "cut_off",
    "model_context_window_exceeded": "cut_off", "network_error": "cut_off", "insufficient_system_resource": "cut_off",
    "content_filter": "refused", "sensitive": "refused", "safety": "refused", "refusal": "refused",
}  # fmt: skip
_UNREADABLE = (ValueError, LookupError, TypeError, AttributeError, RecursionError)


def complete(
    settings: Settings, instructions: str, data: object, without: Collection[str] = ()
) -> Completion:
    """`without` names optional fields to leave out."""
    optional = {"temperature": 0, "response_format": {"type": "json_object"}, "reasoning_effort": "none"}
    body: dict[str, Any] = {
        "model": settings.llm_model,
        **{name: value for name, value in optional.items() if name not in without},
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
        raise failure_of(response.status_code, _complaint(raw), float(wait) if wait.isdecimal() else 0)
    try:
        reply = json.loads(raw)
        if (error := reply.get("error")) and not reply.get("choices"):  # gateways send these with a 200
            code = error.get("code") if isinstance(error, dict) else None
            raise failure_of(code if code in range(400, 600) else None, _complaint(raw))
        return _completion(reply)
    except _UNREADABLE:
        raise ModelFailure("bad_reply") from None


def _completion(reply: dict[str, Any]) -> Completion:
    choice = reply["choices"][0]
    message = choice.get("message") or {}
    content = message.get("content") or ""
    if not isinstance(content, str):
        content = "".join(part["text"] for part in content if part["type"] == "text")
    usage = reply["usage"] if isinstance(reply.get("usage"), dict) else {}
    finish = "refusal" if message.get("refusal") else str(choice.get("finish_reason")).lower()
    return Completion(
        content,
        token_count(usage.get("prompt_tokens")),
        token_count(usage.get("completion_tokens")),
        _ENDINGS.get(finish, "whole"),
        by_ollama=reply.get("system_fingerprint") == "fp_ollama",
    )


def _complaint(raw: bytes) -> str:
    """The server's own words, without the copy of our request that some add."""
    try:
        reply = json.loads(raw)
        reply = reply[0] if isinstance(reply, list) else reply
        error = reply.get("error") or reply.get("detail") or reply
        error = error[0] if isinstance(error, list) else error
        if isinstance(error, str):
            return error
        return " ".join(
            str(error.get(name, "")) for name in ("code", "type", "param", "loc", "msg", "message")
        )
    except _UNREADABLE:
        return to_text(raw)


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
