"""Keeping the board's warnings and the plugin's masks true, without reading a store that stands still."""

from contextlib import suppress

from jobs.core.clock import to_ms
from jobs.core.errors import KeeperError
from jobs.core.files import signature
from jobs.core.health import Problem
from jobs.engine.keeper import Keeper
from jobs.mneme.mirror.folder import Mirror
from jobs.mneme.mirror.render import ALL_FILES
from jobs.reports.status.warnings import ledger_warnings, notices, remember_store, store_warnings
from jobs.runner.board import Board
from jobs.runner.masks import Masks
from jobs.runner.weekly_notice import topics

INSPECTION_MS = 5000
SETTLE_MS = 100  # a store that has only just been written has no change token yet


class WarningWatch:
    def __init__(self, keeper: Keeper, board: Board) -> None:
        self._keeper, self._board = keeper, board
        self._masks = Masks(keeper)
        self._inspect_at_ms = 0
        self._model_retried: object = None
        self._read_at: object = None
        self._mirror_files: object = None
        self.in_store: list[Problem] = []
        self.in_diary: list[Problem] = []

    def post(self) -> None:
        with self._keeper.ledger() as ledger:
            found = ledger_warnings(self._keeper, ledger) + self.in_store + self.in_diary
            self._board.weekly_topics = topics(self._keeper, ledger)
        self._board.warnings = {problem["code"]: problem for problem in found}
        self._board.notices = notices(self._keeper)

    def inspect_soon(self) -> None:
        self._inspect_at_ms = to_ms(self._keeper.clock()) + SETTLE_MS

    def inspection_is_due(self) -> bool:
        return not 0 < self._inspect_at_ms - to_ms(self._keeper.clock()) <= INSPECTION_MS

    def inspect_store(self) -> None:
        """This can wait on the plugin, so the heartbeat must not call it."""
        keeper = self._keeper
        self._inspect_at_ms = to_ms(keeper.clock()) + INSPECTION_MS
        if not keeper.settings.wants_store:
            self.in_store, self._read_at = [], None
            return
        token = keeper.access.change_token()
        version = token, self._mirror_signatures(), keeper.volume.masks.exists()
        # With DSH closed there is no token, but the store stands still.
        if version == self._read_at and (token is not None or keeper.access.waits_for_dsh()):
            return
        # The store job reports a store that is away.
        with keeper.ledger() as ledger, suppress(KeeperError), keeper.store(stale_ok=True) as store:
            remember_store(ledger)
            with keeper.volume.locked("store"):
                self._masks.publish(store)
            self.in_store = store_warnings(store, Mirror(store, ledger.decisions.past_text))
            self._read_at = version

    def may_hide_now(self) -> bool:
        """An entry that could not be hidden is tried again once a person has saved its mirror file."""
        if not any(problem["code"] == "persona_unhidden" for problem in self.in_store):
            return False
        before, self._mirror_files = self._mirror_files, self._mirror_signatures()
        return before != self._mirror_files

    def model_may_be_back(self) -> bool:
        """True once for each back-off that has run out."""
        until = self._board.warnings.get("model_down", {}).get("until")
        if until is None or until == self._model_retried or to_ms(self._keeper.clock()) < int(until):
            return False
        self._model_retried = until
        return True

    def _mirror_signatures(self) -> list[object]:
        return [signature(self._keeper.settings.memory_dir / name) for name in ALL_FILES.values()]
