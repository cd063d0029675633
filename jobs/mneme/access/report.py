"""What the plugin says about itself, its host and its store, every two seconds."""

import time
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel

from jobs.core.files import replace_text

FORMAT = 1
SILENCE_SECONDS = 7.0
# The plugin cannot report while it copies the store.
_SLOWEST_COPY_BYTES_PER_SECOND = 5_000_000
_RECENT_MS = 30_000

# By folder: the newest beat, and when this process first saw it. The two clocks are never compared.
_first_seen: dict[Path, tuple[str, float]] = {}


class Message(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, frozen=True)


class _Host(Message):
    platform: str
    boot_id: str | None


class _Stat(Message):
    device: int
    inode: int
    bytes: int
    modified_ms: int


class _Place(Message):
    paths: list[str]
    folder: _Stat | None
    file: _Stat | None


class Report(Message):
    format: int
    session: str
    beat: int
    at_ms: int
    host: _Host
    store: _Place
    token: str | None = None
    closed: bool = False

    @property
    def pulse(self) -> str:
        return f"{self.session} {self.beat}"

    @property
    def looks_recent(self) -> bool:
        """A hint only, since it does compare the clocks."""
        return not self.closed and abs(time.time() * 1000 - self.at_ms) < _RECENT_MS

    @property
    def patience_seconds(self) -> float:
        size = self.store.file.bytes if self.store.file else 0
        return SILENCE_SECONDS + size / _SLOWEST_COPY_BYTES_PER_SECOND


def read_report(folder: Path) -> Report | None:
    # On a file share, a file that is being replaced can be missing or cut short for a moment.
    for pause in 0.02, 0.1, 0:
        with suppress(OSError, ValidationError):
            return Report.model_validate_json((folder / "plugin.json").read_bytes())
        if not folder.is_dir():
            break
        time.sleep(pause)
    return None


def is_gone(folder: Path, report: Report) -> bool:
    """Whether DSH has closed, or was killed: then its last beat stays as it is."""
    if report.closed:
        return True
    with suppress(OSError):
        if (folder / "silent").read_bytes() == report.pulse.encode():
            return True
    pulse, since = _first_seen.get(folder, ("", 0.0))
    if pulse != report.pulse:
        _first_seen[folder] = report.pulse, time.monotonic()
        return False
    return time.monotonic() - since > report.patience_seconds


def note_silence(folder: Path, report: Report) -> None:
    """Spare other processes the wait."""
    replace_text(folder / "silent", report.pulse)
