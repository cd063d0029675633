"""For `serve`: rebuilding the brief after each change to what it is made from, and doing nothing meanwhile."""

from jobs.brief.index import index_path, read_summary
from jobs.brief.job import refresh_brief
from jobs.core.files import signature
from jobs.engine.keeper import Keeper
from jobs.mneme import ties
from jobs.mneme.access.direct import change_token
from jobs.mneme.rows import REQUIRED_COLUMNS, SCOPE_COLUMNS

_COLUMNS = (*REQUIRED_COLUMNS, *SCOPE_COLUMNS, "superseded_by", "session_disposed_at")


class Following:
    def __init__(self, keeper: Keeper) -> None:
        self._keeper = keeper
        self._looked_at: object = None
        self._built_from: object = None

    def may_be_behind(self) -> bool:
        """This opens nothing."""
        files = self._files()
        return files is None or files != self._looked_at

    def catch_up(self) -> None:
        """Both databases are also written for reasons that leave the brief as it is, so this looks before it builds."""
        files, self._looked_at = self._files(), None
        sources = self._sources()
        if (sources, read_summary(self._keeper.volume)) != self._built_from:
            refresh_brief(self._keeper)
            self._built_from = sources, read_summary(self._keeper.volume)
        self._looked_at = files

    def _files(self) -> object:
        """None when a file is too fresh to tell by."""
        keeper, access = self._keeper, self._keeper.access
        store = access.change_token() or access.waits_for_dsh()
        ledger = change_token(keeper.volume.ledger)
        return (
            (store, ledger, signature(index_path(keeper.volume)), self._circumstances())
            if store and ledger
            else None
        )

    def _sources(self) -> object:
        with self._keeper.store(stale_ok=True) as store, self._keeper.ledger() as ledger:
            columns = ", ".join(name for name in _COLUMNS if name in store.columns)
            rows = store.rows(f"SELECT {columns} FROM memories WHERE archived = 0 AND forgotten = 0")
            in_store = store.persona(), ties.pinned(store), ties.open_conflicts(store)
            answers = tuple(ledger.run("SELECT count(*), max(rowid), max(ts) FROM answers"))
            in_ledger = ledger.choices.of("pinned"), frozenset(ledger.seen.open_links().items()), answers
            return hash(
                (sum(hash(tuple(row.values())) for row in rows), in_store, in_ledger)
            ), self._circumstances()

    def _circumstances(self) -> object:
        settings = self._keeper.settings
        return settings, self._keeper.clock().astimezone(settings.zone).date()
