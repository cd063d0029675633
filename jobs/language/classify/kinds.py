"""What kind of entry a text reads as."""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from jobs.language.classify.features import entry_features
from jobs.language.classify.linear import load_model
from jobs.language.gist import Gist

KINDS_FILE = Path(__file__).with_name("kinds.json")


class Chances(NamedTuple):
    personal: float  # about the user, and lasting
    project: float  # about one undertaking, and lasting
    passing: float  # small talk
    errand: float  # an appointment, deadline or temporary state


def chances(gist: Gist) -> Chances:
    return _chances(gist, gist.memory.type)


# The router asks about one entry several times in a row. A move changes a gist's type.
@lru_cache(maxsize=8)
def _chances(gist: Gist, _type: str) -> Chances:
    return Chances(*load_model(KINDS_FILE).chances(entry_features(gist)))
