"""Giving loosely named diary files the names that the layers use. Only names change."""

import re
import shutil
from collections import Counter
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from jobs.diary.layers import Diary, name_for, recognise, scan_folder
from jobs.diary.setup import diary_folder
from jobs.diary.texts import host_path
from jobs.errors import KeeperError
from jobs.files import PRIVATE_FOLDER
from jobs.keeper import Keeper
from jobs.model import digest
from jobs.run import new_run_id

_GAP = r"[-_. ]"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_FORMS = (
    ("day", rf"{_YEAR}(?:{_GAP}|年)(?P<month>\d\d?)(?:{_GAP}|月)(?P<day>\d\d?)[日号號]??", "日[记記]|diary"),
    ("day", rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)", "日[记記]|diary"),
    ("week", rf"{_YEAR}(?:{_GAP}?w|年第)(?P<week>\d\d?)[周週]??", "[周週][记記]"),
    ("month", rf"{_YEAR}(?:{_GAP}|年)(?P<month>\d\d?)月??", "月[记記]"),
    ("year", rf"{_YEAR}(?:年|(?=.*年[记記]))", "年[记記]"),
)
# 3-4-2026 may be March or April, 26-11-03 has no century, and 2026113 may be January or November.
_AMBIGUOUS = re.compile(rf"(?:\d\d?{_GAP}\d\d?{_GAP}(?:\d\d){{1,2}}|\d{{6,7}})(?!\d)")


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
            if proper := _proper_name(name[:-3], diary.traditional):
                plan.renames[name] = proper
            else:
                plan.refused[name] = "ambiguous_date" if _AMBIGUOUS.match(name) else "no_date"
        except ValueError:
            plan.refused[name] = "impossible_date"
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
    with keeper.volume.turn("diary"):
        plan = plan_renames(keeper)
        if previewed not in (None, plan.fingerprint):
            raise KeeperError("rename_plan_changed")
        if not plan.renames:
            return plan, None
        keeper.volume.diary_backups.mkdir(PRIVATE_FOLDER, exist_ok=True)
        backup = keeper.volume.diary_backups / new_run_id(keeper)
        backup.mkdir(PRIVATE_FOLDER)
        for name in plan.renames:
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
    return present or target.with_name(f".{target.name}.icloud").exists()


def _proper_name(stem: str, traditional: bool) -> str | None:
    for layer, form, word in _FORMS:
        if match := re.fullmatch(
            rf"(?:(?:{word}){_GAP}*)?{form}(?:{_GAP}*(?:{word}))?", stem.strip(), re.IGNORECASE
        ):
            parts = {name: int(number) for name, number in match.groupdict().items()}
            if layer == "week":
                return name_for(layer, date.fromisocalendar(parts["year"], parts["week"], 1), traditional)
            return name_for(
                layer, date(parts["year"], parts.get("month", 1), parts.get("day", 1)), traditional
            )
    return None
