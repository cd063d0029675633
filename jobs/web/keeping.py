"""Results that are slow to make and large, kept for the next few pages and then let go."""

import threading
from collections.abc import Callable
from typing import TypeVar, cast

from flask import current_app

_KEPT_SECONDS = 300
_Result = TypeVar("_Result")


def kept(name: str, circumstances: object, make: Callable[[], _Result]) -> _Result:
    """The last result of this name serves again while the circumstances are equal. None means that they are unknown."""
    extensions = current_app.extensions
    made_in, result = extensions.get(name, (None, None))
    if circumstances is None or made_in != circumstances:
        result = make()
        extensions[name] = circumstances, result
        timer = threading.Timer(_KEPT_SECONDS, extensions.pop, [name, None])
        timer.daemon = True
        timer.start()
    return cast(_Result, result)
