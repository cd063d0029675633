"""`/triage-review`: numbered cases, and their answers. It lands in a conversation, so it holds no secret or token."""

import re
import unicodedata
from functools import cache

from pydantic import BaseModel

from jobs.brief.job import follow_with_brief
from jobs.confidential.entries import masked_memory, may_leave_machine
from jobs.confidential.finding import might_hold_secret
from jobs.core.errors import UsageError
from jobs.core.memory import Memory, digest
from jobs.engine.keeper import Keeper
from jobs.language.parts import entry_id
from jobs.reports.summary import headline, local_time, one_line
from jobs.review.backlog import backlog
from jobs.review.phrases import in_words, lettered, typed_answers
from jobs.review.settling import settle_all, was_applied
from jobs.triage.planning.cases import Case, ReviewAnswer
from jobs.web.token import ALL_ADDRESSES, url_host
from jobs.wording.catalogue import catalogue, explain, say

CASES_SHOWN = 5
ENTRY_CHARS = 160
_NUMBERS_KEPT = 200
_NUMBERING = "review_numbers"
_ANSWER = re.compile(r"(\d{1,9})(\D*)")


class Numbering(BaseModel):
    """No number is given twice, and a case that changes gets a new one. So an outdated number names nothing."""

    last: int = 0
    numbers: dict[str, int] = {}  # by the case's mark
    skipped: list[int] = []  # since the list was last asked for

    def number_of(self, case: Case) -> int | None:
        return self.numbers.get(_mark(case))

    def give_number(self, case: Case) -> int:
        if (number := self.number_of(case)) is None:
            number = self.last = self.last + 1
            self.numbers = dict([*self.numbers.items(), (_mark(case), number)][-_NUMBERS_KEPT:])
        return number


def review(keeper: Keeper, text: str) -> list[str]:
    """Carries the answers out, all or none, and lists the cases that come next."""
    typed = _parsed(text)
    with keeper.volume.locked("review-numbers"), keeper.ledger() as ledger:
        numbering = Numbering.model_validate(ledger.meta.get(_NUMBERING) or {})
        if not typed:
            numbering.skipped = []
        lines = _answer(keeper, numbering, typed) if typed else []
        lines += _listed(keeper, numbering)
        ledger.meta.set(_NUMBERING, numbering.model_dump())
    return lines


def _mark(case: Case) -> str:
    """Covers all that gives an answer its meaning: the texts, their letters and the suggestion."""
    return digest(case.question, case.reason, case.suggestion, *(memory.id for memory in case.entries))


def _parsed(text: str) -> dict[int, list[str]]:
    """The words for each number. Numbers in a row share the answer that follows them."""
    plain = unicodedata.normalize("NFKC", text).lower().lstrip("#")
    if not text:
        return {}
    # A dash may be a flag or a range, and neither is understood.
    if not _ANSWER.match(plain) or re.search(r"[-—–~]", plain):
        raise UsageError("review_not_understood")
    typed: dict[int, list[str]] = {}
    words: list[str] = []
    for number, rest in reversed(_ANSWER.findall(plain)):
        words = [_synonyms().get(word, word) for word in re.findall(r"[a-z]+|[^\W\d_a-z]+", rest)] or words
        if not words or typed.setdefault(int(number), words) != words:
            raise UsageError("review_not_understood")
    return dict(reversed(typed.items()))


@cache
def _synonyms() -> dict[str, str]:
    """Either language's words are understood, whichever is set."""
    return {
        word: key.removeprefix("review_word.")
        for language in ("en", "zh")
        for key, words in catalogue(language).items()
        if key.startswith("review_word.")
        for word in words.split()
    }


def _answer(keeper: Keeper, numbering: Numbering, typed: dict[int, list[str]]) -> list[str]:
    language = keeper.settings.language
    cases = {
        numbering.number_of(case): case for case in backlog(keeper, _NUMBERS_KEPT, everything=False).cases
    }
    answers = {}
    for number, words in typed.items():
        if number not in cases:
            raise UsageError("review_number_outdated", number=number)
        if words == ["skip"]:
            numbering.skipped.append(number)
        else:
            answers[number] = _chosen(cases[number], number, words)
    if not answers:
        return []
    run = settle_all(keeper, answers.values())
    follow_with_brief(run)
    done = [
        f"{number}. {in_words(language, cases[number], answer)}"
        for number, answer in answers.items()
        if was_applied(run, answer)
    ]
    return [*done, *headline(run, language), say(language, "chat.undo_hint", run=run.id), ""]


def _chosen(case: Case, number: int, words: list[str]) -> ReviewAnswer:
    choices = _choices(case)
    if words == ["keep"] and "keep" not in choices:
        words = ["distinct"]
    elif len(words) == 2 and words[0] in ("keep", "supersede"):
        words = words[1:]
    if (answer := choices.get(" ".join(words))) is None:
        raise UsageError("review_not_offered", number=number, choices=", ".join([*choices, "skip"]))
    return answer


def _choices(case: Case) -> dict[str, ReviewAnswer]:
    """The terminal's answers, with `yes` for the suggestion, and a letter alone for the entry that holds."""
    choices = {"yes": case.suggestion} if case.suggestion else {}
    for words, answer in typed_answers(case).items():
        choices[re.sub(r"^supersede (?=[a-z]$)", "", words)] = answer
    return choices


def _listed(keeper: Keeper, numbering: Numbering) -> list[str]:
    settings, language = keeper.settings, keeper.settings.language
    found = backlog(keeper, CASES_SHOWN + len(numbering.skipped), everything=False)
    if not found.total:
        return [say(language, "run.review_empty")]
    cases = [case for case in found.cases if numbering.number_of(case) not in numbering.skipped][:CASES_SHOWN]
    if not cases:
        return [say(language, "chat.review_all_skipped", count=found.total)]
    numbered = {numbering.give_number(case): case for case in cases}
    lines = [say(language, "chat.review_count", count=found.total)]
    for number, case in numbered.items():
        lines += _case_lines(keeper, number, case)
    first, case = next(iter(numbered.items()))
    lines.append(say(language, "chat.review_how", number=first, answer=next(iter(_choices(case)))))
    if not settings.http_port:
        return lines
    host = "127.0.0.1" if settings.http_host in ALL_ADDRESSES else url_host(settings.http_host)
    return [*lines, say(language, "chat.review_page", address=f"http://{host}:{settings.http_port}/review")]


def _case_lines(keeper: Keeper, number: int, case: Case) -> list[str]:
    language = keeper.settings.language
    marker = say(language, "review.in_prompt") if case.in_prompt else ""
    lines = [f"{number}. {explain(language, case.reason)}{marker}"]
    for letter, memory, saved in lettered(case):
        day = local_time(keeper.settings, saved).partition(" ")[0]
        lines.append(f"   {letter}  {day}  {one_line(entry_id(memory.id)[:8])}  {_quoted(memory, language)}")
    # Those about one entry of several would crowd the list. The closing line tells of them.
    choices = {words: answer for words, answer in _choices(case).items() if " " not in words}
    offers = (f"{words} = {in_words(language, case, answer)}" for words, answer in choices.items())
    lines.append("   " + " | ".join(offers))
    if case.kind == "secret":
        lines.append("   " + say(language, "chat.review_erase", id=one_line(case.memory.id[:8])))
    return lines


def _quoted(memory: Memory, language: str) -> str:
    """What may not go to a model is not quoted either, since a mask could miss part of it."""
    if may_leave_machine(memory):
        return one_line(memory.content, ENTRY_CHARS)
    title = masked_memory(memory).title
    is_harmless = not memory.sensitivity and not might_hold_secret(title)
    return say(language, "chat.withheld", title=one_line(title) if is_harmless else "").strip()
