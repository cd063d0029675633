"""A form that is sent twice, as by a double click, acts once. Both requests get the first one's result."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import wraps
from typing import Any

from flask import make_response, redirect, request, session
from flask.typing import ResponseReturnValue

from jobs.core.memory import digest

_KEPT = 100


@dataclass
class _Submission:
    lock: threading.Lock = field(default_factory=threading.Lock)
    location: str | None = None  # None until it has succeeded, so that a failed one can be tried again
    notice: str = ""


def acting_once(view: Callable[..., Any]) -> Callable[..., ResponseReturnValue]:
    """Each rendering of a page gives its forms a new `once`, so only a true repeat looks the same."""
    submissions: dict[str, _Submission] = {}

    @wraps(view)
    def wrapper(**arguments: Any) -> ResponseReturnValue:
        if "once" not in request.form:
            return make_response(view(**arguments))
        key = digest(request.path, list(request.form.items(multi=True)))
        submission = submissions.setdefault(key, _Submission())
        for old in list(submissions)[:-_KEPT]:
            submissions.pop(old, None)
        with submission.lock:
            if submission.location is None:
                response = make_response(view(**arguments))
                submission.location, submission.notice = response.location, session.get("notice", "")
                return response
        session["notice"] = submission.notice
        return redirect(submission.location, 303)

    return wrapper
