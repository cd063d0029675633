"""Whether the clock can be trusted with deleting, and how old the records are that a wrong clock dated."""

from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from jobs.core.clock import from_iso, to_iso
from jobs.engine.keeper import Keeper
from jobs.ledger.database import Ledger
from jobs.mneme.location import STORE_FILE

# A machine may be off for months, but a wrong year must not pass. A wrong time zone sets its clock back by up to 26 hours.
LONGEST_GAP = timedelta(days=300)
LONGEST_STEP_BACK = timedelta(days=2)
# A run dates its records a little after it has read the clock.
_MARGIN = timedelta(days=1)
_SAVED_EVERY = timedelta(hours=1)
_SPANS_KEPT = 20
_LONG_AGO = datetime(1000, 1, 1, tzinfo=UTC)


class _Span(NamedTuple):
    first: datetime
    last: datetime


class _Correction(NamedTuple):
    """What is dated between `first` and `last` counts as made at `counts_from`."""

    first: datetime
    last: datetime
    counts_from: datetime


@dataclass(frozen=True)
class Timeline:
    now: datetime
    trusted: datetime  # the latest reading that was plausible
    doubted: tuple[_Span, ...] = ()  # the readings since
    corrections: tuple[_Correction, ...] = ()

    @property
    def has_jumped(self) -> bool:
        return bool(self.doubted)

    def corrected(self, moment: datetime, ours: bool = True) -> datetime:
        """The time from which a record's age counts. mneme's times are taken as they are across a long gap."""
        for first, last, counts_from in self.corrections:
            if first - _MARGIN <= moment <= last + _MARGIN and (ours or first != _LONG_AGO):
                moment = counts_from if moment > self.now else max(moment, counts_from)
        return moment

    def _read_at(self, now: datetime, probation: timedelta) -> "Timeline":
        if _follows(self.trusted, now):
            return replace(self, now=now)._trusting(max(self.trusted, now), now, self.doubted)
        if not (self.doubted and _follows(self.doubted[-1].last, now)):
            return replace(self, now=now, doubted=(*self.doubted, _Span(now, now))[-_SPANS_KEPT:])
        first, last = self.doubted[-1]
        doubting = replace(self, now=now, doubted=(*self.doubted[:-1], _Span(first, max(last, now))))
        # By then, all that was made before the jump is old enough to go by either clock.
        return doubting._accepted() if now - first >= probation else doubting

    def _accepted(self) -> "Timeline":
        """The new time is right, so the earlier one may have been wrong."""
        if not self.doubted:
            return self
        *wrong, current = self.doubted
        earlier = _Span(_LONG_AGO if self.trusted < self.now else self.now, self.trusted)
        return self._trusting(self.now, current.first, (*wrong, earlier))

    def _trusting(self, trusted: datetime, since: datetime, wrong: tuple[_Span, ...]) -> "Timeline":
        corrections = (*self.corrections, *(_Correction(*span, since) for span in wrong))
        return Timeline(self.now, trusted, (), corrections[-_SPANS_KEPT:])


def _follows(earlier: datetime, later: datetime) -> bool:
    return -LONGEST_STEP_BACK <= later - earlier <= LONGEST_GAP


def read_clock(keeper: Keeper, ledger: Ledger) -> Timeline:
    """Judge the clock, and write nothing."""
    now, settings = keeper.clock(), keeper.settings
    known = _saved(ledger, now) or Timeline(now, _first_reading(keeper, ledger, now))
    return known._read_at(now, timedelta(days=max(settings.purge_days, settings.snapshot_days)))


def watch_clock(keeper: Keeper, ledger: Ledger) -> Timeline:
    """Judge the clock, and remember the reading."""
    with ledger.transaction():
        timeline = read_clock(keeper, ledger)
        saved = _saved(ledger, timeline.now)
        if not (saved and _is_nearly(saved, timeline)):
            _save(ledger, timeline)
    if timeline.has_jumped and not (saved and saved.has_jumped):
        keeper.log.emit("clock.jumped", "warning", previous=to_iso(timeline.trusted))
    return timeline


def confirm_clock(keeper: Keeper) -> None:
    """A person says that the clock is right."""
    with keeper.ledger() as ledger, ledger.transaction():
        _save(ledger, read_clock(keeper, ledger)._accepted())
    keeper.log.emit("clock.confirmed")


def _is_nearly(saved: Timeline, timeline: Timeline) -> bool:
    same_doubts = (saved.doubted, saved.corrections) == (timeline.doubted, timeline.corrections)
    return same_doubts and timeline.trusted - saved.trusted < _SAVED_EVERY


def _first_reading(keeper: Keeper, ledger: Ledger, now: datetime) -> datetime:
    if started := from_iso(ledger.runs.last_started()):
        return started
    with suppress(OSError):  # with no history of our own, the store's file shows a clock that is far ahead
        written = (keeper.settings.memory_dir / STORE_FILE).stat().st_mtime
        return min(now, datetime.fromtimestamp(written, UTC))
    return now


def _saved(ledger: Ledger, now: datetime) -> Timeline | None:
    if (saved := ledger.meta.get("clock")) is None:
        return None
    return Timeline(
        now,
        datetime.fromisoformat(saved["trusted"]),
        tuple(_Span(*map(datetime.fromisoformat, span)) for span in saved["doubted"]),
        tuple(_Correction(*map(datetime.fromisoformat, span)) for span in saved["corrections"]),
    )


def _save(ledger: Ledger, timeline: Timeline) -> None:
    ledger.meta.set(
        "clock",
        {
            "trusted": to_iso(timeline.trusted),
            "doubted": [list(map(to_iso, span)) for span in timeline.doubted],
            "corrections": [list(map(to_iso, span)) for span in timeline.corrections],
        },
    )
