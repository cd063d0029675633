"""Finding candidate pairs without looking at all pairs."""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain

import ahocorasick
from rapidfuzz import fuzz, process
from rapidfuzz.distance import Prefix

from jobs.triage.gist import Gist
from jobs.triage.text import HAN, bigrams, dice, items, word_file

MIN_CONTAINED_CHARS = 8
ANCHOR_MARGIN = 8
INDEXED_CHARS = 48
PROBES = 6
# Of the entries that share a term, each meets only this many: a crowd is a group, not all its pairs.
BUCKET_SIZE = 6
PARTNERS = 2
NEIGHBOURS = 20
# Five letters stand in for a word's stem.
_STEM = rf"(?<![^\W_{HAN}])[^\W_{HAN}]{{1,5}}"
_TERM = re.compile(rf"(?=([{HAN}]{{2}}|{_STEM}))")
_WORD = re.compile(rf"[{HAN}]|{_STEM}")


def containers(keys: Collection[str]) -> dict[str, list[str]]:
    """For each key, every other key that contains it. Exact, so no merge is missed."""
    ordered = sorted(filter(None, keys))
    shared = [0, *map(Prefix.similarity, ordered, ordered[1:]), 0]
    automaton = ahocorasick.Automaton()
    for index, key in enumerate(ordered):
        # Just long enough to be this key's alone, even among thousands that open alike.
        automaton.add_word(key[: max(shared[index : index + 2]) + ANCHOR_MARGIN], key)
    automaton.make_automaton()
    found = defaultdict(list)
    for whole in ordered:
        for part in {part for _, part in automaton.iter(whole)}:
            if len(part) < len(whole) and part in whole:
                found[part].append(whole)
    return found


def look_alikes(gists: Sequence[Gist]) -> Iterator[tuple[Gist, Gist]]:
    """Pairs that share their rarest terms, in the title or early in the body. Approximate."""
    terms = [_terms(f"{gist.title} {gist.text[:INDEXED_CHARS]}") for gist in gists]
    frequency = Counter(chain.from_iterable(terms))
    buckets: dict[str, list[int]] = defaultdict(list)
    for index, (gist, own) in enumerate(zip(gists, terms, strict=True)):
        probes = sorted((term for term in own if frequency[term] > 1), key=frequency.__getitem__)[:PROBES]
        same_title = buckets["=" + gist.title_key]
        met = Counter(chain.from_iterable(buckets[term][-BUCKET_SIZE:] for term in probes))
        # A rare term or two in common is chance, unless there are few to share.
        needed = min(3, 1 + len(gist.key) // 40)
        partners = [other for other, count in met.most_common(PARTNERS) if count >= needed]
        for other in {*partners, *same_title[-PARTNERS:]}:
            yield gists[other], gist
        same_title.append(index)
        for term in probes:
            buckets[term].append(index)


def neighbours(fresh: Iterable[Gist], known: Iterable[tuple[str, str, str]]) -> set[str]:
    """Among (id, title key, content key) rows, those worth comparing with a few fresh entries."""
    rows = list(known)
    titles, keys = [row[1] for row in rows], [row[2] for row in rows]
    found: set[int] = set()
    for gist in fresh:
        found.update(
            index for index, key in enumerate(keys) if gist.key and (key in gist.key or gist.key in key)
        )
        for text, texts in (gist.title_key, titles), (gist.key, keys):
            found.update(
                hit[2]
                for hit in process.extract(text, texts, scorer=fuzz.ratio, limit=NEIGHBOURS, score_cutoff=30)
            )
    return {rows[index][0] for index in found}


def resemblance(first: Gist, second: Gist, min_dice: float) -> float:
    """Above zero if the two may be one fact, and higher the more alike they are."""
    shorter, longer = sorted((first.key, second.key), key=len)
    titles = dice(bigrams(first.title_key), bigrams(second.title_key))
    if shorter == longer or (
        shorter in longer and (len(shorter) >= MIN_CONTAINED_CHARS or titles >= min_dice)
    ):
        return 1 + titles
    ours, theirs = _words(first.text), _words(second.text)
    # Long texts share many words by chance, so they must share more.
    chance = min(0.3, min(len(ours), len(theirs)) / 150)
    bodies = dice(ours, theirs)
    if titles >= min_dice:
        return bodies + titles / 2 if bodies >= 0.1 + chance else 0
    whole = dice(ours | _words(first.title), theirs | _words(second.title))
    return whole if max(bodies, whole) >= 0.36 + chance else 0


@cache
def _common() -> frozenset[str]:
    return frozenset(items(word_file("comparing")["common"]))


def _terms(text: str) -> tuple[str, ...]:
    # In order of appearance, so that ties in rarity break the same way in every process.
    return tuple(dict.fromkeys(map(sys.intern, _TERM.findall(text))))


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text)) - _common()
