"""Pings in the healthchecks.io convention. One that fails never fails the job."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from pydantic import SecretStr

from jobs.core.errors import KeeperError
from jobs.engine.keeper import Keeper
from jobs.engine.run import Run

DEADLINE_SECONDS = 5
# healthchecks.io answers these with status 200, though it has recorded nothing.
_IGNORED = {b"OK (not found)": "not_found", b"OK (rate limited)": "rate_limited"}
_LONGEST_ANSWER_BYTES = 64


def pinged(keeper: Keeper, job: str, url: SecretStr | None, work: Callable[[], Run]) -> Run:
    if url is None:
        return work()
    _ping(keeper, job, url, "start")
    signal: str | None = "fail"
    try:
        run = work()
        signal = "" if run.result == "ok" else "fail"  # held changes need a person, so they must alert
        return run
    except KeeperError as error:
        if error.code == "dsh_closed":  # the run is made again when DSH returns
            signal = None
        raise
    finally:
        if signal is not None:
            _ping(keeper, job, url, signal)


def _ping(keeper: Keeper, job: str, url: SecretStr, signal: str) -> None:
    import httpx  # slow to import, and most users set no ping

    async def send() -> str | None:
        target = httpx.URL(url.get_secret_value())
        if signal:
            target = target.copy_with(path=f"{target.path.rstrip('/')}/{signal}")
        async with httpx.AsyncClient() as client, client.stream("GET", target) as response:
            if response.status_code == httpx.codes.NOT_FOUND:
                return "not_found"
            response.raise_for_status()
            answer = await anext(response.aiter_bytes(_LONGEST_ANSWER_BYTES), b"")
            return _IGNORED.get(answer.strip())

    try:
        reason = asyncio.run(asyncio.wait_for(send(), DEADLINE_SECONDS))
    except Exception as error:  # its text would hold the address, which is a secret
        reason = type(error).__name__
    if reason:
        keeper.log.emit("ping.failed", "warning", job=job, signal=signal or "success", reason=reason)
    if reason in (None, "not_found"):
        with suppress(KeeperError), keeper.ledger() as ledger:
            ledger.meta.set(f"ping_unknown:{job}", bool(reason) or None)
