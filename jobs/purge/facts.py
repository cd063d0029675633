"""What a purge is planned from."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from jobs.core.memory import Memory
from jobs.engine.clock_guard import Timeline
from jobs.ledger.archivings import Archiving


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
