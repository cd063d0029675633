"""Reading one entry for the brief. Nothing here depends on today or on another entry, so the result is kept."""

import re
from collections.abc import Sequence, Set
from dataclasses import replace
from datetime import date, timedelta, tzinfo
from functools import cache
from typing import NamedTuple

from jobs.brief.passages import line_of, passages
from jobs.brief.vocabulary import BREAK, topics_of_entry, word_lists, words_of
from jobs.confidential.entries import may_leave_machine
from jobs.confidential.finding import without_bare_codes
from jobs.core.memory import IMPORTANT, Memory, digest
from jobs.language.classify.junk import is_junk
from jobs.language.classify.kinds import chances
from jobs.language.compare.forgetting import what_to_forget
from jobs.language.gist import Gist
from jobs.language.keywords import Keywords
from jobs.language.signs import signs_of
from jobs.language.text import length
from jobs.language.timing.mentions import find_mentions
from jobs.language.timing.reading import Timing, read_timing
from jobs.language.timing.saving import DATED_APPEND, day_of
from jobs.triage.questions.reading import Nature

# What an entry weighs in recall, where it is not 1.
JUNK_WEIGHT = 0.2
PASSING_WEIGHT = 0.4
# How much an entry reads as a fact about the person: the classifier's chance, moved by these.
_PREFERENCE_SIGN = 0.6
_PERSONAL_SIGNS = {
    "family": 0.3, "health": 0.3, "taste": 0.2, "person": 0.15, "undertaking": -0.2, "component": -0.3, "scoped": -0.3,
    "communication": 0.3,
}  # fmt: skip
_LASTING_SIGNS = ("health", "safety", "exempt", "communication", "discipline", "identity")
_MAYBE_PERSONAL, _PERSONAL, _SURELY_PERSONAL = 0.3, 0.7, 1.2
# Added to an entry's merit, this puts it at the head of its group.
_FIRST = 3
_LONG_ENTRY = 150  # in Chinese characters
# But not those inside a figure.
_SPACES_AND_STOPS = re.compile(r"(?<!\d)[\s,.;!。、]+|[\s,.;!。、]+(?!\d)")
# An errand whose day cannot be read is taken to be over after this long.
_ERRAND_LASTS = timedelta(days=21)
_ANY_DAY = date(2024, 1, 1)


class Passage(NamedTuple):
    key: str
    text: str
    saved: str  # a time
    day: str  # of saving, in the person's zone
    is_dated: bool  # its words mislead without their day
    ends: str  # the day after which it is over, if there is one
    group: str
    merit: float  # its order within the group
    weight: float
    is_change: bool  # it says that something was otherwise before
    length: int
    words: str
    masked: Sequence[str] | None = None  # as in Item


class Reading(NamedTuple):
    passages: list[Passage]
    to_forget: Sequence[str] = ()  # the words for what the entry asks to have forgotten


def read_entry(memory: Memory, opening: str, zone: tzinfo, nature: Nature | None) -> Reading | None:
    """None for an entry that may hold a secret, so that nothing of it is kept."""
    if not may_leave_machine(memory):
        return None
    if (subject := what_to_forget(Gist(memory))) is not None:
        return Reading([], subject)
    title, content, *tags = map(without_bare_codes, (memory.title, memory.content, *memory.tags))
    masked = None if (title, content) == (memory.title, memory.content) else (title, content)
    found = list(passages(replace(memory, title=title, content=content, tags=tuple(tags)), opening))
    read = (_read_passage(passage, len(found) == 1, zone, nature) for passage in found)
    return Reading([passage._replace(masked=masked) for passage in read if passage.text])


def _read_passage(passage: Memory, is_whole: bool, zone: tzinfo, nature: Nature | None) -> Passage:
    gist, day = Gist(passage), day_of(passage.created_at, zone)
    title, body = words_of(passage.title), words_of(passage.content)
    shows_title = not is_whole or _adds_to(title, body)
    text, own = line_of(passage, shows_title, zone), [*title, BREAK, *body]
    marks = _marks_in(f"{gist.title}\n{gist.body}")
    group, merit, weight = _standing(gist, marks, nature)
    names_a_day = bool(find_mentions(gist.body, day or _ANY_DAY)[0])
    timing = read_timing(gist, day, zone) if day and names_a_day else Timing()
    ends = timing.ends if timing.certain or group == "project" else None
    if day and not (ends or timing.recurs) and group == "project" and chances(gist).errand > 0.5:
        ends = day + _ERRAND_LASTS if day < date.max - _ERRAND_LASTS else None
    if nature and is_whole:
        ends = None if nature.kind == "lasting" else max(filter(None, (ends, nature.ends)), default=None)
    has_parts = bool(DATED_APPEND.search(passage.content))
    topics = [*topics_of_entry(own), *(["#medicine", "#health"] if "dosing" in marks else [])]
    tags = [tag for tag in passage.tags if ":" not in tag and "：" not in tag]
    cues = words_of("\n".join(["", *tags, *((nature and nature.cues) or ())]))
    says = gist.title if shows_title else "", _SPACES_AND_STOPS.sub("", gist.text)
    return Passage(
        key=digest(*says, day if names_a_day else "")[:12],
        text=text,
        saved=passage.created_at,
        day=day.isoformat() if day else "",
        is_dated=names_a_day or not group or not marks.isdisjoint(("ages", "dosing")) or has_parts,
        ends=ends.isoformat() if ends else "",
        group=group,
        merit=round(merit if is_whole else merit - 1, 3),
        weight=weight,
        is_change="change" in marks,
        length=len(own) - own.count(BREAK),
        words=f" {' '.join([*own, *cues, *topics])} ",
    )


def _adds_to(title: list[str], body: list[str]) -> bool:
    """A title that only sums the text up is not worth its room."""
    heading = set(title) - {BREAK}
    return len(heading.difference(body)) > len(heading) / 2


def _standing(gist: Gist, marks: Set[str], nature: Nature | None) -> tuple[str, float, float]:
    """Its group in the brief, its merit there, and its weight in recall."""
    if is_junk(gist) or (nature and nature.kind == "junk"):
        return "", 0, JUNK_WEIGHT
    memory, signs, kind = gist.memory, signs_of(gist), chances(gist)
    personal = kind.personal + _PREFERENCE_SIGN * (memory.type == "preference")
    personal += sum(_PERSONAL_SIGNS.get(sign, 0) for sign in signs)
    is_about_health = "health" in signs or ("safety" in signs and "privacy" not in marks)
    merit = min(personal, _SURELY_PERSONAL) + memory.importance / 20 - _room_taken(gist)
    # A model's rank may raise such an entry, but not lower it.
    if not marks.isdisjoint(("vital", "dosing")) and personal > _MAYBE_PERSONAL:
        return "vital", merit + _FIRST, 1
    if nature and nature.rank:
        if nature.rank == 1:
            return "vital" if is_about_health else "manner", merit + _FIRST * ("address" in marks), 1
        if nature.kind == "passing":
            return "", 0, PASSING_WEIGHT
        return "personal" if nature.rank == 2 else "project", merit, 1
    if kind.passing > 0.5 and memory.importance < IMPORTANT and not _may_last(signs):
        return "", 0, PASSING_WEIGHT
    if "address" in marks and personal > (_MAYBE_PERSONAL if "person" in signs else _PERSONAL):
        return "vital" if is_about_health else "manner", merit + _FIRST, 1
    if personal < _PERSONAL or kind.errand > 0.5:
        return "" if memory.type in ("history", "document") else "project", merit, 1
    if is_about_health:
        return "vital", merit, 1
    if marks & {"rule", "privacy"} or (
        personal > _SURELY_PERSONAL and not signs.isdisjoint(("exempt", "communication"))
    ):
        return "manner", merit + ("rule" in marks), 1
    return "personal", merit, 1


def _may_last(signs: Set[str]) -> bool:
    """To the classifier, a short taste in food reads much like a remark on lunch."""
    is_taste = "taste" in signs and signs.isdisjoint(("moment", "recent", "whim"))
    return is_taste or not signs.isdisjoint(_LASTING_SIGNS)


def _room_taken(gist: Gist) -> float:
    """Three short facts are worth more than one that takes their room."""
    return length(gist.body) / _LONG_ENTRY


def _marks_in(folded: str) -> set[str]:
    keywords, drug_name = _mark_finders()
    return {*keywords.find(folded), *(["dosing"] if drug_name.search(folded) else [])}


@cache
def _mark_finders() -> tuple[Keywords, re.Pattern[str]]:
    names = "vital", "dosing", "address", "rule", "privacy", "change", "ages"
    endings = "|".join(word_lists()["drug_endings"])
    return Keywords({name: word_lists()[name] for name in names}), re.compile(
        f"(?:{endings})(?<!\\bapril)(?![a-z])"
    )
