"""state.json: the last verdict, in the format of dsh-diary-relation-check."""

import glob
import json
import os
import sys
import time
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from jobs.core.errors import KeeperError
from jobs.settings.schema import Settings

VERDICTS = ("yes", "not-yet", "broken", "unsure")
RECHECK_VERDICTS = ("yes", "broken")
MAX_STATE_BYTES = 1_000_000
MAX_REASON_CHARS = 10_000
MAX_LABEL_CHARS = 200
# As milliseconds this is 1973, and as seconds the year 5138.
SECONDS_BELOW = 1e11
# A file's time comes from a coarser clock than the one that its writer reads.
FILE_CLOCK_LAG_MS = 20
REREAD_SECONDS = 0.2


class DamagedState(Exception):
    pass


@dataclass(frozen=True)
class State:
    values: dict[str, Any] = field(default_factory=dict)
    written_ms: int = 0

    @property
    def relation(self) -> dict[str, Any]:
        relation = self.values.get("relation")
        return relation if isinstance(relation, dict) else {}

    @property
    def confirmed(self) -> bool:
        return _word(self.relation.get("status")) == "confirmed" and self.verdict != "broken"

    @property
    def verdict(self) -> str:
        return _word(self.values.get("verdict"))

    @property
    def since_ms(self) -> int:
        stated = _number(self.relation.get("since"))
        return int(stated * 1000 if stated < SECONDS_BELOW else stated)

    @property
    def allowed_verdicts(self) -> tuple[str, ...]:
        return RECHECK_VERDICTS if self.confirmed else VERDICTS

    @property
    def lacks_reason(self) -> bool:
        return bool(self.values.get("verdict")) and not str(self.values.get("reason") or "").strip()

    @property
    def checked_ms(self) -> int:
        """`lastCheckMs`, put right where a model wrote seconds or the future."""
        if not (stated := _number(self.values.get("lastCheckMs"))):
            return 0
        if stated < SECONDS_BELOW:
            return min(int(stated * 1000) + 999, self.written_ms)
        # No judgement was made later than the file that records it.
        return int(stated) if stated <= self.written_ms + FILE_CLOCK_LAG_MS else self.written_ms


def _word(value: object) -> str:
    """A model that writes the file itself may give "Confirmed." for "confirmed"."""
    return unicodedata.normalize("NFKC", str(value or "")).strip(" .。").lower()


def _number(value: Any) -> float:
    """Zero for anything but a positive number, which may be written as text."""
    try:
        return min(float(value), sys.maxsize) if float(value) > 0 else 0
    except (TypeError, ValueError, OverflowError):
        return 0


def state_path(settings: Settings) -> Path:
    assert settings.diary_dir, "the diary job is off"
    return settings.state_file or settings.diary_dir.parent / ".dsh-diary-relation-check" / "state.json"


def last_damaged(settings: Settings) -> str | None:
    """The name under which a damaged file was last set aside."""
    path = state_path(settings)
    return max(
        (aside.name for aside in path.parent.glob(f"{glob.escape(path.name)}.damaged-*")), default=None
    )


def read_state(path: Path) -> State:
    try:
        return _read(path)
    except DamagedState:
        time.sleep(REREAD_SECONDS)  # a model may be half-way through writing it
        return _read(path)


def _read(path: Path) -> State:
    try:
        with path.open("rb") as file:
            return State(
                parse_state(file.read(MAX_STATE_BYTES + 1)), os.fstat(file.fileno()).st_mtime_ns // 1_000_000
            )
    except FileNotFoundError:
        return State()


def parse_state(data: bytes) -> dict[str, Any]:
    if len(data) > MAX_STATE_BYTES:
        raise KeeperError("config_too_large", path="state.json", limit=MAX_STATE_BYTES)
    try:
        values = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise DamagedState from error
    if not isinstance(values, dict):
        raise DamagedState
    return values


def judged(state: State, verdict: object, reason: object, label: object, now_ms: int) -> dict[str, Any]:
    """The file's values after this verdict. Keys that we do not know survive."""
    if verdict not in state.allowed_verdicts:
        raise KeeperError("verdict_not_allowed", allowed=", ".join(state.allowed_verdicts))
    if not isinstance(reason, str) or not reason.strip():
        raise KeeperError("verdict_no_reason")
    if not isinstance(label, str | None):
        raise KeeperError("verdict_label")
    label = " ".join((label or "").split())
    for name, text, limit in ("reason", reason, MAX_REASON_CHARS), ("label", label, MAX_LABEL_CHARS):
        if len(text) > limit:
            raise KeeperError("too_long", name=name, limit=limit)
    values = {"lastCheckMs": now_ms} | state.values | {"verdict": verdict, "reason": reason.strip()}
    if verdict == "yes" and label:
        since = state.relation.get("since") if state.confirmed else None
        values["relation"] = state.relation | {
            "label": label,
            "status": "confirmed",
            "since": since or now_ms,
        }
    elif state.relation and "broken" in (verdict, state.verdict):
        values["relation"] = state.relation | {"status": "broken"}
    return values
