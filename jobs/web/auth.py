"""Who may see the page, and which requests may change something."""

import hmac
import secrets
from pathlib import Path
from urllib.parse import urlsplit

from flask import Blueprint, abort, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from werkzeug import Response

from jobs.core.files import PRIVATE_FILE
from jobs.core.install import in_image, variable
from jobs.core.memory import digest
from jobs.core.volume import Volume
from jobs.web.context import go_back, here, live, origin_of_form, own_page
from jobs.web.token import ALL_ADDRESSES, read_token

blueprint = Blueprint("guard", __name__)

_OPEN_ENDPOINTS = ("monitoring.healthz", "monitoring.metrics", "guard.sign_in", "static")
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; img-src data:; form-action 'self'; "
    "frame-ancestors 'none'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def _same(given: str, expected: str) -> bool:
    return bool(expected) and hmac.compare_digest(given.encode(), expected.encode())


def _sign_in_page(refused: bool, back: str) -> ResponseReturnValue:
    # Outside the image, `status` knows nothing of the demo's folder.
    token_file = live().keeper.volume.token if variable("DSH_KEEPER_DEMO") and not in_image() else None
    return render_template("sign_in.html", refused=refused, back=back, token_file=token_file), 401


@blueprint.before_app_request
def check_request() -> ResponseReturnValue | None:
    settings = live().keeper.settings
    known = {"localhost", "127.0.0.1", "::1", settings.http_host, *settings.http_allowed_hosts} - {
        *ALL_ADDRESSES
    }
    # A page on a name that resolves to this machine would otherwise count as our own origin.
    if urlsplit(f"//{request.host}").hostname not in {host.lower() for host in known}:
        abort(400, "unknown_host")
    changes = request.method not in ("GET", "HEAD")
    # Browsers share cookies between the ports of one host, so SameSite alone is not enough.
    if changes and request.origin is not None and request.origin.partition("://")[2] != request.host:
        abort(403, "cross_site")
    if "form_key" in session and _has_ended(live().keeper.volume, session["form_key"]):
        session.clear()
    if request.endpoint in _OPEN_ENDPOINTS:
        return None
    if "form_key" not in session:
        back = origin_of_form() if changes else here()
        if request.endpoint:
            # For a person who signs in by the link. A query may hold their words, so no cookie gets it.
            session["wanted"] = back.partition("?")[0]
        return _sign_in_page(refused=False, back=back)
    if changes and not _same(request.form.get("form_key", ""), session["form_key"]):
        abort(403, "cross_site")
    return None


@blueprint.after_app_request
def add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response


@blueprint.route("/sign-in", methods=["GET", "POST"])
def sign_in() -> ResponseReturnValue:
    given = request.values.get("token", "").strip().rpartition("token=")[2]  # the whole link will do
    if not _same(given, read_token(live().keeper.volume)):
        return _sign_in_page(refused=bool(given), back=origin_of_form())
    session.permanent = True
    session.setdefault("form_key", secrets.token_urlsafe(24))
    return go_back(own_page(session.pop("wanted", "")) or url_for("overview.home"))


@blueprint.post("/sign-out")
def sign_out() -> ResponseReturnValue:
    _end_session(live().keeper.volume, session["form_key"])
    session.clear()
    return redirect(url_for("overview.home"), 303)


def _list_in(volume: Volume) -> Path:
    return volume.root / "signed-out"


def _end_session(volume: Volume, form_key: str) -> None:
    path = _list_in(volume)
    path.touch(PRIVATE_FILE)
    with path.open("a", encoding="ascii") as file:
        file.write(digest(form_key) + "\n")


def _has_ended(volume: Volume, form_key: str) -> bool:
    path = _list_in(volume)
    return path.exists() and digest(form_key).encode() in path.read_bytes()
