"""From the store to the items of the index: which entries may be told, in what order, and with which others."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import chain, islice, product
from operator import attrgetter
from typing import NamedTuple
from unicodedata import normalize

from jobs.brief.conflicts import MOST_NEWER, Links, all_newer, likely_changes, links_among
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

_GROUPS = (*GROUPS, "")
_ORDER = {group: number for number, group in enumerate(_GROUPS)}
_DOUBT = 1
_FOREMOST, _NEWEST = 250, 50


class Candidate(NamedTuple):
    memory: Memory
    passage: Passage
    saved: str  # when it was last said


class Standing(NamedTuple):
    """The lower, the sooner an item is told."""

    order: int  # of its group
    demerit: float
    weight: float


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
    links |= {(min(pair), max(pair)): "maybe_replaced" for pair in ties.open_conflicts(store)}
    unwanted = {memory for (memory, _), reason in links.items() if reason == "asks_to_forget"}
    memories = [m for m in visible.memories if may_be_told(m, persona) and m.id not in unwanted]
    candidates = _candidates(keeper, store, ledger, memories, keep)
    withheld = {m.id: m for m in visible.memories} if links else {}
    for candidate in candidates:
        withheld.pop(candidate.memory.id, None)
    if outdated := set(_outdated_by(withheld, links, candidates)):
        candidates = [candidate for candidate in candidates if candidate.memory.id not in outdated]
    today = keeper.clock().astimezone(keeper.settings.zone).date()
    arrangement = _Arrangement(candidates, ledger.choices.of("pinned") | ties.pinned(store), today)
    arrangement.relate(links)
    entries = len({candidate.memory.id for candidate in candidates})
    return Gathered(
        arrangement.items(persona), entries, len(visible.memories) + len(visible.malformed) - entries
    )


def _may_conflict(reason: str) -> bool:
    return kind_of(reason) == "conflict" or reason in ("may_differ", "other_days")


def _outdated_by(
    withheld: Mapping[str, Memory], links: Mapping[tuple[str, str], str], candidates: Sequence[Candidate]
) -> Iterator[str]:
    """The entries that may conflict with a newer one which cannot be told."""
    saved = {candidate.memory.id: candidate.saved for candidate in candidates}
    for pair, reason in links.items():
        for older, newer in pair, pair[::-1]:
            is_left_alone = older in saved and newer in withheld and not withheld[newer].superseded_by
            if is_left_alone and _may_conflict(reason) and withheld[newer].created_at > saved[older]:
                yield older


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
        found = [Passage._make(fields) for fields in readings[memory.id] or ()]
        for passage in found:
            latest = savings[memory.id].latest if passage.saved == found[-1].saved else ""
            candidates.append(Candidate(memory, passage, max(latest, passage.saved)))
    return candidates


class _Arrangement:
    """Candidates go by their numbers, and a lower number is a newer one."""

    def __init__(self, candidates: list[Candidate], pinned: frozenset[str], today: date) -> None:
        self._candidates = sorted(candidates, key=attrgetter("saved"), reverse=True)
        self._of_entry: dict[str, list[int]] = defaultdict(list)
        self._standings: dict[int, Standing] = {}  # of those that say the same, only the newest has one
        self._links: Links = {}
        newest: dict[tuple[object, ...], int] = {}
        for number, (memory, passage, _) in enumerate(self._candidates):
            speaker = newest.setdefault((passage.key, memory.agent_scope, memory.workspace_scope), number)
            self._of_entry[memory.id].append(speaker)
            standing = _standing(passage, memory.id in pinned, today.isoformat())
            self._standings[speaker] = min(standing, self._standings.get(speaker, standing))

    def relate(self, links: Mapping[tuple[str, str], str]) -> None:
        """`links` has triage's reason for each pair of entries that it left open."""
        conflicts = [*self._later_parts(), *self._likely_changes()]
        repeats: list[tuple[int, int]] = []
        for (first, second), reason in links.items():
            for pair in product(self._of_entry.get(first, ()), self._of_entry.get(second, ())):
                is_change = self._candidates[min(pair)].passage.is_change
                if first != second:
                    (conflicts if _may_conflict(reason) or is_change else repeats).append(pair)
        self._links = links_among(conflicts)
        outdated = {
            older
            for older, newer in self._links.items()
            if any(self._candidates[number].passage.is_change for number in newer)
        }
        # Each is only a guess, so it costs an item its rank, and a pin or a matter of health not even that.
        for number in outdated | links_among(repeats).keys():
            if (standing := self._standings[number]).order > _ORDER["vital"]:
                order = max(standing.order, _ORDER["personal"])
                self._standings[number] = standing._replace(order=order, demerit=standing.demerit + _DOUBT)

    def items(self, persona: str | None) -> list[Item]:
        order, newer = self._order(), all_newer(self._links)
        places = {number: place for place, number in enumerate(order)}
        linked = set(self._links).union(*self._links.values())
        items = []
        for number in order:
            (memory, passage, _), standing = self._candidates[number], self._standings[number]
            shows_day = passage.day and (passage.is_dated or number in linked)
            items.append(
                Item(
                    memory.id,
                    revision(memory, persona),
                    passage.key,
                    f"({passage.day}) {passage.text}" if shows_day else passage.text,
                    passage.day,
                    _GROUPS[standing.order],
                    standing.weight,
                    [places[later] for later in newer.get(number, ())],
                    str(memory.agent_scope or ""),
                    str(memory.workspace_scope or ""),
                    passage.length,
                    passage.words,
                )
            )
        return items

    def _order(self) -> list[int]:
        return sorted(self._standings, key=self._standings.__getitem__)

    def _later_parts(self) -> Iterator[tuple[int, int]]:
        """Each passage of a long entry, with the openings of the parts that were added after its own."""
        for numbers in self._of_entry.values():
            if len(numbers) > 1:
                openings = {self._candidates[number].saved: number for number in reversed(numbers)}
                for number in numbers:
                    later = (
                        saved
                        for saved in sorted(openings)[-MOST_NEWER:]
                        if saved > self._candidates[number].saved
                    )
                    yield from ((number, openings[saved]) for saved in later)

    def _likely_changes(self) -> Iterator[tuple[int, int]]:
        """Only among the foremost and the newest, so that a large store is built as quickly."""
        pools: dict[object, dict[int, Passage]] = defaultdict(dict)
        for number in sorted({*self._order()[:_FOREMOST], *islice(self._standings, _NEWEST)}):
            memory, passage, _ = self._candidates[number]
            pools[memory.agent_scope, memory.workspace_scope][number] = passage
        for newer, older in chain.from_iterable(map(likely_changes, pools.values())):
            if self._candidates[newer].saved != self._candidates[older].saved:
                yield newer, older


def _standing(passage: Passage, is_pinned: bool, today: str) -> Standing:
    if is_pinned:
        return Standing(_ORDER["pinned"], 0, 1)
    if passage.ends and passage.ends < today and passage.group != "vital":
        return Standing(_ORDER[""], 0, min(passage.weight, PASSING_WEIGHT))
    return Standing(_ORDER[passage.group], -passage.merit, passage.weight)
