"""From the store to the items of the index: which entries may be told, in what order, and with which others."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple
from unicodedata import normalize

from jobs.brief.index import GROUPS, Item
from jobs.brief.reading import PASSING_WEIGHT, Passage, read_entry
from jobs.core.encoding import to_bytes
from jobs.core.memory import Memory
from jobs.engine.keeper import Keeper
from jobs.engine.read_once import read_once
from jobs.language.parts import entry_id
from jobs.language.timing.saving import saving_of
from jobs.ledger.database import Ledger
from jobs.ledger.queue import kind_of
from jobs.mneme import ties
from jobs.mneme.store import Store
from jobs.triage.inputs import model_readings, savings_of

# Of all the items that are newer than one, only the latest few need stand beside it.
_MOST_NEWER = 3
_ORDER = {group: number for number, group in enumerate((*GROUPS, ""))}


class Candidate(NamedTuple):
    memory: Memory
    passage: Passage
    saved: str  # when it was last said


@dataclass(frozen=True)
class Gathered:
    items: list[Item]
    entries: int
    withheld: int


def may_be_told(memory: Memory, persona: str | None) -> bool:
    """By its state alone. Its text must also pass `may_leave_machine`, and the session must be of its scope."""
    is_shown = persona is None or not memory.personas or persona in memory.personas
    # mneme's overview keeps the text of entries that have since been forgotten or hidden.
    is_set_aside = memory.superseded_by or memory.sensitivity or memory.hidden or memory.type == "summary"
    return memory.visible and is_shown and not is_set_aside


def revision(memory: Memory, persona: str | None) -> str:
    """Changes with all that decides what is told of a visible row. plugin/brief-rows.js computes it too."""
    owners = [tag for tag in memory.tags if "persona" in normalize("NFKC", tag).lower()]
    scopes = str(memory.agent_scope or ""), str(memory.workspace_scope or "")
    parts = [memory.title, memory.content, *scopes, *owners, (owners and persona) or ""]
    return hashlib.sha256(to_bytes("\0".join(parts))).hexdigest()[:12]


def gather_items(keeper: Keeper, store: Store, ledger: Ledger, keep: bool) -> Gathered:
    """`keep` says whether new readings go into the ledger."""
    persona, visible = store.persona(), store.visible()
    links = {(entry_id(a), entry_id(b)): reason for (a, b), reason in ledger.seen.open_links().items()}
    unwanted = {memory for (memory, _), reason in links.items() if reason == "asks_to_forget"}
    memories = [m for m in visible.memories if may_be_told(m, persona) and m.id not in unwanted]
    candidates = _candidates(keeper, store, ledger, memories, keep)
    conflicts = [pair for pair, reason in links.items() if _may_conflict(reason)]
    conflicts += [tuple(pair) for pair in ties.open_conflicts(store) if len(pair) == 2]  # type: ignore[misc]
    pinned = ledger.choices.of("pinned") | ties.pinned(store)
    today = keeper.clock().astimezone(keeper.settings.zone).date()
    items = _arranged(candidates, conflicts, pinned, today, persona)
    entries = len({candidate.memory.id for candidate in candidates})
    return Gathered(items, entries, len(visible.memories) + len(visible.malformed) - entries)


def _may_conflict(reason: str) -> bool:
    return kind_of(reason) == "conflict" or reason in ("may_differ", "other_days")


def _candidates(
    keeper: Keeper, store: Store, ledger: Ledger, memories: Sequence[Memory], keep: bool
) -> list[Candidate]:
    zone = keeper.settings.zone
    natures = model_readings(store, ledger, memories, zone) if keeper.settings.llm_fallback else {}
    known = savings_of(store, ledger, memories)
    savings = {memory.id: known.get(memory.id) or saving_of(memory) for memory in memories}
    readings = read_once(
        ledger,
        "brief",
        memories,
        lambda m: read_entry(m, savings[m.id].opening, zone, natures.get(m.id)),
        lambda m: (m.type, m.importance, m.tags, savings[m.id].opening, str(zone), natures.get(m.id)),
        keep,
    )
    candidates = []
    for memory in memories:
        found = [Passage._make(fields) for fields in readings[memory.id] or () if fields[1]]
        for passage in found:
            is_latest = passage.saved == found[-1].saved
            candidates.append(
                Candidate(memory, passage, savings[memory.id].latest if is_latest else passage.saved)
            )
    return candidates


def _arranged(
    candidates: list[Candidate],
    conflicts: Iterable[tuple[str, str]],
    pinned: frozenset[str],
    today: date,
    persona: str | None,
) -> list[Item]:
    # From here on a lower number means a newer item.
    candidates.sort(key=lambda candidate: candidate.saved, reverse=True)
    first_to_say: dict[tuple[object, ...], int] = {}
    of_entry = defaultdict(list)
    for number, (memory, passage, _) in enumerate(candidates):
        said = passage.key, memory.agent_scope, memory.workspace_scope
        of_entry[memory.id].append(first_to_say.setdefault(said, number))
    links = _links(candidates, of_entry, conflicts)
    newer = _all_newer(links)
    linked = {*links, *(number for numbers in links.values() for number in numbers)}
    pins = {number for key in pinned for number in of_entry.get(key, ())}

    def standing(number: int) -> tuple[str, float]:
        passage = candidates[number].passage
        if number in pins:
            return "pinned", 1
        if passage.ends and passage.ends < today.isoformat() and passage.group != "vital":
            return "", min(passage.weight, PASSING_WEIGHT)
        return passage.group, passage.weight

    standings = {number: standing(number) for number in first_to_say.values()}
    order = sorted(standings, key=lambda n: (_ORDER[standings[n][0]], -candidates[n].passage.merit))
    places = {number: place for place, number in enumerate(order)}
    items = []
    for number in order:
        memory, passage, _ = candidates[number]
        shows_day = passage.day and (passage.is_dated or number in linked)
        items.append(
            Item(
                memory.id,
                revision(memory, persona),
                passage.key,
                f"({passage.day}) {passage.text}" if shows_day else passage.text,
                passage.day,
                *standings[number],
                [places[later] for later in newer.get(number, ())],
                str(memory.agent_scope or ""),
                str(memory.workspace_scope or ""),
                passage.length,
                passage.words,
            )
        )
    return items


def _links(
    candidates: Sequence[Candidate], of_entry: Mapping[str, list[int]], conflicts: Iterable[tuple[str, str]]
) -> dict[int, set[int]]:
    """For each item, the newer ones that may conflict with it."""
    links = defaultdict(set)
    for first, second in conflicts:
        for one in of_entry.get(first, ()):
            for other in of_entry.get(second, ())[:_MOST_NEWER]:
                if candidates[one].saved != candidates[other].saved or first != second:
                    links[max(one, other)].add(min(one, other))
    for numbers in of_entry.values():
        if len(numbers) > 1:
            latest = min(numbers)
            for number in numbers:
                if candidates[number].saved != candidates[latest].saved:
                    links[number].add(latest)
    return {number: later - {number} for number, later in links.items() if later != {number}}


def _all_newer(links: Mapping[int, set[int]]) -> dict[int, list[int]]:
    """With the newer items of those, and so on. Oldest first."""
    newer: dict[int, list[int]] = {}
    for number in sorted(links):
        reached = {*links[number], *(far for near in links[number] for far in newer.get(near, ()))}
        newer[number] = sorted(reached)[:_MOST_NEWER][::-1]
    return newer
