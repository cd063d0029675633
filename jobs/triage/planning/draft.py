"""The store as it would be after the decisions planned so far."""

from collections.abc import Collection, Sequence
from datetime import date

from jobs.confidential.entries import has_secret
from jobs.core.memory import Decider, Decision, Memory, remark
from jobs.language.gist import Gist
from jobs.language.timing.reading import Timing, read_timing
from jobs.language.timing.saving import Saving, day_of, saving_of
from jobs.ledger.queue import SECRET
from jobs.settings.schema import Settings
from jobs.triage.planning.known import Known
from jobs.triage.planning.routing import Route, Router
from jobs.triage.questions.group import version
from jobs.triage.questions.reading import Nature, reading_key

ROUTED_TYPES = ("preference", "decision")
MERGED_TYPES = ("preference", "project", "decision")


def may_be_compared(memory: Memory) -> bool:
    return memory.type in MERGED_TYPES and not (
        memory.stub or memory.source == "imported" or memory.oversized
    )


class Draft:
    def __init__(self, settings: Settings, known: Known, focus: Collection[str] | None) -> None:
        self.settings, self.known, self.router = settings, known, Router(settings)
        self.asks_model = settings.triage_asks_model
        self.gists: dict[str, Gist] = {}  # the entries that triage may still change
        self.routes: dict[str, tuple[Route, Decider]] = {}
        self.changes: list[Decision] = []
        self.remarks: list[Decision] = []  # on entries that are left alone
        self.secrets: list[Memory] = []
        self.inherited: dict[str, tuple[str, Nature]] = {}
        self.survivors = set(known.survivors)
        self.due: dict[str, int] = {}  # in how many days time alone may change what happens to an entry
        self.to_read: list[str] = []
        self.to_compare: list[Gist] = []
        self._focus = None if focus is None else set(focus)
        self._distinct = set(known.distinct)
        self.savings = dict(known.savings)
        self._timings: dict[tuple[Gist, str], Timing] = {}

    def admit(self, memory: Memory) -> None:
        if left_alone := self._left_alone(memory):
            if self.in_focus(memory):
                self.remarks.append(remark(memory, "keep", *left_alone))
                if left_alone[1] == SECRET:
                    self.secrets.append(memory)
        elif memory.type in MERGED_TYPES:
            self._put(Gist(memory))

    def record(self, decisions: Sequence[Decision]) -> None:
        """Add one unit of changes."""
        self.changes += decisions
        members = [self.gists[decision.memory] for decision in decisions if decision.action == "merge"]
        if members:
            self._absorb(decisions[0], members)
        for decision in decisions:
            gist, after = self.gists[decision.memory], decision.after
            self.routes.pop(decision.memory, None)
            if after is None or after.archived:
                del self.gists[decision.memory]
                continue
            if self._focus is not None:
                self._focus.add(after.id)
            if after.content != gist.memory.content:
                gist = Gist(after)
            gist.memory = after
            self._put(gist)

    def in_focus(self, *memories: Memory) -> bool:
        return self._focus is None or any(memory.id in self._focus for memory in memories)

    def is_apart(self, first: str, second: str) -> bool:
        return bool(self._distinct) and frozenset((first, second)) in self._distinct

    def saving(self, memory: Memory) -> Saving:
        return self.savings.get(memory.id) or saving_of(memory)

    def saved_on(self, memory: Memory) -> date | None:
        return day_of(self.saving(memory).latest, self.settings.zone)

    def written_on(self, memory: Memory) -> date | None:
        """The day against which its opening words are read."""
        return day_of(self.saving(memory).opening, self.settings.zone)

    def timing(self, gist: Gist) -> Timing:
        key = gist, self.saving(gist.memory).opening
        if key not in self._timings:
            written = self.written_on(gist.memory)
            self._timings[key] = read_timing(gist, written, self.settings.zone) if written else Timing()
        return self._timings[key]

    def is_long_past(self, gist: Gist, day: date | None) -> bool:
        """Whether its grace is over. Nothing else in a plan reads today's date, so `due` misses no change."""
        today, grace = self.known.today, self.settings.expiry_grace_days
        if not (today and day):
            return False
        if (days_left := grace + 1 - (today - day).days) > 0:
            self.due[gist.memory.id] = min(days_left, self.due.get(gist.memory.id, days_left))
        return days_left <= 0

    def version(self, memory: Memory) -> str:
        return version(memory, self.saved_on(memory))

    def reading_key(self, memory: Memory) -> str:
        return reading_key(memory, self.saved_on(memory))

    def nature(self, memory: Memory) -> Nature | None:
        if not self.known.natures:
            return None
        key = self.reading_key(memory)
        return self.inherited[key][1] if key in self.inherited else self.known.natures.get(key)

    def _left_alone(self, memory: Memory) -> tuple[Decider, str] | None:
        if has_secret(memory):
            return "rule", SECRET
        if memory.type not in MERGED_TYPES:
            return None
        if memory.id in self.known.pinned:
            return "user", "pinned"
        if memory.id in self.known.restored:
            return "user", "restored"
        if memory.id in self.known.tied:
            return "rule", self.known.tied[memory.id]
        if may_be_compared(memory):
            return None
        return "rule", "too_large" if memory.oversized else "not_whole" if memory.stub else "imported"

    def _put(self, gist: Gist) -> None:
        self.gists[gist.memory.id] = gist
        self.to_read.append(gist.memory.id)
        self.to_compare.append(gist)

    def _absorb(self, kept: Decision, members: list[Gist]) -> None:
        """Pass on to a survivor what was known of its members."""
        survivor = self.gists[kept.memory].memory
        saving, nature = self.saving(survivor), self.nature(survivor)
        for member in (gist.memory for gist in members):
            saving = saving.joined(self.saving(member))
            nature = nature and nature.joined(self.nature(member))
            self._distinct |= {
                pair - {member.id} | {survivor.id} for pair in self._distinct if member.id in pair
            }
        self.savings[survivor.id] = saving
        self.survivors.add(survivor.id)
        if nature and kept.after:
            self.inherited[self.reading_key(kept.after)] = survivor.id, nature
