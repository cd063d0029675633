"""Keeping the volume bounded. Pins, people's choices, past verdicts and removed entries are never dropped."""

from contextlib import suppress
from datetime import timedelta

from jobs.core.clock import from_iso, to_iso
from jobs.core.errors import KeeperError
from jobs.engine.clock_guard import Timeline, watch_clock
from jobs.engine.keeper import Keeper
from jobs.engine.pairing import Pairing
from jobs.engine.removed import read_old_purges
from jobs.erase.record import note_erased
from jobs.ledger.database import Ledger
from jobs.llm.providers.dsh import remove_abandoned
from jobs.mneme.snapshot import time_taken

REQUEST_ID_DAYS = 30
ABANDONED_FILE_SECONDS = 3600


def tidy(keeper: Keeper) -> None:
    now = keeper.clock()
    with keeper.volume.locked("store"), keeper.ledger() as ledger:
        timeline = watch_clock(keeper, ledger)
        read_old_purges(keeper, ledger)
        note_erased(keeper, ledger)
        snapshots = _expire_snapshots(keeper, timeline)
        runs = 0 if timeline.has_jumped else _expire_records(keeper, ledger, timeline)
        # The store job reports a store that is away. Before-images stay: it may be the wrong store.
        with suppress(KeeperError), keeper.store() as store:
            Pairing(keeper, store, ledger).take_up()
            ledger.drop_caches(ledger.cached_ids() - store.ids())
    for path in (*keeper.volume.replies.iterdir(), *keeper.volume.requests.glob(".*")):
        with suppress(FileNotFoundError):
            if abs(now.timestamp() - path.stat().st_mtime) > ABANDONED_FILE_SECONDS:
                path.unlink()
    remove_abandoned(keeper)
    if snapshots or runs:
        keeper.log.emit("retention.applied", job="upkeep", snapshots=snapshots, runs=runs)


def _expire_snapshots(keeper: Keeper, timeline: Timeline) -> int:
    settings, expired = keeper.settings, 0
    for path in keeper.volume.snapshots.iterdir():
        if taken := time_taken(path, settings.zone):
            is_old = timeline.now - timeline.corrected(taken) > timedelta(days=settings.snapshot_days)
            # With the store's lane held, a draft can only be what a crash left.
            if path.name.startswith(".") or (is_old and not timeline.has_jumped):
                path.unlink()
                expired += 1
    return expired


def _expire_records(keeper: Keeper, ledger: Ledger, timeline: Timeline) -> int:
    cutoff = timeline.now - timedelta(days=keeper.settings.history_days)
    needed = [
        run
        for run, started in ledger.runs.started_before(to_iso(cutoff)).items()
        if timeline.corrected(from_iso(started) or cutoff) >= cutoff
    ]
    ledger.inbox.expire(to_iso(timeline.now - timedelta(days=REQUEST_ID_DAYS)))
    ledger.stores.expire(to_iso(cutoff))
    return ledger.runs.expire(to_iso(cutoff), needed)
