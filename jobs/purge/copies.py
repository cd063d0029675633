"""Finding the archived entries that a living entry repeats in full."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

from ahocorasick_rs import AhoCorasick, Implementation

from jobs.core.memory import Memory
from jobs.language.compare.differences import says_all
from jobs.language.gist import Gist
from jobs.language.text import fold, squash
from jobs.triage.planning.duplicates import reaches_as_far

ANCHOR_CHARS = 48
HOLDERS_TRIED = 20


def with_a_copy(archived: Sequence[Memory], living: Sequence[Memory]) -> set[str]:
    """By the rule that lets triage merge two entries. A copy that is missed only spares an entry."""
    if not archived:
        return set()
    gist = cache(Gist)
    twins: dict[str, list[Memory]] = defaultdict(list)
    for memory in living:
        twins[memory.content.strip()].append(memory)
        twins[memory.title].append(memory)

    def is_copied(memory: Memory, holders: Sequence[Memory]) -> bool:
        usable = [holder for holder in holders if reaches_as_far(holder, memory)][:HOLDERS_TRIED]
        if any((holder.title, holder.content) == (memory.title, memory.content) for holder in usable):
            return True
        comparable = [holder for holder in usable if not (holder.oversized or memory.oversized)]
        return any(says_all(gist(holder), gist(memory)) for holder in comparable)

    whole = [memory for memory in archived if not memory.stub]
    copied = {m.id for m in whole if is_copied(m, twins[m.content.strip()]) or is_copied(m, twins[m.title])}
    rest = [memory for memory in whole if memory.id not in copied and not memory.oversized]
    holders = _holders([gist(memory) for memory in rest], living)
    return copied | {memory.id for memory in rest if is_copied(memory, holders[memory.id])}


def _holders(gists: list[Gist], living: Sequence[Memory]) -> dict[str, list[Memory]]:
    """By id, the living entries in which an archived one's opening occurs."""
    found: dict[str, list[Memory]] = defaultdict(list)
    seekers: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for gist in gists:
        for key in {gist.key, squash(gist.body)} - {""}:
            seekers[key[:ANCHOR_CHARS]].append((gist.memory.id, key))
    anchors = list(seekers)
    automaton = AhoCorasick(anchors, store_patterns=False, implementation=Implementation.ContiguousNFA)
    for memory in living if anchors else []:
        text = squash(fold(memory.content))
        for index in {hit[0] for hit in automaton.find_matches_as_indexes(text, overlapping=True)}:
            for seeker, key in seekers[anchors[index]]:
                if key in text:
                    found[seeker].append(memory)
    return found
