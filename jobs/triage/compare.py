"""Whether two entries say the same thing, and if not, how they differ."""

import re
from functools import cache
from itertools import groupby

from jobs.triage.gist import BREAK, Gist, clauses, locate, names_the_user, reduce, tokens
from jobs.triage.keywords import Keywords
from jobs.triage.routing import names_an_undertaking
from jobs.triage.spelling import spelled_differently
from jobs.triage.text import HAN, any_of, bigrams, dice, items, length, word_file

# Bodies this long, in Chinese characters or half-words, do not repeat by chance under other titles.
SELF_CONTAINED_LENGTH = 20
# A title this short may be the name of a person, a food or a medicine.
NAME_LENGTH = 4
_FIGURE = re.compile(
    r"-?\d+(?:[.,:/-]\d+)*|[零〇二两三四五六七八九十百千万亿半]+|(?<=[第周期])[一日天]|一(?=[月号日点年天周次])"
)
_UNIT = re.compile(f" *([{HAN}%]|[a-z]{{1,3}})")
_WORD = re.compile("[a-z]+")
_HAN_PAIR = re.compile(f"(?=([{HAN}]{{2}}))")
_TITLE_WORD = re.compile(rf"[{HAN}]+|[^\W_{HAN}]+[+#]*|[^\w\s\x00-\x7f\u2000-\u206f\u3000-\u303f]")


@cache
def _marks() -> Keywords:
    words = word_file("comparing")
    subjects = items(words["contrasts"]) + items(word_file("lasting")["family"])
    lists = {
        "negation": items(words["negation"]),
        "qualifier": items(words["qualifiers"]),
        "subject": subjects,
        "pointer": items(words["pointers"]),
        "unmarked": items(words["unmarked"]),
    }
    return Keywords(lists)


@cache
def _frames() -> Keywords:
    words = word_file("comparing")
    return Keywords({name: items(words[name]) for name in ("stand_ins", "scenes", "turns", "neither")})


@cache
def _explanation() -> re.Pattern[str]:
    return re.compile(f" *(?:{any_of(items(word_file('comparing')['explanations']))})")


@cache
def _labels() -> re.Pattern[str]:
    words = word_file("comparing")
    return re.compile(
        rf"(?:{any_of(items(words['counters']))})(?:[ #]*\d+$)?|{any_of(items(words['labels']))}"
    )


@cache
def _back_reference() -> re.Pattern[str]:
    words = word_file("comparing")
    return re.compile(
        f" *(?!{any_of(items(words['continuations']))})(?:{any_of(items(words['back_references']))})"
    )


def obstacle(keeper: Gist, member: Gist) -> str | None:
    """None if `keeper` says all that `member` does. Otherwise a reason code."""
    if keeper.memory.has_template_braces or member.memory.has_template_braces:
        return "template_braces"  # a merge could raise it into the prompt, where it fails every turn
    if keeper.memory.content != member.memory.content:
        if member.key not in keeper.key:
            return _difference(keeper.text, member.text)
        ours, theirs = clauses(keeper.text), clauses(member.text)
        if (around := locate(theirs, ours)) is None:
            return _difference(keeper.text, member.text)
        around = around[0], _without_explanations(around[1])
        if reason := _extension_obstacle(member.text, *around) or _small_print(keeper, member, ours, theirs):
            return reason
        # "In this project, use tabs" is narrower than "Use tabs".
        if around[0] != [BREAK] and not _is_own_statement(member, _spelled(around[0])):
            return "differs_condition"
    return None if keeper.memory.title == member.memory.title else _title_obstacle(keeper, member)


def title_adds_to(title: str, known: str) -> bool:
    """Whether a title says something that `known` does not. Both are folded."""
    return _unexplained(_labels().sub(" ", title), known)


def _is_own_statement(member: Gist, lead: str) -> bool:
    """Whether the member has a subject of its own, and what leads up to it sets no scene."""
    has_subject = (
        names_the_user(member.body)
        or names_an_undertaking(member.body)
        or member.body.startswith(("the ", "《"))
    )
    return has_subject and "scenes" not in _frames().find(lead)


def _difference(first: str, second: str) -> str:
    ours, theirs = _marks().find(first), _marks().find(second)
    if ours.get("negation") != theirs.get("negation"):
        return "differs_negation"
    if _FIGURE.findall(first) != _FIGURE.findall(second):
        return "differs_number"
    return "differs_subject" if ours.get("subject") != theirs.get("subject") else "differs_wording"


def _spelled(words: list[str]) -> str:
    return "".join(f" {word} " if word.isascii() else word for word in words).replace("  ", " ")


def _without_explanations(words: list[str]) -> list[str]:
    """A reason or an example does not take a statement back, though it may hold a negation or a figure."""
    rest = [BREAK]
    for is_break, group in groupby(words, BREAK.__eq__):
        said = _spelled(clause := list(group))
        if not is_break and (not _explanation().match(said) or "turns" in _frames().find(said)):
            rest += *clause, BREAK
    return rest


def _extension_obstacle(shared: str, before: list[str], after: list[str]) -> str | None:
    added = _spelled(before + after)
    marks = _marks().find(added)
    if "negation" in _marks().find(_spelled(before)) or any(
        _takes_back(clause, shared) for clause in _spelled(after).split(BREAK)
    ):
        return "differs_negation"
    comments = any(map(_back_reference().match, _spelled(after).split(BREAK)))
    if "qualifier" in marks or "?" in added or comments:
        return "differs_condition"
    if "subject" in _marks().find(_spelled(before)) or _FIGURE.search(_spelled(before)):
        return "differs_subject"
    ours, theirs = _units(shared), _units(added)
    # A figure with no unit could count anything.
    return "differs_number" if ours & theirs or (ours and theirs and "" in ours | theirs) else None


def _units(text: str) -> set[str]:
    """What each figure counts, by the character or word after it."""
    units = (_UNIT.match(text, figure.end()) for figure in _FIGURE.finditer(text))
    return {("date" if unit[1] in "年月日号" else unit[1]) if unit else "" for unit in units}


def _takes_back(clause: str, shared: str) -> bool:
    """Whether a negation may bear on the shared statement. "…, no sugar" denies only something new."""
    marks = _marks().find(clause)
    if "negation" not in marks:
        return False
    opens_clause = re.match(any_of(marks["negation"]), clause.strip())
    denied = set(tokens(re.sub(any_of(marks["negation"]), " ", clause))) - {BREAK}
    return not (opens_clause and denied) or "pointer" in marks or bool(denied & set(tokens(shared)))


def _small_print(keeper: Gist, member: Gist, ours: list[str], theirs: list[str]) -> str | None:
    """Case and punctuation are folded, except where they carry the meaning."""
    if spelled_differently(keeper.memory.content, member.memory.content):
        return "differs_wording"
    # "No, spicy" is not "No spicy".
    return "differs_negation" if _lone_negations(ours) != _lone_negations(theirs) else None


def _lone_negations(words: list[str]) -> int:
    trios = zip(words, words[1:], words[2:-1], strict=False)
    return sum(
        before == BREAK == after and "negation" in _marks().find(word) for before, word, after in trios
    )


def _title_obstacle(keeper: Gist, member: Gist) -> str | None:
    """A title often holds the subject that the body leaves out."""
    body = keeper.body
    ours, theirs = (_labels().sub(" ", gist.title) for gist in (keeper, member))
    our_marks, their_marks = _unexplained_marks(ours, body), _unexplained_marks(theirs, body)
    # Where the body says who it is about, a mark in one title alone only adds detail.
    detail = (
        names_the_user(body) and not (our_marks and their_marks) and "negation" not in our_marks | their_marks
    )
    if our_marks != their_marks and not detail:
        return "differs_title"
    if not _unexplained(theirs, f"{ours} {body}"):
        return None
    if _unexplained(ours, f"{theirs} {body}") and (
        _are_parallel(keeper.title, member.title)
        or "stand_ins" in _frames().find(member.body)
        or all(_may_be_a_name(gist.title, body) for gist in (keeper, member))
    ):
        return "differs_title"
    return None if _stands_alone(keeper, member) else "differs_title"


def _may_be_a_name(title: str, body: str) -> bool:
    """Short, with no word that names a kind of note, and none that the body has."""
    return length(title) <= NAME_LENGTH and not _labels().search(title) and not _echoes(title, body)


def _echoes(title: str, body: str) -> bool:
    ours, theirs = ({*_WORD.findall(text), *_HAN_PAIR.findall(text)} for text in (title, body))
    return bool(ours & theirs)


def _stands_alone(keeper: Gist, member: Gist) -> bool:
    """Whether the body says what it is about, so that a title is only a label."""
    size = length(member.body)
    if names_the_user(keeper.body) or size >= SELF_CONTAINED_LENGTH or names_an_undertaking(member.body):
        return True
    titles = keeper.title, member.title
    # Two bare words may be two names.
    may_be_subjects = any(map(names_an_undertaking, titles)) or max(map(length, titles)) <= 3
    # A title that repeats a word of the body sums it up, so there a shorter body will do.
    enough = SELF_CONTAINED_LENGTH * (0.4 if _echoes(member.title, member.body) else 0.5)
    return size >= enough and not may_be_subjects


def _unexplained_marks(title: str, body: str) -> set[str]:
    def marks(text: str) -> set[str]:
        found = _marks().find(reduce(text))
        return found.get("subject", set()) | set(_FIGURE.findall(text)) | (found.keys() & {"negation"})

    return marks(title) - marks(body)


def _unexplained(title: str, known: str) -> bool:
    """Whether the title has a word that `known` lacks. A Chinese character counts as a word."""
    words = set(_TITLE_WORD.findall(known))
    stems = {word[:5] for word in words if word.isalpha()}
    return any(
        not set(word) <= set(known) if not word.isascii() else word not in words and word[:5] not in stems
        for word in _TITLE_WORD.findall(title)
    )


def _are_parallel(first: str, second: str) -> bool:
    """One frame with another word in it, as in "Orders database" and "Reviews database"."""
    ours, theirs = (re.findall(r"[a-z0-9]+|\S\S?", title) for title in (first, second))
    same_start = ours[:1] == theirs[:1]
    same_end = first.split()[-1:] == second.split()[-1:] or (
        not first.isascii() and first[-2:] == second[-2:]
    )
    return same_start or same_end or dice(bigrams(first), bigrams(second)) >= 0.5
