"""Planning a person's answers on the dated parts of entries."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations

from jobs.core.errors import UsageError
from jobs.core.memory import Decision, Memory, remark
from jobs.engine.apply import Applier
from jobs.language.parts import dated_parts, entry_id
from jobs.language.timing.saving import Saving, saving_of, text_digest
from jobs.review.checking import Checked
from jobs.triage.inputs import savings_of
from jobs.triage.planning.parts import pair_name, trim


@dataclass
class Trims:
    decisions: list[Decision] = field(default_factory=list)
    apart: set[tuple[str, str]] = field(
        default_factory=set
    )  # an entry, and a pair of its parts that are both true
    savings: list[tuple[str, str, Saving]] = field(
        default_factory=list
    )  # an entry, its new text's digest, its times


def plan_trims(applier: Applier, checked: Sequence[Checked]) -> Trims:
    """One decision for each entry, whatever the number of answers on it."""
    trims = Trims()
    going: dict[str, set[Memory]] = defaultdict(set)
    for answer, parts in checked:
        key = entry_id(parts[0].id)
        going[key].update(() if answer.verb == "distinct" else parts[: len(answer.ids)])
        if answer.verb == "distinct":
            ordered = sorted(parts, key=lambda part: part.created_at)
            trims.apart.update((key, pair_name(*pair)) for pair in combinations(ordered, 2))
    memories = applier.store.by_id(going)
    savings = savings_of(applier.store, applier.run.ledger, list(memories.values()))
    for key, memory in memories.items():
        if not going[key]:
            trims.decisions.append(remark(memory, "keep", "user", "distinct"))
            continue
        if len(going[key]) == len(dated_parts(memory)):
            raise UsageError("last_part", id=key)
        decision, saving = trim(memory, savings.get(key) or saving_of(memory), list(going[key]), "user")
        trims.decisions.append(decision)
        trims.savings.append((key, text_digest(decision.after or memory), saving))
    return trims
