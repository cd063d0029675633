"""Whether two entries say the same thing, and if not, how they differ."""

import re
from functools import cache, lru_cache
from itertools import groupby

from rapidfuzz import fuzz

from jobs.language.compare.marks import FIGURE, frames, marks
from jobs.language.compare.titles import title_obstacle
from jobs.language.gist import BREAK, Gist, clauses, locate, names_the_user, tokens
from jobs.language.sentences import opens_with
from jobs.language.signs import names_an_undertaking
from jobs.language.spelling import spelled_differently
from jobs.language.text import HAN, any_of, items, squash, word_file

# Texts this alike differ in a word or two, so the reason for not merging can name it.
_CLOSE_RATIO, _SAME_CLAUSE_RATIO = 60, 80
_COMPARED_CHARS = 600
_UNIT = re.compile(f" *([{HAN}%]|[a-z]{{1,3}})")


@cache
def _explanation() -> re.Pattern[str]:
    return re.compile(f" *(?:{any_of(items(word_file('comparing')['explanations']))})")


@cache
def _back_reference() -> re.Pattern[str]:
    words = word_file("comparing")
    return re.compile(
        f" *(?!{any_of(items(words['continuations']))})(?:{any_of(items(words['back_references']))})"
    )


def obstacle(survivor: Gist, member: Gist) -> str | None:
    """None if `survivor` says all that `member` does. Otherwise a reason code."""
    if survivor.memory.has_template_braces or member.memory.has_template_braces:
        return "template_braces"  # a merge could raise it into the prompt, where it fails every turn
    if survivor.memory.content != member.memory.content and (reason := _body_obstacle(survivor, member)):
        return reason
    if survivor.memory.title == member.memory.title:
        return None
    return title_obstacle(survivor, member)


def says_all(holder: Gist, other: Gist) -> bool:
    """The one proof that an entry can stand for another."""
    return obstacle(holder, other) is None


def says_the_opposite(first: Gist, second: Gist) -> bool:
    return first.key != second.key and _differ_in_negation(first.text, second.text)


def only_explains(fuller: Gist, other: Gist) -> bool:
    """Whether all that `fuller` adds to `other` is a reason or an example."""
    around = _around(fuller, other)
    return around is not None and around[0] == [BREAK] == _without_explanations(around[1])


def _body_obstacle(survivor: Gist, member: Gist) -> str | None:
    if (around := _around(survivor, member)) is None:
        return _difference(survivor.text, member.text)
    before, after = around
    if reason := _extension_obstacle(member.text, before, _without_explanations(after)):
        return reason
    if not _goes_on_from(survivor, member) and (
        reason := _case_or_punctuation_differs(survivor, member, survivor.clauses, member.clauses)
    ):
        return reason
    # "In this project, use tabs" is narrower than "Use tabs".
    return None if before == [BREAK] or _is_own_statement(member, _spelled(before)) else "differs_condition"


def _around(survivor: Gist, member: Gist) -> tuple[list[str], list[str]] | None:
    """The survivor's words before and after the member's, if it holds them as whole clauses."""
    if _goes_on_from(survivor, member):
        return [BREAK], clauses(survivor.text[len(member.text) :])
    return locate(member.clauses, survivor.clauses) if member.key in survivor.key else None


def _goes_on_from(survivor: Gist, member: Gist) -> bool:
    """A re-save that only adds sentences, which need not be read from its start."""
    return opens_with(survivor.memory.content, member.memory.content) and survivor.text.startswith(
        member.text
    )


def _is_own_statement(member: Gist, lead: str) -> bool:
    """Whether the member has a subject of its own, and what leads up to it sets no scene."""
    has_subject = (
        names_the_user(member.body)
        or names_an_undertaking(member.body)
        or member.body.startswith(("the ", "《"))
    )
    return has_subject and "scenes" not in frames().find(lead)


def _difference(first: str, second: str) -> str:
    ours, theirs = marks().find(first), marks().find(second)
    is_close = fuzz.ratio(first[:_COMPARED_CHARS], second[:_COMPARED_CHARS]) >= _CLOSE_RATIO
    if is_close and _differ_in_negation(first, second):
        return "differs_negation"
    if _each_has_its_own(set(FIGURE.findall(first)), set(FIGURE.findall(second))):
        return "differs_number"
    subjects = ours.get("subject", set()), theirs.get("subject", set())
    differs = subjects[0] != subjects[1] if is_close else _each_has_its_own(*subjects)
    return "differs_subject" if differs else "differs_wording"


def _each_has_its_own(ours: set[str], theirs: set[str]) -> bool:
    return bool(ours - theirs and theirs - ours)


def _differ_in_negation(first: str, second: str) -> bool:
    """Whether a clause of one stands in the other, all but word for word, with a negation more or less."""
    ours, theirs = _bare_clauses(first), _bare_clauses(second)
    return any(
        is_negated != other_is_negated and fuzz.ratio(clause, other) >= _SAME_CLAUSE_RATIO
        for clause, is_negated in ours - theirs
        for other, other_is_negated in theirs - ours
    )


def _bare_clauses(text: str) -> set[tuple[str, bool]]:
    """Each clause without its negations, and whether it had any."""
    found = set()
    for clause in _spelled(tokens(text[:_COMPARED_CHARS])).split(BREAK):
        negations = marks().find(clause).get("negation", ())
        if bare := squash(re.sub(any_of(negations), "", clause) if negations else clause):
            found.add((bare, bool(negations)))
    return found


def _spelled(words: list[str]) -> str:
    return "".join(f" {word} " if word.isascii() else word for word in words).replace("  ", " ")


def _without_explanations(words: list[str]) -> list[str]:
    """A reason or an example does not take a statement back, though it may hold a negation or a figure."""
    rest = [BREAK]
    for is_break, group in groupby(words, BREAK.__eq__):
        said = _spelled(clause := list(group))
        if not is_break and (not _explanation().match(said) or "turns" in frames().find(said)):
            rest += *clause, BREAK
    return rest


def _extension_obstacle(shared: str, before: list[str], after: list[str]) -> str | None:
    added = _spelled(before + after)
    found = marks().find(added)
    if "negation" in marks().find(_spelled(before)) or any(
        _takes_back(clause, shared) for clause in _spelled(after).split(BREAK)
    ):
        return "differs_negation"
    comments = any(map(_back_reference().match, _spelled(after).split(BREAK)))
    if "qualifier" in found or "?" in added or comments:
        return "differs_condition"
    if "subject" in marks().find(_spelled(before)) or FIGURE.search(_spelled(before)):
        return "differs_subject"
    theirs = _units(added)
    ours = _units(shared) if theirs else theirs
    # A figure with no unit could count anything.
    return "differs_number" if ours & theirs or (ours and theirs and "" in ours | theirs) else None


def _units(text: str) -> set[str]:
    """What each figure counts, by the character or word after it."""
    units = (_UNIT.match(text, figure.end()) for figure in FIGURE.finditer(text))
    return {("date" if unit[1] in "年月日号" else unit[1]) if unit else "" for unit in units}


def _takes_back(clause: str, shared: str) -> bool:
    """Whether a negation may bear on the shared statement. "…, no sugar" denies only something new."""
    found = marks().find(clause)
    if "negation" not in found:
        return False
    opens_clause = re.match(any_of(found["negation"]), clause.strip())
    denied = set(tokens(re.sub(any_of(found["negation"]), " ", clause))) - {BREAK}
    return not (opens_clause and denied) or "pointer" in found or not denied.isdisjoint(_tokens_of(shared))


@lru_cache(1)
def _tokens_of(text: str) -> frozenset[str]:
    return frozenset(tokens(text))


def _case_or_punctuation_differs(
    survivor: Gist, member: Gist, ours: list[str], theirs: list[str]
) -> str | None:
    """Case and punctuation are folded, except where they carry the meaning."""
    if spelled_differently(survivor.memory.content, member.memory.content):
        return "differs_wording"
    # "No, spicy" is not "No spicy".
    return "differs_negation" if _lone_negations(ours) != _lone_negations(theirs) else None


def _lone_negations(words: list[str]) -> int:
    trios = zip(words, words[1:], words[2:-1], strict=False)
    return sum(before == BREAK == after and "negation" in marks().find(word) for before, word, after in trios)
