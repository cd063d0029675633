"""The sign-in token. It is kept in the volume and never logged."""

import secrets

from jobs.core.files import replace_text
from jobs.core.volume import Volume
from jobs.engine.keeper import Keeper

ALL_ADDRESSES = ("0.0.0.0", "::")


def read_token(volume: Volume) -> str:
    return volume.token.read_text("utf-8-sig").strip() if volume.token.exists() else ""


def ensure_token(volume: Volume) -> str:
    if not read_token(volume):
        replace_text(volume.token, secrets.token_urlsafe(32) + "\n")
    return read_token(volume)


def url_host(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def sign_in_link(keeper: Keeper) -> str | None:
    settings, token = keeper.settings, read_token(keeper.volume)
    host = "127.0.0.1" if settings.http_host in ALL_ADDRESSES else url_host(settings.http_host)
    return (
        f"http://{host}:{settings.http_port}/sign-in?token={token}" if token and settings.http_port else None
    )
