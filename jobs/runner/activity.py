"""Watching the store for new entries, and saying when they call for a triage."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from jobs.engine.keeper import Keeper
from jobs.triage.job import count_new_entries

# However steady the writing, a triage waits at most this many debounce periods.
MAX_DEBOUNCES = 12


class Activity:
    def __init__(self, keeper: Keeper) -> None:
        self._keeper = keeper
        self._read_at: object = None
        self._new_entries = 0, 0
        self._last_growth: datetime | None = None
        self._enough_since: datetime | None = None
        self._turn_ended = False

    def poll(self) -> bool:
        """Whether the store has changed. While it has not, this opens nothing."""
        token = self._keeper.access.change_token()
        if (token, self._keeper.settings) == self._read_at:
            return False
        self._read_at = None
        with self._keeper.store() as store, self._keeper.ledger() as ledger:
            found = count_new_entries(store, ledger)
        settings, now = self._keeper.settings, self._keeper.clock()
        if found != self._new_entries:
            self._new_entries, self._last_growth = found, now
        enough = found[0] >= settings.trigger_threshold_count or found[1] >= settings.trigger_threshold_chars
        self._enough_since = (self._enough_since or now) if enough else None
        self._read_at = None if token is None else (token, settings)
        return True

    def turn_ended(self) -> None:
        """The writing is over, so there is no need to wait for quiet."""
        if self._keeper.access.way().name == "plugin":  # its token lags the turn's last write by a moment
            self._read_at = None
            self.poll()
        self._turn_ended = self._enough_since is not None

    def is_due(self) -> bool:
        enough_since, last_growth = self._enough_since, self._last_growth
        if enough_since is None or last_growth is None:
            return False
        now, debounce = self._keeper.clock(), timedelta(milliseconds=self._keeper.settings.debounce_ms)
        return (
            self._turn_ended
            or abs(now - last_growth) >= debounce
            or abs(now - enough_since) >= MAX_DEBOUNCES * debounce
        )

    @contextmanager
    def triaging(self) -> Iterator[None]:
        """A triage takes in all that was read before it began. Only a reading made meanwhile is in doubt."""
        read_before = self._read_at
        yield
        self._new_entries, self._enough_since, self._turn_ended = (0, 0), None, False
        if self._read_at != read_before:
            self._read_at = None

    def read_afresh(self) -> None:
        self._read_at, self._enough_since, self._turn_ended = None, None, False
