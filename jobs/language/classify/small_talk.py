"""Whether an entry is small talk. To archive it, the word lists and the classifier must agree."""

from jobs.core.encoding import to_bytes
from jobs.language.gist import Gist
from jobs.language.sentences import sentences
from jobs.language.signs import signs_of
from jobs.language.text import length
from jobs.language.timing.reading import ANY_MONDAY, read_timing

# Only short entries are archived as passing. A longer story usually has a point.
BRIEF_LENGTH = 32
MOST_COMMAS = 2
# A wish of today's that is this short has no room for anything else.
WHIM_LENGTH = 14
# The classifier's chance of small talk that it takes to archive an entry.
ENOUGH_FOR_A_WHIM = 0.5
ENOUGH = 0.9
ENOUGH_WITH_NO_SMALL_SUBJECT = 0.96

LASTING = ("identity", "family", "communication", "discipline")
MAY_LAST = frozenset({*LASTING, "habit", "maybe", "milestone", "exempt", "health", "clinical", "safety"})
_DATED = frozenset({"moment", "recent", "pointing"})
_SMALL = frozenset({"everyday", "whim", "event", "indifferent", "moment"})
_OCCASION = _DATED | _SMALL | {"wish", "slight"}
_WORK = frozenset({"scoped", "undertaking", "component"})


def is_brief(gist: Gist, limit: int) -> bool:
    # A quick way out: ordinary text takes about three bytes for each character that it counts as.
    if len(to_bytes(gist.body)) > 5 * limit:
        return False
    return length(gist.body) <= (limit * 0.75 if len(sentences(gist.body)) > 1 else limit)


def tells_of_one_time(gist: Gist) -> bool:
    signs = signs_of(gist)
    return bool(signs & {"moment", "recent", "whim"}) and "milestone" not in signs


def chance_needed(gist: Gist, any_importance: bool) -> float | None:
    """How sure the classifier must be. None if the word lists do not allow an archive at all."""
    signs = signs_of(gist)
    is_one_occasion = signs & _DATED or ("whim" in signs and signs & {"event", "choice"})
    if signs & MAY_LAST or not is_one_occasion:
        return None
    if not is_brief(gist, BRIEF_LENGTH) or gist.body.count(",") > MOST_COMMAS or _outlasts_its_day(gist):
        return None
    if any_importance:
        if signs & _WORK or not tells_of_one_time(gist):
            return None  # a day's findings at work are told like small talk too
        return ENOUGH if signs & {"everyday", "whim"} else ENOUGH_WITH_NO_SMALL_SUBJECT
    if len(signs & _OCCASION) < 2:
        return None
    if "recent" in signs and signs & {"whim", "wish"} and is_brief(gist, WHIM_LENGTH):
        return ENOUGH_FOR_A_WHIM
    return ENOUGH if signs & _DATED and signs & _SMALL else ENOUGH_WITH_NO_SMALL_SUBJECT


def _outlasts_its_day(gist: Gist) -> bool:
    timing = read_timing(gist, ANY_MONDAY)
    return timing.recurs or timing.ends not in (None, ANY_MONDAY)
