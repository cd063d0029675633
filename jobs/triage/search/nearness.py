"""Pairs of entries whose stored vectors are close. Sketches propose, and only a few whole vectors are read."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from operator import mul

from jobs.core.memory import Memory
from jobs.mneme.store import Store
from jobs.mneme.vectors import Sketch, sketches, unit_vectors
from jobs.triage.planning.duplicates import audience

LEAST_COSINE = 0.8
# Vectors at that cosine differ in a fifth of their signs, give or take.
MOST_DIFFERING_SHARE = 0.25
# Up to this many comparisons, every pair is tried. Beyond it, entries meet their neighbours in several orders.
ALL_PAIRS_LIMIT = 500_000
ORDERS, NEIGHBOURS = 8, 4
PAIRS_CHECKED, PAIRS_PER_READ = 2000, 100
# A vector that many entries share says nothing of their meaning.
MOST_SHARERS = 8

_Pair = tuple[str, str]


def near_pairs(
    store: Store, memories: Iterable[Memory] | None, focus: Collection[str] | None
) -> list[tuple[str, str, float]]:
    """Each entry in focus with its nearest, if that is close. With no `memories`, among all visible entries."""
    readers = None if memories is None else {memory.id: audience(memory) for memory in memories}
    comparable: dict[object, list[Sketch]] = defaultdict(list)
    # A focused pass wants few rows. A full one reads the table in order, which is quicker than by id.
    for sketch in sketches(store, None if focus is None else readers):
        if readers is None or sketch.id in readers:
            comparable[sketch.model, sketch.bits, readers and readers[sketch.id]].append(sketch)
    candidates: dict[_Pair, float] = {}
    for group in comparable.values():
        sharers = Counter(sketch.signs for sketch in group)
        for share, first, second in _nearest([s for s in group if sharers[s.signs] <= MOST_SHARERS], focus):
            candidates[min(first, second), max(first, second)] = share
    return list(_confirmed(store, sorted(candidates, key=candidates.__getitem__)[:PAIRS_CHECKED]))


def _nearest(group: Sequence[Sketch], focus: Collection[str] | None) -> Iterator[tuple[float, str, str]]:
    wanted = [sketch for sketch in group if focus is None or sketch.id in focus]
    met = None if len(wanted) * len(group) <= ALL_PAIRS_LIMIT else _neighbours(group)
    for sketch in wanted:
        others = [other for other in (group if met is None else met[sketch.id]) if other is not sketch]
        if distances := [(sketch.signs ^ other.signs).bit_count() for other in others]:
            least = min(distances)
            if least <= MOST_DIFFERING_SHARE * sketch.bits:
                yield least / sketch.bits, sketch.id, others[distances.index(least)].id


def _neighbours(group: Sequence[Sketch]) -> dict[str, list[Sketch]]:
    met: dict[str, list[Sketch]] = defaultdict(list)
    bits = group[0].bits
    for order in range(ORDERS):
        mask = (1 << bits - order * bits // ORDERS) - 1
        ordered = [sketch for _, sketch in sorted((sketch.signs & mask, sketch) for sketch in group)]
        for place, sketch in enumerate(ordered):
            met[sketch.id] += ordered[max(0, place - NEIGHBOURS // 2) : place + NEIGHBOURS // 2 + 1]
    return met


def _confirmed(store: Store, pairs: Sequence[_Pair]) -> Iterator[tuple[str, str, float]]:
    for start in range(0, len(pairs), PAIRS_PER_READ):
        batch = pairs[start : start + PAIRS_PER_READ]
        vectors = unit_vectors(store, {key for pair in batch for key in pair})
        for first, second in batch:
            ours, theirs = vectors.get(first, ()), vectors.get(second, ())
            if len(ours) == len(theirs) and (cosine := sum(map(mul, ours, theirs))) >= LEAST_COSINE:
                yield first, second, cosine
