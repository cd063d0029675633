"""Watching the store for new entries, and saying when they call for a triage."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from jobs.files import Signature, signature
from jobs.keeper import Keeper
from jobs.mneme.location import STORE_FILE
from jobs.triage.job import news

# However steady the writing, a triage waits at most this many debounce periods.
MAX_DEBOUNCES = 12
# A file this fresh could be written again without its time changing.
FRESH_NS = 50_000_000


class Activity:
    def __init__(self, keeper: Keeper) -> None:
        self._keeper = keeper
        self._read_at: object = None
        self._news = 0, 0
        self._last_news: datetime | None = None
        self._enough_since: datetime | None = None
        self._turn_ended = False

    def poll(self) -> bool:
        """Whether the store has changed. While it has not, this opens nothing."""
        files = self._files()
        if (files, self._keeper.settings) == self._read_at:
            return False
        self._read_at = None
        settled = all(abs(time.time_ns() - file[0]) > FRESH_NS for file in files if file)
        with self._keeper.store() as store, self._keeper.ledger() as ledger:
            found = news(store, ledger)
        settings, now = self._keeper.settings, self._keeper.clock()
        if found != self._news:
            self._news, self._last_news = found, now
        enough = found[0] >= settings.trigger_threshold_count or found[1] >= settings.trigger_threshold_chars
        self._enough_since = (self._enough_since or now) if enough else None
        self._read_at = (files, settings) if settled else None
        return True

    def turn_ended(self) -> None:
        """The writing is over, so there is no need to wait for quiet."""
        self._turn_ended = self._enough_since is not None

    def is_due(self) -> bool:
        enough_since, last_news = self._enough_since, self._last_news
        if enough_since is None or last_news is None:
            return False
        now, debounce = self._keeper.clock(), timedelta(milliseconds=self._keeper.settings.debounce_ms)
        return (
            self._turn_ended
            or abs(now - last_news) >= debounce
            or abs(now - enough_since) >= MAX_DEBOUNCES * debounce
        )

    @contextmanager
    def triaging(self) -> Iterator[None]:
        """A triage takes in all that was read before it began. Only a reading made meanwhile is in doubt."""
        read_before = self._read_at
        yield
        self._news, self._enough_since, self._turn_ended = (0, 0), None, False
        if self._read_at != read_before:
            self._read_at = None

    def read_afresh(self) -> None:
        self._read_at, self._enough_since, self._turn_ended = None, None, False

    def _files(self) -> list[Signature]:
        store = self._keeper.settings.memory_dir / STORE_FILE
        log = signature(store.with_name(f"{STORE_FILE}-wal"))
        return [signature(store), log if log and log[1] else None]  # reading alone can leave an empty WAL
