"""For `serve`: rebuilding the brief after each change to what it is made from, and doing nothing meanwhile."""

import time

from jobs.brief.index import index_path
from jobs.brief.job import refresh_brief
from jobs.core.files import signature
from jobs.engine.keeper import Keeper
from jobs.mneme.access.direct import FRESH_NS
from jobs.triage.inputs import today_of


class Following:
    def __init__(self, keeper: Keeper) -> None:
        self._keeper = keeper
        self._built_from: object = None
        self._ledger_file: object = None
        self._in_ledger = 0

    def catch_up(self) -> bool:
        """Whether anything had changed."""
        sources, path = self._sources(), index_path(self._keeper.volume)
        if sources and (sources, signature(path)) == self._built_from:
            return False
        # One pass over the store at a time: two that interleave leave a heap that cannot be given back.
        with self._keeper.volume.locked("store"):
            refresh_brief(self._keeper)
        self._built_from = sources, signature(path)
        return True

    def _sources(self) -> object:
        """None when it cannot tell. With DSH closed there is no token, but the store stands still."""
        keeper, access = self._keeper, self._keeper.access
        if not (store := access.change_token() or access.waits_for_dsh()):
            return None
        return store, self._choices_and_answers(), keeper.settings, today_of(keeper)

    def _choices_and_answers(self) -> int:
        """The ledger is also written for many reasons that leave the brief as it is."""
        file = signature(self._keeper.volume.ledger)
        if file is None or file != self._ledger_file:
            is_settled = file and abs(time.time_ns() - file[0]) > FRESH_NS
            with self._keeper.ledger() as ledger:
                answers = tuple(ledger.run("SELECT count(*), max(rowid), max(ts) FROM answers"))
                links = frozenset(ledger.seen.open_links().items())
                self._in_ledger = hash((ledger.choices.of("pinned"), links, answers))
            self._ledger_file = file if is_settled else None
        return self._in_ledger
