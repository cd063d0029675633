"""What a check has to say, before it is put into a language."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Literal, NamedTuple

from jobs.core.health import Problem
from jobs.engine.keeper import Keeper
from jobs.reports.summary import one_line
from jobs.wording.catalogue import say
from jobs.wording.problems import describe_problem

IDS_SHOWN = 10
Level = Literal["ok", "warning", "error"]


class Note(NamedTuple):
    level: Level
    words: Callable[[str], str]  # from a language


Check = Callable[[Keeper], Iterator[Note]]


def note(level: Level, key: str, /, **values: object) -> Note:
    """A key with no section is one of `doctor`."""
    return Note(level, lambda language: say(language, key if "." in key else f"doctor.{key}", **values))


def problem_note(level: Level, problem: Problem) -> Note:
    return Note(level, partial(describe_problem, problem))


def listing(level: Level, key: str, items: Sequence[str]) -> Iterator[Note]:
    if items:
        yield note(level, key, count=len(items), items=", ".join(map(one_line, items[:IDS_SHOWN])))
