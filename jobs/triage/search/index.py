"""Finding candidate pairs without looking at all pairs."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain

from ahocorasick_rs import AhoCorasick, Implementation
from rapidfuzz import fuzz, process
from rapidfuzz.distance import Prefix

from jobs.language.gist import Gist
from jobs.language.text import HAN, STEM, bigrams, dice, telling_words

MIN_CONTAINED_CHARS = 8
ANCHOR_MARGIN = 8
# Bodies are read from their start: all of a usual one in a small group, and less in a large one.
GROUP_CHARS, MIN_CHARS, MAX_CHARS = 60_000, 20, 300
FEW_KEYS = 25
PROBES = 6
_WEIGHED_CHARS = 1000
# Of the entries that share a term, each meets only this many: a crowd is a group, not all its pairs.
BUCKET_SIZE = 6
PARTNERS = 2
NEIGHBOURS = 20
# Matching whole texts would cost the square of their length.
_OPENING_CHARS = 128
# More than one word's worth: a Han character counts 1, and another word 2.
MIN_SHARED_WEIGHT = 3
_TERM = re.compile(rf"(?=([{HAN}]{{2}}|{STEM}))")
_HAN = re.compile(f"[{HAN}]")


def containers(keys: Collection[str]) -> dict[str, list[str]]:
    """For each key, every other key that contains it. Exact, so no merge is missed."""
    ordered = sorted(filter(None, keys))
    shared = [0, *map(Prefix.similarity, ordered, ordered[1:]), 0]
    # Each anchor is just long enough to be its key's alone, even among thousands that open alike.
    anchors = [key[: max(shared[index : index + 2]) + ANCHOR_MARGIN] for index, key in enumerate(ordered)]
    automaton = AhoCorasick(anchors, store_patterns=False, implementation=Implementation.ContiguousNFA)
    found = defaultdict(list)
    for whole in ordered:
        for part in {ordered[hit[0]] for hit in automaton.find_matches_as_indexes(whole, overlapping=True)}:
            if len(part) < len(whole) and part in whole:
                found[part].append(whole)
    return found


class Containment:
    """`containers`, kept up as merges make new keys."""

    def __init__(self) -> None:
        self._keys: set[str] = set()
        self._found: dict[str, list[str]] = defaultdict(list)

    def among(self, keys: set[str]) -> dict[str, list[str]]:
        """The lists may also name keys from earlier calls."""
        fresh = sorted(filter(None, keys - self._keys))
        if len(fresh) > FEW_KEYS or not self._keys:
            self._keys, self._found = set(filter(None, keys)), containers(keys)
            return self._found
        for key in fresh:
            if wholes := sorted(other for other in self._keys if key in other):
                self._found[key] += wholes
            for part in [other for other in self._keys if other in key]:
                self._found[part].append(key)
            self._keys.add(key)
        return self._found


def look_alikes(gists: Sequence[Gist]) -> Iterator[tuple[Gist, Gist]]:
    """Pairs that share their rarest terms, in the title or early in the body. Approximate."""
    chars = min(MAX_CHARS, max(MIN_CHARS, GROUP_CHARS // (len(gists) or 1)))
    vocabulary: dict[str, str] = {}
    terms = [_terms(f"{gist.title} {gist.text[:chars]}", vocabulary) for gist in gists]
    frequency = Counter(chain.from_iterable(terms))
    repeated = {term for term, count in frequency.items() if count > 1}
    buckets: dict[str, list[int]] = defaultdict(list)
    for index, (gist, own) in enumerate(zip(gists, terms, strict=True)):
        probes = sorted(filter(repeated.__contains__, own), key=frequency.__getitem__)[:PROBES]
        same_title = buckets["=" + gist.title_key]
        met = [other for term in probes for other in buckets[term][-BUCKET_SIZE:]]
        # A rare term or two in common is chance, unless there are few to share.
        needed = min(3, 1 + len(gist.key) // 40)
        likeliest = Counter(met).most_common(PARTNERS) if len(met) - len(set(met)) + 1 >= needed else []
        partners = [other for other, count in likeliest if count >= needed]
        for other in {*partners, *same_title[-PARTNERS:]}:
            yield gists[other], gist
        same_title.append(index)
        for term in probes:
            buckets[term].append(index)


def neighbours(fresh: Iterable[Gist], known: Iterable[tuple[str, str, str]]) -> set[str]:
    """Among (id, title key, content key) rows, those worth comparing with a few fresh entries."""
    rows = list(known)
    titles, keys = [row[1] for row in rows], [row[2] for row in rows]
    openings = [key[:_OPENING_CHARS] for key in keys]
    found: set[int] = set()
    for gist in fresh:
        found.update(
            index for index, key in enumerate(keys) if gist.key and (key in gist.key or gist.key in key)
        )
        for text, texts in (gist.title_key, titles), (gist.key[:_OPENING_CHARS], openings):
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
    ours, theirs = (telling_words(gist.text[:_WEIGHED_CHARS]) for gist in (first, second))
    # Long texts share many words by chance, so they must share more.
    chance = min(0.3, min(len(ours), len(theirs)) / 150)
    bodies = dice(ours, theirs)
    if titles >= min_dice:
        return bodies + titles / 2 if bodies >= 0.1 + chance else 0
    ours, theirs = ours | telling_words(first.title), theirs | telling_words(second.title)
    # Two short notes look alike by Dice on the strength of one word, such as "today".
    if sum(1 if _HAN.match(word) else 2 for word in ours & theirs) < MIN_SHARED_WEIGHT:
        return 0
    whole = dice(ours, theirs)
    return whole if max(bodies, whole) >= 0.2 + chance else 0


def _terms(text: str, vocabulary: dict[str, str]) -> tuple[str, ...]:
    """`vocabulary` holds one string for each term, since a large store repeats them millions of times."""
    # In order of appearance, so that ties in rarity break the same way in every process.
    found = dict.fromkeys(_TERM.findall(text))
    return tuple(map(vocabulary.setdefault, found, found))
