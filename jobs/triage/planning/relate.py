"""Step 2: links between entries that may be one fact. Similarity only proposes."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Literal, NamedTuple

from jobs.language.gist import Gist
from jobs.triage.planning.draft import Draft
from jobs.triage.planning.duplicates import Duplicates, Pair, audience, survivor_rank
from jobs.triage.planning.guards import rule_may_merge
from jobs.triage.planning.topics import topic_pairs
from jobs.triage.search.index import resemblance

Source = Literal["words", "vectors", "topic"]
# From here up, about four links in five join entries that are one fact or replace one another.
_LIKELY: dict[Source, float] = {"words": 0.36, "vectors": 0.88, "topic": math.inf}
_NEARLY = 0.8


class Link(NamedTuple):
    fuller: Gist
    other: Gist
    source: Source
    score: float
    is_overshadowed: bool = False  # each end has a much closer twin, so this would only chain two facts

    @property
    def ids(self) -> tuple[str, str]:
        return self.fuller.memory.id, self.other.memory.id

    @property
    def is_likely(self) -> bool:
        """Whether it is worth a person's time."""
        return self.score >= _LIKELY[self.source] and not self.is_overshadowed


def relate(draft: Draft, refused: Iterable[Pair]) -> list[Link]:
    """One link for each related pair, the strongest first. None joins entries that different readers see."""
    gists = draft.gists
    by_audience: dict[object, list[Gist]] = defaultdict(list)
    for gist in gists.values():
        by_audience[audience(gist.memory)].append(gist)
    earlier = [
        (gists[a], gists[b]) for a, b in map(sorted, draft.known.open_reasons) if a in gists and b in gists
    ]
    hints: dict[object, list[Pair]] = defaultdict(list)
    for pair in filter(_share_readers, (*refused, *earlier)):
        hints[audience(pair[0].memory)].append(pair)
    links = list(_by_vectors(draft))
    for readers, members in by_audience.items():
        if len(members) > 1:
            links += _by_words(draft, members, hints[readers])
            links += _by_topic(draft, members)
    strongest: dict[tuple[str, str], Link] = {}
    for link in sorted(links, key=lambda link: (not link.is_likely, -link.score, link.ids)):
        if draft.in_focus(link.fuller.memory, link.other.memory) and not draft.is_apart(*link.ids):
            strongest.setdefault(link.ids, link)
    return list(strongest.values())


def _by_words(draft: Draft, gists: list[Gist], hints: list[Pair]) -> Iterator[Link]:
    min_dice = draft.settings.min_dice
    search = Duplicates(gists, {}, draft.is_apart, partial(rule_may_merge, draft))
    scores = {pair: resemblance(*pair, min_dice) for pair in search.doubtful(min_dice, hints)}
    best = {gist: scores[pair] for pair in sorted(scores, key=scores.__getitem__) for gist in pair}
    for (fuller, other), score in scores.items():
        yield Link(fuller, other, "words", score, score < _NEARLY * min(best[fuller], best[other]))


def _by_topic(draft: Draft, gists: list[Gist]) -> Iterator[Link]:
    natures = ((gist.memory, draft.nature(gist.memory)) for gist in gists)
    topics = {m.id: nature.topic for m, nature in natures if nature and nature.kind != "junk"}
    wanted = [key for key in topics if draft.in_focus(draft.gists[key].memory)]
    for first, second, cosine in topic_pairs(topics, wanted):
        yield _link(draft.gists[first], draft.gists[second], "topic", cosine)


def _by_vectors(draft: Draft) -> Iterator[Link]:
    gists = draft.gists
    for first, second, cosine in draft.known.near:
        if first in gists and second in gists and _share_readers((gists[first], gists[second])):
            yield _link(gists[first], gists[second], "vectors", cosine)


def _link(first: Gist, second: Gist, source: Source, score: float) -> Link:
    fuller, other = sorted((first, second), key=survivor_rank)
    return Link(fuller, other, source, score)


def _share_readers(pair: Pair) -> bool:
    return audience(pair[0].memory) == audience(pair[1].memory)
