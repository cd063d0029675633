"""Which entries have changed since the last verdict.

One watermark is not enough: synced files arrive with old times, and some files are dated in the future.
"""

import json
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from pydantic import Field, TypeAdapter

from jobs.core.errors import KeeperError
from jobs.core.files import replace_json
from jobs.diary.layers import file_of
from jobs.diary.scanning import Scan, text_digest

FORMAT = 1
# File systems and sync tools keep times to one of these steps.
_ROUNDING_STEPS_NS = (2_000_000_000, 1_000_000_000, 10_000_000, 1_000_000)
# Fewer files than this may well all be edited between two looks.
_FILES_THAT_SHOW_A_COPY = 5
_UNLIKE_ANY = (0, -1)  # a time and a size

_Milliseconds = Annotated[int, Field(ge=-1, lt=10**14)]  # later ones are no date


@dataclass
class Changes:
    folder: str
    format: int = FORMAT
    seen: Scan | None = None  # None before the first look
    # name: when it changed, and the revision in which we noticed
    pending: dict[str, tuple[_Milliseconds, _Milliseconds]] = field(default_factory=dict)
    # Rises with each change noticed. A reminder carries it, and a verdict answers for it alone.
    revision: _Milliseconds = 0
    judged_revision: _Milliseconds = 0
    checked_ms: _Milliseconds = 0
    state_mark: str = ""  # the version of state.json that has been taken into account
    # name: the time and size at which the file was last read, and a digest of its text
    digests: dict[str, tuple[int, int, str]] = field(default_factory=dict)

    @classmethod
    def load(cls, path: Path, folder: str) -> "Changes":
        """The saved record, which may be of another folder. Without one, state.json's watermark is enough."""
        try:
            values = json.loads(path.read_bytes())
            if isinstance(values["format"], int) and values["format"] > FORMAT:
                raise KeeperError("ledger_newer", path=path, found=values["format"], known=FORMAT)
            changes = _SAVED.validate_python(values)
        except (FileNotFoundError, ValueError, LookupError, TypeError, RecursionError):
            return cls(folder)
        revisions = changes.judged_revision, *(revision for _, revision in changes.pending.values())
        if max(revisions) > changes.revision or not changes.pending.keys() <= (changes.seen or {}).keys():
            return cls(folder)
        return changes

    def save(self, path: Path) -> None:
        replace_json(path, vars(self), indent=None)

    def find_reworded(self, folder: Path, entries: Scan) -> set[str]:
        """The files whose text is not what it was. Only those with another time or size are read."""
        before = self.digests
        self.digests = {name: before[name] for name in before.keys() & (self.seen or {}).keys()}
        for name, found in entries.items():
            if before.get(name, ())[:2] != found and (digest := text_digest(folder / name)):
                self.digests[name] = *found, digest
        return {
            name for name in before.keys() & self.digests.keys() if before[name][2] != self.digests[name][2]
        }

    def carried_to(self, folder: str, entries: Scan, reworded: Collection[str]) -> "Changes":
        """The record for these entries, which may be a moved or copied diary, or quite another."""
        seen, moved = self.seen or {}, folder != self.folder
        alike = {name: found for name, found in entries.items() if name in seen and seen[name][1] == found[1]}
        if moved and not alike:
            return Changes(
                folder, digests={name: self.digests[name] for name in self.digests.keys() & entries.keys()}
            )
        # A plain copy gives a file a new time, and keeps its size. Those behind a link keep their times too.
        is_copy = not any(_is_same(seen[name], found) for name, found in alike.items())
        if moved or (is_copy and len(alike) >= _FILES_THAT_SHOW_A_COPY):
            self.seen = seen | alike
        if self.seen:
            self.seen |= {name: _UNLIKE_ANY for name in reworded if name in self.seen}
        self.folder = folder
        return self

    def adopt(self, folder: str, before: Scan, now: Scan) -> None:
        """These files have been restored into `folder` with the same text, and perhaps other times."""
        self.folder = folder
        for name in (self.seen or {}).keys() & before.keys() & now.keys():
            if self.seen and _is_same(self.seen[name], before[name]):
                self.seen[name] = now[name]

    def notice(self, entries: Scan, checked_ms: int, now_ms: int, offloaded: Collection[str] = ()) -> None:
        """Take a new scan in. `checked_ms` is what the first one is measured against."""
        if self.seen is None:
            self.checked_ms = checked_ms
            self._add(
                {name for name, (time, _) in entries.items() if _ms(time) > checked_ms}, entries, now_ms
            )
            self.seen = entries
            return
        entries = entries | {name: self.seen[name] for name in offloaded if name in self.seen}
        gone = {file_of(name): name for name in sorted(self.seen.keys() - entries.keys())}
        # A file that was only put into another subfolder is known by its old name.
        known_as = {name: name if name in self.seen else gone.get(file_of(name), "") for name in entries}
        unchanged = {
            name: self.seen[old]
            for name, old in known_as.items()
            if old and _is_same(self.seen[old], entries[name])
        }
        self.pending = {name: self.pending[old] for name, old in known_as.items() if old in self.pending}
        self._add(entries.keys() - unchanged.keys(), entries, now_ms)
        self.seen = entries | unchanged

    def catch_up(self, checked_ms: int, now_ms: int) -> None:
        """Someone else has written state.json."""
        self.pending = {name: change for name, change in self.pending.items() if change[0] > checked_ms}
        went_back, self.checked_ms = checked_ms < self.checked_ms, checked_ms
        if went_back and self.seen:
            newer = {name for name, (time, _) in self.seen.items() if _ms(time) > checked_ms}
            self._add(newer - self.pending.keys(), self.seen, now_ms)

    def answer(self, revision: int, now_ms: int) -> None:
        """A verdict has come on the reminder of this revision."""
        self.pending = {name: change for name, change in self.pending.items() if change[1] > revision}
        self.judged_revision = revision
        # Held back before any later edit, so that state.json alone would still remind.
        self.checked_ms = min([now_ms, *(changed_ms - 1 for changed_ms, _ in self.pending.values())])

    def _add(self, names: set[str], entries: Scan, now_ms: int) -> None:
        if names:
            self.revision = max(self.revision + 1, now_ms)
        for name in names:
            time = _ms(entries[name][0])
            self.pending[name] = time if self.checked_ms < time <= now_ms else now_ms, self.revision


_SAVED = TypeAdapter(Changes)


def _is_same(before: tuple[int, int], now: tuple[int, int]) -> bool:
    """Whether the size is the same, and the time too but for rounding."""
    (old_time, old_size), (time, size) = before, now
    drift = abs(time - old_time)
    # A time that has been through a floating-point number is off by less than a microsecond.
    return size == old_size and (
        drift < 1000 or any(time % step == 0 and drift < step for step in _ROUNDING_STEPS_NS)
    )


def _ms(nanoseconds: int) -> int:
    return nanoseconds // 1_000_000
