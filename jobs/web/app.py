"""The Flask application, and the threads that serve it."""

import threading
from contextlib import suppress

from flask import Flask, render_template, request
from flask.typing import ResponseReturnValue
from waitress.server import create_server
from werkzeug.exceptions import HTTPException

from jobs.confidential.finding import masked
from jobs.core.errors import KeeperError, UsageError
from jobs.engine.run import log_failure
from jobs.web import auth
from jobs.web.context import DiaryOnly, Live, entry_names, live, origin_of_form, words
from jobs.web.display.template_values import template_values
from jobs.web.forms import acting_once
from jobs.web.pages import (
    changes,
    decisions,
    edit,
    memories,
    monitoring,
    overview,
    retry,
    review,
    settings,
    setup,
)
from jobs.web.token import ensure_token
from jobs.wording.catalogue import catalogue
from jobs.wording.problems import describe_error

MAX_FORM_BYTES = 400_000
THREADS = 6


def create_app(running: Live) -> Flask:
    app = Flask(__name__)
    app.extensions["keeper"] = running
    app.config.update(
        SECRET_KEY=ensure_token(running.keeper.volume),
        SESSION_COOKIE_NAME=f"keeper_{running.keeper.settings.http_port}",
        SESSION_COOKIE_SAMESITE="Lax",
        MAX_CONTENT_LENGTH=MAX_FORM_BYTES,
    )
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    pages = overview, retry, changes, review, memories, edit, decisions, settings, setup
    for module in auth, monitoring, *pages:
        app.register_blueprint(module.blueprint)
    app.view_functions = {endpoint: acting_once(view) for endpoint, view in app.view_functions.items()}
    app.context_processor(template_values)
    app.add_template_filter(masked)
    app.register_error_handler(Exception, _error_page)
    return app


def start_server(running: Live) -> None:
    address = running.keeper.settings
    server = create_server(
        create_app(running), host=address.http_host, port=address.http_port, threads=THREADS,
        max_request_body_size=MAX_FORM_BYTES, asyncore_loop_timeout=5, ident="dsh-keeper",
    )  # fmt: skip
    threading.Thread(target=server.run, name="http", daemon=True).start()


def _error_page(error: Exception) -> ResponseReturnValue:
    keeper = live().keeper
    language = keeper.settings.language
    if isinstance(error, HTTPException):
        texts = catalogue(language)
        message = texts.get(f"page.{error.description}") or texts.get(f"page.http_{error.code}")
        message = message or words("page.http_other", status=error.code)
        return render_template("error.html", message=message), error.code or 500
    if isinstance(error, DiaryOnly):
        return render_template("diary_only.html")
    known = error if isinstance(error, KeeperError) else log_failure(keeper, "page", error)
    status = 400 if isinstance(known, UsageError) else 409 if known is error else 500
    message = _with_title(describe_error(known, language), str(known.values.get("id", "")))
    can_retry = request.method == "GET" and not isinstance(known, UsageError)
    return render_template("error.html", message=message, back=origin_of_form(), can_retry=can_retry), status


def _with_title(message: str, memory_id: str) -> str:
    """Errors name an entry by its id, which means nothing on the page."""
    with suppress(KeeperError, DiaryOnly):
        if memory_id and (name := entry_names([memory_id]).get(memory_id)):
            return message.replace(memory_id, name)
    return message
