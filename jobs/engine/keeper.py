"""What every job is given: settings, the log, the clock and the way to both databases."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field

from jobs.core.clock import Clock, system_clock, to_iso
from jobs.core.errors import KeeperError
from jobs.core.log import Log
from jobs.core.volume import Volume
from jobs.ledger.database import Ledger, open_ledger
from jobs.mneme.access.opening import Access
from jobs.mneme.store import Store
from jobs.settings.load import Configuration
from jobs.settings.schema import Settings

Progress = Callable[[str, int, int], None]  # stage, done, total


@dataclass
class Keeper:
    configuration: Configuration  # replaced when the page saves settings
    log: Log
    clock: Clock = system_clock
    progress: Progress = lambda stage, done, total: None
    stopping: threading.Event = field(default_factory=threading.Event)

    def __post_init__(self) -> None:
        self.volume = Volume(self.settings.data_dir)

    @property
    def settings(self) -> Settings:
        return self.configuration.settings

    def now(self) -> str:
        return to_iso(self.clock())

    def ledger(self) -> AbstractContextManager[Ledger]:
        return open_ledger(self.volume, self.clock)

    @property
    def access(self) -> Access:
        return Access(self.settings, self.volume)

    def store(self, stale_ok: bool = False) -> AbstractContextManager[Store]:
        """Through the plugin, with DSH closed, this raises `dsh_closed`, unless the last copy will do."""
        return self.access.open(stale_ok)

    def stop_if_asked(self) -> None:
        if self.stopping.is_set():
            raise KeeperError("stopped")
