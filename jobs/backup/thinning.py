"""Which backups to keep. Every list of them here is newest first."""

from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from datetime import datetime, timedelta
from itertools import pairwise
from pathlib import Path

from jobs.backup.archive import read_manifest
from jobs.backup.manifest import DIARY
from jobs.backup.shelf import Backup, is_sound
from jobs.diary.layers import is_within
from jobs.settings.schema import Settings

Dated = dict[Backup, datetime]

_RECENT = timedelta(hours=48)
_RECENT_KEPT = 10  # at each end, so that a burst of backups cannot push out the one from before it
_SHARP_FALL_SHARE = 0.25
_SHARP_FALL_COUNT = 5
_FALL_REPORTED_FOR = timedelta(days=7)


def surplus(times: Sequence[datetime], settings: Settings) -> list[int]:
    """Which of these backups, newest first, no setting keeps.

    Only periods that have a backup count, so neither a long pause nor a wrong clock empties the folder.
    """
    rules: list[tuple[int, Callable[[datetime], Hashable]]] = [
        (settings.backup_keep_daily, lambda time: time.date()),
        (settings.backup_keep_weekly, lambda time: time.isocalendar()[:2]),
        (settings.backup_keep_monthly, lambda time: (time.year, time.month)),
    ]
    kept = {0}
    for count, period_of in rules:
        newest_in_period: dict[Hashable, int] = {}
        for place, time in enumerate(times):
            newest_in_period.setdefault(period_of(time.astimezone(settings.zone)), place)
        kept.update(list(newest_in_period.values())[:count])
    return [place for place in range(len(times)) if place not in kept]


def thin_out(
    backups: Dated, settings: Settings, now: datetime, absent: Collection[str]
) -> tuple[list[Path], list[Path]]:
    """Remove the surplus. The first backup has been verified, and lacks the `absent` parts of the diary.

    Returns those removed, and those found damaged. A damaged one stays, and stands in for no other.
    """
    left = list(backups)
    sound, damaged = set(left[:1]), []
    while True:
        recent = [backup for backup in left if now - backups[backup] < _RECENT]
        spared = {*recent[:_RECENT_KEPT], *recent[-_RECENT_KEPT:], *_last_holders(left, absent)}
        # The one after a fall stays too, or a store that grows again would hide the fall.
        spared.update(backup for fall in _falls(left) for backup in fall)
        places = surplus([backups[backup] for backup in left], settings)
        places = [place for place in places if left[place] not in spared]
        stand_ins = {left[place - 1] for place in places if place - 1 not in places} - sound
        broken = [backup for backup in stand_ins if not is_sound(backup.path)]
        if not broken:
            break
        sound |= stand_ins.difference(broken)
        damaged += [backup.path for backup in broken]
        left = [backup for backup in left if backup not in broken]
    for place in places:
        left[place].path.unlink()
    return [left[place].path for place in places], damaged


def before_recent_falls(backups: Dated, now: datetime) -> list[Backup]:
    """The last backup before each recent fall that has not been made good."""
    return [
        before
        for after, before in _falls(list(backups))
        if now - backups[after] < _FALL_REPORTED_FOR and _has_fallen(next(iter(backups)), before)
    ]


def _falls(backups: list[Backup]) -> list[tuple[Backup, Backup]]:
    return [(after, before) for after, before in pairwise(backups) if _has_fallen(after, before)]


def _has_fallen(after: Backup, before: Backup) -> bool:
    counts = (before.memories, after.memories), (before.diary_files, after.diary_files)
    return any(_is_sharp_fall(old or 0, new or 0) for old, new in counts)


def _is_sharp_fall(old: int, new: int) -> bool:
    lost = old - new
    return lost > old * _SHARP_FALL_SHARE and (lost >= _SHARP_FALL_COUNT or new == 0)


def _last_holders(backups: list[Backup], absent: Collection[str]) -> Iterator[Backup]:
    """The newest backup of each diary file that cannot be read now."""
    if not absent:
        return
    places, held = {DIARY + name for name in absent}, set[str]()
    for backup in backups:
        names = {name for name in read_manifest(backup.path).files if is_within(name, places)}
        if not names <= held:
            held |= names
            yield backup
