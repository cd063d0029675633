"""Step 3 by rule: merging entries whose words are all in another."""

from collections import defaultdict
from functools import partial

from jobs.language.compare.differences import says_all
from jobs.language.gist import Gist
from jobs.triage.planning.draft import Draft
from jobs.triage.planning.duplicates import Duplicates, Pair, merge_group
from jobs.triage.planning.guards import planned_action, rule_may_merge
from jobs.triage.planning.merge import gather_into
from jobs.triage.planning.routing import Route
from jobs.triage.search.index import Containment

# A merge is one transaction, and the store's lock must stay short.
MEMBERS_PER_MERGE = 50


class Copies:
    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._containment = Containment()
        self._refused: dict[Pair, None] = {}

    @property
    def refused(self) -> list[Pair]:
        """Pairs that stay apart although the first holds the second's words."""
        gists = self._draft.gists
        return [pair for pair in self._refused if all(gists.get(gist.memory.id) is gist for gist in pair)]

    def merge(self) -> bool:
        """Search around each entry that has changed since the last search, and say whether any merged."""
        draft = self._draft
        changed, draft.to_compare = {gist.key for gist in draft.to_compare}, []
        if not changed:
            return False
        holders = self._containment.among({gist.key for gist in draft.gists.values()})
        planned = len(draft.changes)
        for gists in self._groups(_touching(changed, holders)):
            duplicates = Duplicates(
                gists, holders, draft.is_apart, partial(rule_may_merge, draft), draft.known.absorbed
            )
            for survivor, members in duplicates.merges():
                self._merge(survivor, members)
            self._refused |= dict.fromkeys(duplicates.refused)
        return len(draft.changes) > planned

    def keep_twins_together(self) -> None:
        """Moved apart, two entries that say the same could never merge."""
        draft = self._draft
        for fuller, other in self.refused:
            if (
                fuller.memory.id in draft.routes
                and (planned_action(draft, fuller), planned_action(draft, other)) == ("move", "keep")
                and not draft.is_apart(fuller.memory.id, other.memory.id)
                and says_all(fuller, other)
            ):
                draft.routes[fuller.memory.id] = Route("keep", "twin_stays"), "rule"

    def _groups(self, keys: set[str]) -> list[list[Gist]]:
        groups: dict[object, list[Gist]] = defaultdict(list)
        for gist in self._draft.gists.values():
            if gist.key in keys:
                # An exempt entry must not end up inside one that can be moved or archived.
                groups[merge_group(gist.memory), self._draft.router.has_exempt_keyword(gist)].append(gist)
        return list(groups.values())

    def _merge(self, survivor: Gist, members: list[Gist]) -> None:
        draft, key = self._draft, survivor.memory.id
        wanted = [
            draft.gists[gist.memory.id].memory
            for gist in members
            if draft.in_focus(survivor.memory, gist.memory)
        ]
        for start in range(0, len(wanted), MEMBERS_PER_MERGE):
            part = wanted[start : start + MEMBERS_PER_MERGE]
            draft.record(gather_into(draft.gists[key].memory, part, (), "rule", "duplicate"))


def _touching(keys: set[str], holders: dict[str, list[str]]) -> set[str]:
    """These keys, the keys that they hold, and every key that holds one of those."""
    parts = keys | {part for part, wholes in holders.items() if not keys.isdisjoint(wholes)}
    return parts.union(*(holders.get(part, ()) for part in parts & holders.keys()))
