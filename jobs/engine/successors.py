"""mneme puts a superseded entry back in the prompt once its successor is out of sight, so the successor stays."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from jobs.core.memory import Decision
from jobs.mneme import ties
from jobs.mneme.store import Store


class Successors:
    def __init__(self, store: Store) -> None:
        successors = ties.successors(store)
        self._predecessors: dict[str, set[str]] = defaultdict(set)
        for predecessor, successor in successors.items():
            self._predecessors[successor].add(predecessor)
        self._visible = set(store.versions(successors)) if successors else set()

    def note(self, done: Iterable[Decision]) -> None:
        for decision in done:
            (self._visible.add if _ends_visible(decision) else self._visible.discard)(decision.memory)

    def are_removed_by(self, unit: Sequence[Decision]) -> bool:
        return any(map(self._removed_predecessors, unit))

    def are_needed_despite(self, unit: Sequence[Decision]) -> bool:
        """Whether the unit would remove a successor and leave its predecessor in sight."""
        changed = {decision.memory: _ends_visible(decision) for decision in unit}
        predecessors = (key for decision in unit for key in self._removed_predecessors(decision))
        return any(changed.get(key, key in self._visible) for key in predecessors)

    def _removed_predecessors(self, decision: Decision) -> set[str]:
        removes = decision.after is None or (
            decision.before is not None and decision.before.visible and not decision.after.visible
        )
        return self._predecessors.get(decision.memory, set()) if removes else set()


def _ends_visible(decision: Decision) -> bool:
    return decision.after is not None and decision.after.visible
