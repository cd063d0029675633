"""Planning a triage. It is pure: memories, settings and earlier answers in, decisions out."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace

from jobs.model import IMPORTANT, Decider, Decision, Memory, change, digest, remark
from jobs.settings.schema import Settings
from jobs.triage.compare import obstacle
from jobs.triage.duplicates import Duplicates, Pair, merge_group
from jobs.triage.gist import Gist
from jobs.triage.index import Containment
from jobs.triage.merge import merge
from jobs.triage.routing import Route, RouteAction, Router

ROUTED_TYPES = ("preference", "decision")
MERGED_TYPES = ("preference", "project", "decision")
# A merge is one transaction, and the store's lock must stay short.
MEMBERS_PER_MERGE = 50


@dataclass(frozen=True)
class Known:
    """What the ledger adds to the store."""

    pinned: Collection[str] = frozenset()
    restored: Collection[str] = frozenset()
    kept: Collection[str] = frozenset()
    edited: Collection[str] = frozenset()  # by hand, in the mirror
    keepers: Collection[str] = frozenset()  # they hold the only visible copy of what merged into them
    distinct: Collection[frozenset[str]] = frozenset()
    open_pairs: Collection[tuple[str, str]] = ()
    answers: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Case:
    """An entry or a pair that the rules leave open."""

    memory: Memory
    other: Memory | None
    reason: str
    allowed: tuple[str, ...] = ()  # what a model may choose

    @property
    def question(self) -> str:
        sides = sorted((m.type, m.title, m.content, m.importance) for m in (self.memory, self.other) if m)
        return digest("triage", *sides)

    @property
    def askable(self) -> bool:
        return bool(self.allowed) and all(m.may_leave_machine for m in (self.memory, self.other) if m)


@dataclass
class Plan:
    changes: list[Decision] = field(default_factory=list)
    remarks: list[Decision] = field(default_factory=list)  # `keep` and `defer`, on single entries
    cases: list[Case] = field(default_factory=list)
    gists: dict[str, Gist] = field(default_factory=dict)  # the entries that may still merge


def plan_triage(
    memories: Iterable[Memory],
    settings: Settings,
    known: Known,
    focus: Collection[str] | None = None,
    pulse: Callable[[int, int], None] = lambda done, total: None,
) -> Plan:
    """With `focus`, only those entries are judged; the others are there to be compared with them."""
    return _Planner(settings, known, focus, pulse).plan(list(memories))


def may_be_compared(memory: Memory) -> bool:
    return memory.type in MERGED_TYPES and not (
        memory.stub or memory.source == "imported" or memory.oversized
    )


class _Planner:
    def __init__(
        self,
        settings: Settings,
        known: Known,
        focus: Collection[str] | None,
        pulse: Callable[[int, int], None],
    ) -> None:
        self._settings, self._known, self._pulse = settings, known, pulse
        self._focus = None if focus is None else set(focus)
        self._router = Router(settings)
        self._keepers = set(known.keepers)
        self._distinct = set(known.distinct)
        self._plan = Plan()
        self._gists = self._plan.gists
        self._routes: dict[str, tuple[Route, Decider]] = {}
        self._groups: dict[object, Duplicates] = {}
        self._containment = Containment()

    def plan(self, memories: list[Memory]) -> Plan:
        for done, memory in enumerate(memories):
            if done % 1000 == 0:
                self._pulse(done, len(memories))
            self._admit(memory)
        # A merge or a move can make new duplicates, and a second pass must find nothing left to do.
        while True:
            self._merge_by_rule()
            self._keep_twins_together()
            if not self._move() and not self._merge_by_model(pairs := self._doubtful_pairs()):
                break
        self._plan.cases += [case for case in pairs if self._known.answers.get(case.question) != "distinct"]
        for key, (route, by) in self._routes.items():
            memory = self._gists[key].memory
            self._plan.remarks.append(remark(memory, route.action, by, route.reason))
            if route.action == "defer":
                self._plan.cases.append(Case(memory, None, route.reason, self._allowed(memory)))
        self._pulse(len(memories), len(memories))
        return self._plan

    def _in_focus(self, *memories: Memory) -> bool:
        return self._focus is None or any(memory.id in self._focus for memory in memories)

    def _admit(self, memory: Memory) -> None:
        if memory.type not in MERGED_TYPES:
            return None
        if memory.id in self._known.pinned or memory.id in self._known.restored:
            left: tuple[Decider, str] = "user", "pinned" if memory.id in self._known.pinned else "restored"
        elif may_be_compared(memory):
            self._gists[memory.id] = Gist(memory)
            return self._route(memory)
        else:
            left = "rule", "too_large" if memory.oversized else "not_whole" if memory.stub else "imported"
        if self._in_focus(memory):
            self._plan.remarks.append(remark(memory, "keep", *left))
        return None

    def _route(self, memory: Memory) -> None:
        self._routes.pop(memory.id, None)
        if memory.type not in ROUTED_TYPES or not self._in_focus(memory):
            return
        by: Decider = "rule"
        route = self._router.route(self._gists[memory.id])
        if memory.id in self._known.kept:
            route, by = Route("keep", "reviewed"), "user"
        elif route.action == "archive" and memory.id in self._keepers:
            route = Route("defer", "maybe_lasting")
        if route.action == "defer" and self._known.answers:
            answer = self._known.answers.get(Case(memory, None, "").question)
            for action in self._allowed(memory):
                if action == answer:
                    route, by = Route(action, "model_choice"), "model"
        if route.action == "archive":
            self._plan.changes.append(
                change(memory, replace(memory, archived=True), "archive", by, route.reason)
            )
            del self._gists[memory.id]
        else:
            self._routes[memory.id] = route, by

    def _allowed(self, memory: Memory) -> tuple[RouteAction, ...]:
        protected = memory.importance >= IMPORTANT or memory.personas or memory.id in self._keepers
        return (
            ("keep", "move")
            if protected or not self._settings.archive_low_importance
            else ("keep", "move", "archive")
        )

    def _group(self, gist: Gist) -> object:
        # An exempt entry must not end up inside one that can be moved or archived.
        return merge_group(gist.memory), self._router.has_exempt_keyword(gist)

    def _is_apart(self, first: str, second: str) -> bool:
        return bool(self._distinct) and frozenset((first, second)) in self._distinct

    def _may_absorb(self, keeper: Gist, member: Gist) -> bool:
        """Not if it would override a person, or take a global entry along to the project bucket."""
        key = member.memory.id
        if key in self._known.kept and keeper.memory.id not in self._known.kept:
            return False
        if key in self._known.edited and keeper.key != member.key:
            return False  # the keeper may hold the very words that the person took out
        return not (
            member.memory.type in ROUTED_TYPES
            and self._rule_action(keeper) == "move"
            and self._rule_action(member) == "keep"
        )

    def _rule_action(self, gist: Gist) -> RouteAction:
        routed = self._routes.get(gist.memory.id)
        return (routed[0] if routed else self._router.route(gist)).action

    def _merge_by_rule(self) -> None:
        """Search each group that has changed since it was last searched, until none has."""
        while True:
            changed: dict[object, list[Gist]] = defaultdict(list)
            for gist in self._gists.values():
                if (group := self._group(gist)) not in self._groups:
                    changed[group].append(gist)
            if not changed:
                return
            holders = self._containment.among({gist.key for gist in self._gists.values()})
            for group, gists in changed.items():
                self._pulse(0, 0)
                self._groups[group] = Duplicates(gists, holders, self._is_apart, self._may_absorb)
                for keeper, members in self._groups[group].merges():
                    wanted = [gist.memory for gist in members if self._in_focus(keeper.memory, gist.memory)]
                    for start in range(0, len(wanted), MEMBERS_PER_MERGE):
                        self._merge(
                            keeper.memory.id, wanted[start : start + MEMBERS_PER_MERGE], "rule", "duplicate"
                        )

    def _merge(self, keeper_id: str, members: list[Memory], by: Decider, reason: str) -> None:
        keeper = self._gists[keeper_id].memory
        decisions = merge(keeper, members, by, reason)
        self._plan.changes += decisions
        for member in members:
            del self._gists[member.id]
            self._routes.pop(member.id, None)
            self._distinct |= {p - {member.id} | {keeper_id} for p in self._distinct if member.id in p}
        self._keepers.add(keeper_id)
        if self._focus is not None:
            self._focus.add(keeper_id)
        self._replace(decisions[0].after or keeper)

    def _keep_twins_together(self) -> None:
        """Moved apart, two entries that say the same would never be offered as a pair."""
        for duplicates in self._groups.values():
            for fuller, other in duplicates.refused:
                if (
                    fuller.memory.id in self._routes
                    and (self._rule_action(fuller), self._rule_action(other)) == ("move", "keep")
                    and not self._is_apart(fuller.memory.id, other.memory.id)
                    and obstacle(fuller, other) is None
                ):
                    self._routes[fuller.memory.id] = Route("keep", "twin_stays"), "rule"

    def _move(self) -> bool:
        moving = [
            (self._gists[key].memory, route, by)
            for key, (route, by) in self._routes.items()
            if route.action == "move"
        ]
        for memory, route, by in moving:
            moved = replace(memory, type="project")
            self._plan.changes.append(change(memory, moved, "move", by, route.reason))
            self._replace(moved)
        return bool(moving)

    def _replace(self, new: Memory) -> None:
        gist = self._gists[new.id]
        self._groups.pop(self._group(gist), None)
        if new.content != gist.memory.content:
            gist = self._gists[new.id] = Gist(new)
        gist.memory = new
        self._groups.pop(self._group(gist), None)
        self._route(new)

    def _doubtful_pairs(self) -> list[Case]:
        known: dict[object, list[Pair]] = defaultdict(list)
        for first, second in self._known.open_pairs:
            if first in self._gists and second in self._gists:
                pair = self._gists[first], self._gists[second]
                if (group := self._group(pair[0])) == self._group(pair[1]):
                    known[group].append(pair)
        cases = []
        for group, duplicates in self._groups.items():
            self._pulse(0, 0)
            for fuller, other in duplicates.doubtful(self._settings.min_dice, known[group]):
                if self._in_focus(fuller.memory, other.memory):
                    reason = obstacle(fuller, other) or "differs_wording"
                    mergeable = reason != "template_braces" and self._model_roles(fuller, other)
                    cases.append(
                        Case(other.memory, fuller.memory, reason, ("merge", "distinct") if mergeable else ())
                    )
        return cases

    def _model_roles(self, fuller: Gist, other: Gist) -> Pair | None:
        """Keeper and member, should the model say `merge`. It may not archive an important or exempt entry."""
        if fuller.key != other.key and any(gist.memory.id in self._known.edited for gist in (fuller, other)):
            return None  # either way round, the edited entry would gain text
        for keeper, member in (fuller, other), (other, fuller):
            vital = member.memory.importance >= IMPORTANT or self._router.has_exempt_keyword(member)
            if not vital and self._may_absorb(keeper, member):
                return keeper, member
        return None

    def _merge_by_model(self, pairs: list[Case]) -> bool:
        members: dict[str, list[Memory]] = defaultdict(list)
        absorbed: set[str] = set()
        for case in pairs if self._known.answers else ():
            if not (case.other and case.allowed and self._known.answers.get(case.question) == "merge"):
                continue
            if roles := self._model_roles(self._gists[case.other.id], self._gists[case.memory.id]):
                keeper, member = (gist.memory for gist in roles)
                apart = any(self._is_apart(member.id, other.id) for other in members.get(keeper.id, ()))
                # No chains: the model compared each member with this very keeper.
                if not (apart or {keeper.id, member.id} & absorbed or member.id in members):
                    members[keeper.id].append(member)
                    absorbed.add(member.id)
        for keeper_id, merged in members.items():
            self._merge(keeper_id, merged, "model", "model_choice")
        return bool(members)
