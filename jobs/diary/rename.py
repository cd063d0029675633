"""Giving loosely named diary files the names that the layers use. Only names change."""

import re
import shutil
from collections import Counter
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from jobs.core.errors import KeeperError
from jobs.core.files import PRIVATE_FOLDER
from jobs.core.memory import digest
from jobs.diary.contents import stub_of
from jobs.diary.layers import Diary, file_of, folder_of, name_for, recognise
from jobs.diary.scanning import UNREACHABLE_SUFFIX, scan_folder
from jobs.diary.setup import diary_folder
from jobs.diary.texts import host_path
from jobs.engine.keeper import Keeper
from jobs.engine.run import new_run_id

_GAP = r"[-_. ]"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_FORMS = (
    ("day", rf"{_YEAR}(?:{_GAP}|年)(?P<month>\d\d?)(?:{_GAP}|月)(?P<day>\d\d?)[日号號]??", "日[记記]|diary"),
    ("day", rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)", "日[记記]|diary"),
    ("week", rf"{_YEAR}(?:{_GAP}?w|年第)(?P<week>\d\d?)[周週]??", "[周週][记記]"),
    ("month", rf"{_YEAR}(?:{_GAP}|年)(?P<month>\d\d?)月??", "月[记記]"),
    ("year", rf"{_YEAR}(?:年|(?=.*年[记記]))", "年[记記]"),
)
# Monday first.
_WEEKDAYS = [
    rf"(?:{english}|(?:[周週]|星期|[礼禮]拜)[{chinese}])"
    for english, chinese in (
        ("mon(?:day)?", "一"), ("tue(?:s|sday)?", "二"), ("wed(?:nesday)?", "三"), ("thu(?:rs?|rsday)?", "四"),
        ("fri(?:day)?", "五"), ("sat(?:urday)?", "六"), ("sun(?:day)?", "日天"),
    )
]  # fmt: skip
_WEEKDAY = re.compile(
    rf"[-_., ，]*[(（]?(?:{'|'.join(f'({day})' for day in _WEEKDAYS)})(?![a-z])[)）]?,?", re.IGNORECASE
)
# 3-4-2026 may be March or April, 26-11-03 has no century, and 2026113 may be January or November.
_AMBIGUOUS = re.compile(rf"(?:\d\d?{_GAP}\d\d?{_GAP}(?:\d\d){{1,2}}|\d{{6,7}})(?!\d)")


class _Refusal(Exception):
    """Its argument is a reason code."""


@dataclass
class RenamePlan:
    renames: dict[str, str] = field(default_factory=dict)
    refused: dict[str, str] = field(default_factory=dict)  # name: reason

    @property
    def fingerprint(self) -> str:
        return digest(sorted(self.renames.items()))


def plan_renames(keeper: Keeper) -> RenamePlan:
    folder = diary_folder(keeper.settings)
    if not folder.is_dir():
        raise KeeperError("diary_dir_missing", path=host_path(keeper.settings))
    diary = Diary.of(scan_folder(folder))
    plan = RenamePlan()
    for name in diary.unrecognised:
        try:
            plan.renames[name] = _proper_name(name, diary)
        except _Refusal as refusal:
            plan.refused[name] = refusal.args[0]
    claims = Counter(
        entry[:2] for name in (*diary.names, *plan.renames.values()) if (entry := recognise(name))
    )
    for name, proper in list(plan.renames.items()):
        entry = recognise(proper)
        if entry is None or claims[entry[:2]] > 1 or _is_taken(folder / proper, folder / name):
            plan.refused[name] = "name_taken"
            del plan.renames[name]
    return plan


def apply_renames(keeper: Keeper, previewed: str | None = None) -> tuple[RenamePlan, Path | None]:
    """Copy the files to the volume, then rename them. Returns what was done, and where the copies are."""
    folder = diary_folder(keeper.settings)
    with keeper.volume.locked("diary"):
        plan = plan_renames(keeper)
        if previewed not in (None, plan.fingerprint):
            raise KeeperError("rename_plan_changed")
        if not plan.renames:
            return plan, None
        keeper.volume.diary_backups.mkdir(PRIVATE_FOLDER, exist_ok=True)
        backup = keeper.volume.diary_backups / new_run_id(keeper)
        backup.mkdir(PRIVATE_FOLDER)
        for name in plan.renames:
            (backup / name).parent.mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
            shutil.copy2(folder / name, backup / name)
        for name, proper in plan.renames.items():
            if _is_taken(folder / proper, folder / name):
                raise KeeperError("rename_plan_changed")
            (folder / name).rename(folder / proper)
    keeper.log.emit("diary.renamed", job="diary", count=len(plan.renames))
    return plan, backup


def _is_taken(target: Path, source: Path) -> bool:
    # On a disk that ignores case, the target may be the source itself.
    present = target.is_symlink() or (target.exists() and not target.samefile(source))
    return present or stub_of(target).exists()


def _proper_name(name: str, diary: Diary) -> str:
    """The file stays in its subfolder."""
    if name.endswith("/"):
        raise _Refusal("folder_unread")
    if name.endswith(UNREACHABLE_SUFFIX):
        raise _Refusal("link_unreachable")
    stem = file_of(name).removesuffix(name[-3:])
    weekday = _WEEKDAY.search(stem)
    layer, day = _period(_WEEKDAY.sub("", stem, count=1).strip("-_ ") if weekday else stem.strip())
    if weekday and layer != "day":
        raise _Refusal("no_date")
    if weekday and weekday.lastindex != day.isoweekday():
        raise _Refusal("wrong_weekday")
    if name in diary.offloaded:
        raise _Refusal("offloaded")
    return folder_of(name) + diary.spelled(name_for(layer, day))


def _period(stem: str) -> tuple[str, date]:
    for layer, form, word in _FORMS:
        if match := re.fullmatch(rf"(?:(?:{word}){_GAP}*)?{form}(?:{_GAP}*(?:{word}))?", stem, re.IGNORECASE):
            parts = {name: int(number) for name, number in match.groupdict().items()}
            try:
                if layer == "week":
                    return layer, date.fromisocalendar(parts["year"], parts["week"], 1)
                return layer, date(parts["year"], parts.get("month", 1), parts.get("day", 1))
            except ValueError:
                raise _Refusal("impossible_date") from None
    raise _Refusal("ambiguous_date" if _AMBIGUOUS.match(stem) else "no_date")
