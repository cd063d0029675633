"""What stops purge until a person has looked."""

from jobs.core.errors import KeeperError
from jobs.core.health import Problem
from jobs.engine.clock_guard import read_clock
from jobs.engine.keeper import Keeper
from jobs.engine.pairing import OTHER_LEDGER, Pairing
from jobs.ledger.database import Ledger
from jobs.mneme.store import Store


def purge_hold(keeper: Keeper, store: Store, ledger: Ledger) -> KeeperError | None:
    if keeper.volume.ledger_lost.exists() or Pairing(keeper, store, ledger).others:
        return KeeperError("ledger_lost")
    if (timeline := read_clock(keeper, ledger)).has_jumped:
        days = max(keeper.settings.purge_days, keeper.settings.snapshot_days)
        return KeeperError(
            "clock_jumped", previous=timeline.trusted.date(), now=timeline.now.date(), days=days
        )
    return None


def warnings(keeper: Keeper, ledger: Ledger) -> list[Problem]:
    """The same holds as the last run found them. It writes nothing, and does not open the store."""
    found = {
        "ledger_lost": keeper.volume.ledger_lost.exists() or ledger.meta.get(OTHER_LEDGER),
        "clock_jumped": read_clock(keeper, ledger).has_jumped,
    }
    return [{"code": code} for code, holds in found.items() if holds]
