"""Keeping the volume bounded. Pins, people's choices and past verdicts are never dropped."""

import re
from contextlib import suppress
from datetime import datetime, timedelta

from jobs.clock import to_iso
from jobs.errors import KeeperError
from jobs.keeper import Keeper

REQUEST_ID_DAYS = 30
ABANDONED_FILE_SECONDS = 3600
_SNAPSHOT_TIME = re.compile(r"\.?(?:first|purge)-(\d{8}-\d{6})-")


def tidy(keeper: Keeper) -> None:
    settings, now = keeper.settings, keeper.clock()
    snapshots = 0
    with keeper.volume.turn("store"), keeper.ledger() as ledger:
        for path in keeper.volume.snapshots.iterdir():
            if named := _SNAPSHOT_TIME.match(path.name):
                taken = datetime.strptime(named[1], "%Y%m%d-%H%M%S").replace(tzinfo=settings.zone)
                # With the store's lane held, a draft can only be what a crash left.
                if path.name.startswith(".") or now - taken > timedelta(days=settings.snapshot_days):
                    path.unlink()
                    snapshots += 1
        runs = ledger.runs.expire(to_iso(now - timedelta(days=settings.history_days)))
        ledger.inbox.expire(to_iso(now - timedelta(days=REQUEST_ID_DAYS)))
        # The store job reports a store that is away. Before-images stay: it may be the wrong store.
        with suppress(KeeperError), keeper.store() as store:
            ledger.drop_caches(ledger.cached_ids() - store.ids())
    for path in (*keeper.volume.replies.iterdir(), *keeper.volume.requests.glob(".*")):
        with suppress(FileNotFoundError):
            if abs(now.timestamp() - path.stat().st_mtime) > ABANDONED_FILE_SECONDS:
                path.unlink()
    if snapshots or runs:
        keeper.log.emit("retention.applied", job="upkeep", snapshots=snapshots, runs=runs)
