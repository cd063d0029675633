"""Ranking the items against a message, by BM25. plugin/recall.js does the same, and a test holds the two together."""

import re
from collections.abc import Callable, Sequence
from math import floor, log

from jobs.brief.index import Item
from jobs.brief.vocabulary import BREAK, FILLER, is_character, phrases_in, words_of

SCORING = {
    # Of a longer message, only the two ends are read: what lies between is mostly pasted.
    "messageChars": 1000,
    "saturation": 1.2,
    "lengthBias": 0.6,
    # What each kind of term weighs.
    "word": 1.0,
    "character": 0.3,
    "pair": 0.6,
    "topic": 0.8,
    "relatedTopic": 0.5,
    # Counted as if the store had this many more items, so that no word is common in a tiny one.
    "padding": 30,
    # A word that one item alone has scores about 1.
    "leastScore": 0.4,
    "leastShareOfBest": 0.2,
    "candidates": 200,
}


def terms_of(message: str) -> dict[str, float]:
    """Words, pairs of characters and topics, each with its weight."""
    half = int(SCORING["messageChars"]) // 2
    words = words_of(f"{message[:half]}\n{message[-half:]}" if len(message) > 2 * half else message)
    terms: dict[str, float] = {}
    for start, length, meanings in list(phrases_in(words)):
        if FILLER in meanings:
            words[start : start + length] = [BREAK] * length
            continue
        for topic in meanings:
            terms |= {topic: SCORING["topic"], f"~{topic[1:]}": SCORING["relatedTopic"]}
    for word, following in zip(words, [*words[1:], BREAK], strict=False):
        if word != BREAK:
            terms[word] = SCORING["character" if is_character(word) else "word"]
            if is_character(word) and is_character(following):
                terms[f"{word} {following}"] = SCORING["pair"]
    return terms


def ranked(items: Sequence[Item], message: str, allowed: Callable[[Item], bool]) -> list[int]:
    """The places of the items that bear on the message, best first. Only those that are `allowed` compete."""
    saturation, bias, total = SCORING["saturation"], SCORING["lengthBias"], len(items) + SCORING["padding"]
    mean_length = sum(item.length for item in items) / (len(items) or 1) or 1
    texts = [item.words for item in items]
    scores: dict[int, float] = {}
    for term, weight in terms_of(message).items():
        spaced = f" {term} "
        holders = [place for place, text in enumerate(texts) if spaced in text]
        # Occurrences may overlap, so only the first word is consumed.
        first, _, rest = spaced[1:].partition(" ")
        occurrences = re.compile(f" {re.escape(first)}(?= {re.escape(rest)})").findall
        rarity = _rarity(len(holders), total) / _rarity(1, total)
        for place in holders:
            count = len(occurrences(texts[place]))
            damping = saturation * (1 - bias + bias * items[place].length / mean_length)
            scores[place] = scores.get(place, 0) + weight * rarity * count * (saturation + 1) / (
                count + damping
            )
    # Whole numbers, so that both languages break ties alike.
    found = {
        p: floor(score * items[p].weight * 1e6 + 0.5) for p, score in scores.items() if allowed(items[p])
    }
    least = max(SCORING["leastScore"] * 1e6, max(found.values(), default=0) * SCORING["leastShareOfBest"])
    hits = sorted((-score, place) for place, score in found.items() if score >= least)
    return [place for _, place in hits[: int(SCORING["candidates"])]]


def _rarity(holders: int, total: float) -> float:
    return log(1 + (total - holders + 0.5) / (holders + 0.5))
