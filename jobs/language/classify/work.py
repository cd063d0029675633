"""Whether an entry is one project's. Its words must point at a piece of work, and the classifier must agree."""

import re

from jobs.language.classify.features import has_a_name, has_a_setting
from jobs.language.gist import Gist
from jobs.language.signs import signs_in, signs_of

# How many times likelier than not the classifier must find "project".
ENOUGH_IF_POINTED_AT = 1.5
ENOUGH = 3
# The same, for what may as well be a rule or a tool of the user's.
ENOUGH_IN_DOUBT = 12
# The same, where the words give only one weak sign.
ENOUGH_ON_ONE_SIGN = 60

_WORK = frozenset({"undertaking", "component"})
_PEOPLE = frozenset({"person", "family"})
_FOR_ALL_WORK = frozenset({"communication", "discipline", "habit", "taste", "universal"})
_OF_A_LIFE = frozenset({"identity", "milestone"})
_MAKING = re.compile("[写拍画译做]《")
# A name that does or owns something: "Maya teaches", "Li Wen took", "Omar's".
_NAME_AS_SUBJECT = re.compile(
    r"(?!(?:The|This|Our|All) )((?:[A-Z][a-z]+[.-]? ?){1,3}?)"
    r"(?:['’]s\b| (?:[a-z]+(?:s|ed|ly)|had|took|got|went|made|did|paid|bought|won|met|wrote|will|can)\b)"
)


def odds_needed(gist: Gist) -> float | None:
    """How sure the classifier must be. None if the words show no piece of work."""
    signs = signs_of(gist)
    if signs.isdisjoint(_WORK | {"scoped", "choice"}) and not _MAKING.search(gist.body):
        return None
    if "scoped" in signs:
        return ENOUGH_IF_POINTED_AT
    if signs & _OF_A_LIFE and "choice" not in signs:
        return None
    if signs & _PEOPLE or _opens_with_a_name(gist):
        return _odds_with_a_person(gist)
    if has_a_setting(gist):
        return ENOUGH
    if "choice" in signs:
        if "component" not in signs:
            return ENOUGH_ON_ONE_SIGN
        return ENOUGH_IN_DOUBT if signs & _FOR_ALL_WORK else ENOUGH
    if has_a_name(gist):
        return ENOUGH_IN_DOUBT
    return ENOUGH_ON_ONE_SIGN if "undertaking" in signs else None


def _odds_with_a_person(gist: Gist) -> float | None:
    """People use apps, play games and take courses, so the words must show that they are making the thing."""
    signs = signs_of(gist)
    if _MAKING.search(gist.body) or signs >= {*_WORK, "choice"}:
        return ENOUGH_IN_DOUBT if signs & _FOR_ALL_WORK else ENOUGH
    return ENOUGH_ON_ONE_SIGN if signs >= {"undertaking", "pointing"} else None


def _opens_with_a_name(gist: Gist) -> bool:
    subject = _NAME_AS_SUBJECT.match(gist.memory.content)
    return bool(subject and _WORK.isdisjoint(signs_in(subject[1].lower())))
