"""Cron slots that survive stops, sleep and a clock that jumps. Each runs at most once."""

from datetime import UTC, datetime, timedelta
from itertools import islice, takewhile

from cronsim import CronSim

from jobs.core.clock import to_iso
from jobs.engine.keeper import Keeper
from jobs.schedule import scheduled_job

# Done slots are remembered, not only the last one: after a jump into the future and back,
# a single watermark would block every night until that future came.
SLOTS_REMEMBERED = 400


class Slots:
    def __init__(self, keeper: Keeper, job: str) -> None:
        self._keeper, self._job, self._key = keeper, scheduled_job(job), f"slots_{job}"
        self._settled: tuple[str | None, str | None] | None = None
        self._looked_at: object = None
        self._around: tuple[str | None, datetime | None] = None, None

    def upcoming(self) -> datetime | None:
        return self._latest_and_next()[1]

    def due(self) -> str | None:
        """The latest slot, if it has not run. Slots missed before it run as that one."""
        cron = self._job.cron(self._keeper.settings)
        now = self._keeper.clock()
        slot = self._latest_and_next()[0]
        if (cron, slot) == self._settled:
            return None
        schedule = cron and f"{cron} {self._keeper.settings.zone}"
        with self._keeper.ledger() as ledger:
            record = ledger.meta.get(self._key) or {"schedule": None, "since": "", "done": []}
            # A schedule owes nothing for the time before it was set.
            if record["schedule"] != schedule or record["since"] > to_iso(now):
                record |= {"schedule": schedule, "since": to_iso(now)}
                ledger.meta.set(self._key, record)
        if slot and slot > record["since"] and slot not in record["done"]:
            return slot
        self._settled = cron, slot
        return None

    def mark_done(self, slot: str) -> None:
        with self._keeper.ledger() as ledger:
            if record := ledger.meta.get(self._key):
                ledger.meta.set(self._key, record | {"done": [*record["done"], slot][-SLOTS_REMEMBERED:]})

    def _latest_and_next(self) -> tuple[str | None, datetime | None]:
        cron, now = self._job.cron(self._keeper.settings), self._keeper.clock()
        minute, upcoming = (cron, now.replace(second=0, microsecond=0)), self._around[1]
        # Working them out on each tick would be a large share of what an idle runner costs.
        if minute != self._looked_at or (upcoming and now >= upcoming):
            self._around = cron and self._latest(cron, now), self._job.next_slot(self._keeper)
            self._looked_at = minute
        return self._around

    def _latest(self, cron: str, now: datetime) -> str | None:
        zone = self._keeper.settings.zone
        # Backwards finds a slot near now. Forwards from the one before it is what gets the nights
        # when the clocks change right.
        earlier = list(islice(CronSim(cron, now.astimezone(zone), reverse=True), 2))
        start = (earlier[-1].astimezone(UTC) - timedelta(seconds=1)).astimezone(zone) if earlier else None
        passed = takewhile(lambda slot: slot.astimezone(UTC) <= now, CronSim(cron, start)) if start else ()
        return max(map(to_iso, passed), default=None)
