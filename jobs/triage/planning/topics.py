"""Entries that are about the same thing, by the topic words that a model gave them."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

NEAREST = 3
LEAST_COSINE = 0.3
# An entry meets only this many of those that share a word with it, so a crowd does not cost all its pairs.
MET_BY_WORD = 40
_STEM_LETTERS = 5


def topic_pairs(
    topics: Mapping[str, Iterable[str]], wanted: Iterable[str]
) -> Iterator[tuple[str, str, float]]:
    """Each wanted entry with its nearest few by TF-IDF, and their cosine."""
    stems = {key: sorted({word[:_STEM_LETTERS] for word in words}) for key, words in topics.items()}
    holders: dict[str, list[str]] = defaultdict(list)
    places: dict[tuple[str, str], int] = {}
    for key, own in stems.items():
        for stem in own:
            places[stem, key] = len(holders[stem])
            holders[stem].append(key)
    weights = {stem: math.log(1 + len(stems) / len(keys)) ** 2 for stem, keys in holders.items()}
    lengths = {key: math.sqrt(sum(map(weights.__getitem__, own))) for key, own in stems.items()}
    for key in wanted:
        shared: dict[str, float] = defaultdict(float)
        for stem in stems.get(key, ()):
            start = max(0, min(places[stem, key] - MET_BY_WORD // 2, len(holders[stem]) - MET_BY_WORD))
            for other in holders[stem][start : start + MET_BY_WORD]:
                shared[other] += weights[stem]
        shared.pop(key, None)
        cosines = ((weight / lengths[key] / lengths[other], other) for other, weight in shared.items())
        for cosine, other in heapq.nlargest(NEAREST, cosines):
            if cosine >= LEAST_COSINE:
                yield key, other, cosine
