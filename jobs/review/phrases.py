"""A case's entries by letter, and its answers as a person types and reads them."""

from collections.abc import Iterable
from string import ascii_lowercase

from jobs.core.memory import Memory
from jobs.review.offers import offered
from jobs.triage.planning.cases import Case, ReviewAnswer
from jobs.wording.catalogue import say


def lettered(case: Case) -> list[tuple[str, Memory, str]]:
    """Oldest first: each entry's letter, the entry, and when it was saved."""
    return [
        (letter, memory, case.saved(memory))
        for letter, memory in zip(ascii_lowercase, case.entries, strict=False)
    ]


def typed_answers(case: Case) -> dict[str, ReviewAnswer]:
    """The offered answers by the words that choose them, such as `keep` or `supersede b`."""
    return {_typed(case, answer): answer for answer in offered(case)}


def in_words(language: str, case: Case, answer: ReviewAnswer) -> str:
    into = _letters(case, filter(None, [answer.into]))
    return say(language, f"review.{answer.verb}", entries=_letters(case, answer.ids), into=into)


def _letters(case: Case, ids: Iterable[str]) -> str:
    letters = {memory.id: letter for letter, memory, _ in lettered(case)}
    return " ".join(letters[key] for key in ids)


def _typed(case: Case, answer: ReviewAnswer) -> str:
    """An answer about the whole case names only the entry that replaces the others."""
    if len(answer.named) < len(case.members):
        return f"{answer.verb} {_letters(case, answer.named)}"
    return f"supersede {_letters(case, [answer.into])}" if answer.verb == "supersede" else answer.verb
