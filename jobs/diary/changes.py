"""Which entries have changed since the last verdict.

One watermark is not enough: synced files arrive with old times, and some files are dated in the future.
"""

import json
from dataclasses import dataclass, field
from pathlib import Path

from jobs.diary.layers import Scan
from jobs.errors import KeeperError
from jobs.files import replace_json

FORMAT = 1


@dataclass
class Changes:
    folder: str
    format: int = FORMAT
    seen: Scan | None = None  # None before the first look
    # name: when it changed, and the revision in which we noticed
    pending: dict[str, tuple[int, int]] = field(default_factory=dict)
    # Rises with each change noticed. A reminder carries it, and a verdict answers for it alone.
    revision: int = 0
    judged_revision: int = 0
    checked_ms: int = 0
    state_mark: str = ""  # the version of state.json that has been taken into account

    @classmethod
    def load(cls, path: Path, folder: str) -> "Changes":
        try:
            values = json.loads(path.read_bytes())
            if values["format"] > FORMAT:
                raise KeeperError("ledger_newer", path=path, found=values["format"], known=FORMAT)
            changes = cls(**values)
            changes.seen = {name: (time, size) for name, (time, size) in values["seen"].items()}
            changes.pending = {name: (time, revision) for name, (time, revision) in values["pending"].items()}
        except (FileNotFoundError, ValueError, LookupError, TypeError, AttributeError):
            return cls(folder)  # state.json's watermark is enough to start from
        return changes if changes.folder == folder else cls(folder)

    def save(self, path: Path) -> None:
        replace_json(path, vars(self), indent=None)

    def notice(self, entries: Scan, checked_ms: int, now_ms: int) -> None:
        """Take a new scan in. `checked_ms` is what the first one is measured against."""
        if self.seen is None:
            self.checked_ms = checked_ms
            self._add(
                {name for name, (time, _) in entries.items() if _ms(time) > checked_ms}, entries, now_ms
            )
        else:
            self.pending = {name: change for name, change in self.pending.items() if name in entries}
            self._add(
                {name for name, found in entries.items() if self.seen.get(name) != found}, entries, now_ms
            )
        self.seen = entries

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


def _ms(nanoseconds: int) -> int:
    return nanoseconds // 1_000_000
