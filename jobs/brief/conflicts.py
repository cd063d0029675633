"""Which items may conflict, so that the older is never told without the newer. A lower number is a newer item."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from math import log, sqrt

from jobs.brief.reading import Passage
from jobs.brief.recall import SCORING
from jobs.brief.vocabulary import BREAK, is_character

# Of all the items that are newer than one, only the latest few need stand beside it.
MOST_NEWER = 3
# The cosine above which an entry that tells of a change is taken to be about an older one.
_LEAST_LIKENESS = 0.25
_LONE_TERM_SHARE = 0.25
_REPLACEABLE_TOPICS = (" #medicine ", " #place ")
_READ_WORDS = 80
# A term that more passages hold adds little to a likeness, and most to the time that it takes.
_MOST_HOLDERS = 20

Links = Mapping[int, set[int]]  # for each item, the newer ones that may conflict with it


def likely_changes(passages: Mapping[int, Passage]) -> Iterator[tuple[int, int]]:
    """Each passage that tells of a change, with the older one most like it. Triage may not have compared them yet."""
    terms = {number: _terms(passage.words) for number, passage in passages.items()}
    holders = defaultdict(list)
    for number, own in terms.items():
        for term in own:
            holders[term].append(number)
    # Squared, as the cosine needs them. Most pairs of characters are one passage's alone, and say little.
    weights = {
        term: (_weight(term) * log((len(terms) + SCORING["padding"]) / len(found))) ** 2
        * (1 if len(found) > 1 else _LONE_TERM_SHARE)
        for term, found in holders.items()
    }
    sizes = {number: sqrt(sum(map(weights.__getitem__, own))) for number, own in terms.items()}
    for number in (number for number, passage in passages.items() if passage.is_change):
        shared: dict[int, float] = defaultdict(float)
        for term in terms[number]:
            if 1 < len(holders[term]) <= _MOST_HOLDERS:
                for other in holders[term]:
                    shared[other] += weights[term]
        likeness = {
            other: total / sizes[other] / sizes[number] for other, total in shared.items() if other > number
        }
        if likeness and likeness[best := max(likeness, key=likeness.__getitem__)] > _LEAST_LIKENESS:
            yield number, best


def changed_matters(passages: Mapping[int, Passage]) -> Iterator[tuple[int, int]]:
    """A new medicine or home may share no word with the old one, so here the topic is enough."""
    for topic in _REPLACEABLE_TOPICS:
        on_it = [
            n
            for n, passage in passages.items()
            if topic in passage.words and passage.group in ("vital", "personal")
        ]
        for place, number in enumerate(on_it):
            if passages[number].is_change:
                yield from ((number, older) for older in on_it[place + 1 :][:MOST_NEWER])


def links_among(pairs: Iterable[tuple[int, int]]) -> Links:
    links = defaultdict(set)
    for first, second in pairs:
        if first != second:
            links[max(first, second)].add(min(first, second))
    return links


def all_newer(links: Links) -> dict[int, Sequence[int]]:
    """With the newer items of those, and so on. Oldest first."""
    newer: dict[int, Sequence[int]] = {}
    for number in sorted(links):
        reached = {*links[number], *(far for near in links[number] for far in newer.get(near, ()))}
        newer[number] = sorted(reached)[:MOST_NEWER][::-1]
    return newer


def _terms(spaced: str) -> list[str]:
    words = spaced.split()
    topics = [word for word in words if word[0] == "#"]
    words = [word for word in words[:_READ_WORDS] if word[0] not in "#~"]
    pairs = [f"{a} {b}" for a, b in pairwise(words) if len(a) == len(b) == 1 and BREAK not in (a, b)]
    return list(dict.fromkeys([*(word for word in words if word != BREAK), *pairs, *topics]))


def _weight(term: str) -> float:
    if term[0] == "#":
        return SCORING["topic"]
    return SCORING["pair" if " " in term else "character" if is_character(term) else "word"]
