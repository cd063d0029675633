"""Putting the items in order, each fact once, and tying an older one to the newer ones that may replace it."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from datetime import date
from itertools import chain, islice, product
from operator import attrgetter
from typing import NamedTuple

from jobs.brief.conflicts import MOST_NEWER, Links, all_newer, changed_matters, likely_changes, links_among
from jobs.brief.index import GROUPS, Item
from jobs.brief.reading import PASSING_WEIGHT, Passage
from jobs.core.memory import Memory
from jobs.ledger.queue import kind_of

_GROUPS = (*GROUPS, "")
_ORDER = {group: number for number, group in enumerate(_GROUPS)}
_DOUBT = 1  # as much merit as a sure fact has over a doubtful one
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


def may_conflict(reason: str) -> bool:
    return kind_of(reason) == "conflict" or reason in ("may_differ", "other_days")


class Arrangement:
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
        doubted = {older for older, newer in map(_by_age, conflicts) if self._is_change(newer)}
        for (first, second), reason in links.items():
            for older, newer in map(
                _by_age, product(self._of_entry.get(first, ()), self._of_entry.get(second, ()))
            ):
                if first == second or older == newer:
                    continue
                if may_conflict(reason) or self._is_change(newer):
                    conflicts.append((older, newer))
                if kind_of(reason) == "duplicate":
                    self._leave_to(newer, older)
                if self._is_change(newer) or not may_conflict(reason):
                    doubted.add(older)
        self._links = links_among(conflicts)
        # That an item is outdated or repeated is a guess, so it only costs its rank.
        for number in filter(self._may_be_lowered, doubted):
            order, demerit, weight = self._standings[number]
            self._standings[number] = Standing(order, demerit + _DOUBT, weight)

    def items(self, revision: Callable[[Memory], str]) -> list[Item]:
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
                    revision(memory),
                    passage.key,
                    f"({passage.day}) {passage.text}" if shows_day else passage.text,
                    passage.day,
                    _GROUPS[standing.order],
                    standing.weight,
                    [places[later] for later in newer.get(number, ())],
                    str(memory.agent_scope or ""),
                    str(memory.workspace_scope or ""),
                    passage.masked,
                    passage.length,
                    passage.words,
                )
            )
        return items

    def _order(self) -> list[int]:
        return sorted(self._standings, key=self._standings.__getitem__)

    def _is_change(self, number: int) -> bool:
        return self._candidates[number].passage.is_change

    def _may_be_lowered(self, number: int) -> bool:
        return self._standings[number].order > _ORDER["vital"]

    def _leave_to(self, newer: int, older: int) -> None:
        """Of two wordings of one fact the newer stands in the brief, unless the older may say more."""
        says_more = self._candidates[older].passage.length > self._candidates[newer].passage.length
        if self._may_be_lowered(older) and not says_more:
            self._standings[newer] = min(self._standings[newer], self._standings[older])
            self._standings[older] = self._standings[older]._replace(order=_ORDER[""])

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
        for newer, older in chain(
            *map(likely_changes, pools.values()), *map(changed_matters, pools.values())
        ):
            if self._candidates[newer].saved != self._candidates[older].saved:
                yield newer, older


def _by_age(pair: tuple[int, int]) -> tuple[int, int]:
    """The older first."""
    return max(pair), min(pair)


def _standing(passage: Passage, is_pinned: bool, today: str) -> Standing:
    if is_pinned:
        return Standing(_ORDER["pinned"], 0, 1)
    if passage.ends and passage.ends < today and passage.group != "vital":
        return Standing(_ORDER[""], 0, min(passage.weight, PASSING_WEIGHT))
    return Standing(_ORDER[passage.group], -passage.merit, passage.weight)
