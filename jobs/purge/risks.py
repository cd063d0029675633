"""Why an archived entry is better left in the store, where mneme's panel shows it, as a reason code."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date

from jobs.core.memory import Memory
from jobs.engine.clock_guard import Timeline
from jobs.language.gist import Gist
from jobs.language.timing.saving import was_written_again
from jobs.ledger.archivings import Archiving
from jobs.purge.spent import is_spent
from jobs.purge.survivors import Fate, fate_of_survivor
from jobs.settings.schema import Settings
from jobs.triage.planning.duplicates import reaches_as_far
from jobs.triage.planning.routing import Router


@dataclass(frozen=True)
class Facts:
    """What the store and the ledger say."""

    archived: Sequence[Memory]
    living: Sequence[Memory] = ()  # visible, or hidden only by a persona switch
    protected: Collection[str] = frozenset()  # by a pin, a restore or a citation
    in_conflict: Collection[str] = frozenset()  # they wait for a person in mneme's panel
    archived_by_us: Mapping[str, str] = field(default_factory=dict)  # when
    archivings: Mapping[str, Archiving] = field(default_factory=dict)  # why, unless that record has expired
    timeline: Timeline | None = None


class Risks:
    def __init__(self, facts: Facts, settings: Settings, today: date) -> None:
        self._facts, self._today = facts, today
        self._router = Router(settings)
        self._living = {memory.id: memory for memory in facts.living}
        self._archived = {memory.id: memory for memory in facts.archived}
        self._needed_successors = {memory.superseded_by for memory in facts.living}

    def of_ties(self, memory: Memory) -> str | None:
        if memory.id in self._facts.in_conflict:
            return "in_conflict"
        return "successor_needed" if memory.id in self._needed_successors else None

    def of_text(self, memory: Memory) -> str | None:
        """A visible copy answers any of these."""
        archiving = self._facts.archivings.get(memory.id)
        if archiving and archiving.describes(memory):
            fate = fate_of_survivor(memory, archiving, self._facts.archivings, self._living, self._archived)
            if fate is Fate.STANDS:
                return None
            if fate is not Fate.EXPIRED:
                return str(fate.value)
        elif (successor := self._living.get(memory.superseded_by or "")) and _is_as_it_was(successor, memory):
            return None
        return None if is_spent(Gist(memory), self._router, self._today) else "last_copy"


def _is_as_it_was(successor: Memory, old: Memory) -> bool:
    """We have no record of what mneme's successor said then, so any later write may have changed it."""
    return not was_written_again(successor) and reaches_as_far(successor, old)
