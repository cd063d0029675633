"""The diary job: look at the folder, keep reminder.md and memory.md true, and record verdicts."""

import time
import uuid
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jobs.core.clock import from_ms, to_iso, to_ms
from jobs.core.encoding import printable
from jobs.core.errors import KeeperError
from jobs.core.files import PRIVATE_FOLDER, replace_json, replace_text, signature
from jobs.core.install import in_image
from jobs.core.memory import digest
from jobs.diary.changes import Changes
from jobs.diary.layers import Diary, is_within
from jobs.diary.scanning import UNREACHABLE_SUFFIX, Scan, scan_folder
from jobs.diary.setup import add_first_files, diary_folder
from jobs.diary.state import VERDICTS, DamagedState, State, judged, parse_state, read_state, state_path
from jobs.diary.texts import host_path, memory_text, reminder_text, render
from jobs.engine.keeper import Keeper
from jobs.engine.run import new_run_id


@dataclass(frozen=True)
class DiaryView:
    diary: Diary
    state: State
    changed: list[str]
    reminder: str


class DiaryWatch:
    """It remembers its last look, so that an idle poll is one scan and writes nothing."""

    def __init__(self, keeper: Keeper) -> None:
        self._keeper = keeper
        self._last: tuple[Scan, object, DiaryView] | None = None

    def check(self) -> DiaryView:
        scan = self._scan()
        last = self._last
        if last and last[0] == scan and last[1] == self._circumstances():
            return last[2]
        with self._keeper.volume.locked("diary"):
            return self._publish(*self._look())

    def record_verdict(
        self,
        verdict: object,
        reason: object,
        label: object = None,
        shown: int | None = None,
        request: str = "",
    ) -> DiaryView:
        """`shown` is the revision of the reminder that was answered. None answers for the diary as it is."""
        keeper = self._keeper
        with keeper.volume.locked("diary"), keeper.ledger() as ledger:
            scan, diary, changes, state, state_file = self._look()
            if not (request and ledger.inbox.has_verdict(request)):
                if shown is not None and not changes.judged_revision <= shown <= changes.revision:
                    raise KeeperError("verdict_outdated")
                now_ms = to_ms(keeper.clock())
                values = judged(state, verdict, reason, label, now_ms)
                changes.answer(changes.revision if shown is None else shown, now_ms)
                path = state_path(keeper.settings)
                _write_state(path, values | {"lastCheckMs": changes.checked_ms})
                state = read_state(path)
                changes.state_mark = _mark(state)
                changes.save(keeper.volume.diary_changes)
                self._keep_verdict(state, request or str(uuid.uuid4()), "tool" if request else "command")
            return self._publish(scan, diary, changes, state, state_file)

    def import_state(self, data: bytes, replace: bool = False) -> DiaryView:
        """Take over dsh-diary-relation-check's state.json, as if it had been here from the start."""
        keeper = self._keeper
        try:
            values = parse_state(data)
        except DamagedState:
            raise KeeperError("state_unreadable") from None
        with keeper.volume.locked("diary"):
            diary_folder(keeper.settings)
            path = state_path(keeper.settings)
            if path.exists():
                if not replace:
                    raise KeeperError("state_exists", path=path)
                path.rename(path.with_name(f"{path.name}.replaced-{new_run_id(keeper)}"))
            _write_state(path, values)
            keeper.volume.diary_changes.unlink(missing_ok=True)
            return self._publish(*self._look())

    def _circumstances(self) -> object:
        """All, besides the folder, that the texts depend on."""
        keeper = self._keeper
        volume, now = keeper.volume, keeper.clock().astimezone(keeper.settings.zone)
        files = state_path(keeper.settings), volume.diary_changes, volume.reminder, volume.memory
        return keeper.settings, now.date(), now.hour, [signature(path) for path in files]

    def _scan(self) -> Scan | None:
        try:
            return scan_folder(diary_folder(self._keeper.settings))
        except OSError:
            return None

    def _look(self) -> tuple[Scan, Diary, Changes, State, object]:
        keeper, settings = self._keeper, self._keeper.settings
        folder = host_path(settings)
        changes = Changes.load(keeper.volume.diary_changes, folder)
        scan = self._scan()
        # An unplugged disk often leaves an empty mount point behind.
        is_empty = all(name.endswith(UNREACHABLE_SUFFIX) for name in scan or ())
        if is_empty and changes.seen and changes.folder == folder:
            raise self._unavailable("diary_unavailable")
        path = state_path(settings)
        if (settings.auto_init or settings.memory_setup) and (scan or not path.exists()):
            scan = self._set_up() or scan
        if scan is None:
            raise self._unavailable("diary_dir_missing")
        # Podman creates a missing bind source even when told not to.
        if not scan and in_image() and diary_folder(settings).stat().st_uid == 0:
            raise self._unavailable("diary_dir_mistyped")
        state_file = signature(path)
        state = self._read_state(path)
        diary = Diary.of(scan)
        entries = {name: scan[name] for name in diary.names if name in scan}
        reworded = changes.find_reworded(diary_folder(settings), entries)
        changes = changes.carried_to(folder, entries, reworded)
        now_ms = to_ms(keeper.clock())
        checked_ms = changes.checked_ms if state.lacks_reason else min(state.checked_ms, now_ms)
        links = set(diary.unreachable)
        behind_links = {name for name in changes.seen or () if links and is_within(name, links)}
        changes.notice(entries, checked_ms, now_ms, diary.offloaded | behind_links)
        if _mark(state) != changes.state_mark:
            changes.state_mark = _mark(state)
            changes.catch_up(checked_ms, now_ms)
            if state.lacks_reason:
                keeper.log.emit("verdict.refused", "warning", job="diary", reason="verdict_no_reason")
            elif state.verdict in VERDICTS:
                with suppress(KeeperError):  # the reminder must not wait on the ledger
                    self._keep_verdict(state, changes.state_mark, "file")
        changes.save(keeper.volume.diary_changes)
        return scan, diary, changes, state, state_file

    def _set_up(self) -> Scan | None:
        keeper, settings = self._keeper, self._keeper.settings
        try:
            add_first_files(keeper, first_day=settings.auto_init, who_page=settings.memory_setup)
        except KeeperError as refusal:
            keeper.log.emit(
                "job.skipped", "warning", job="diary-init", reason=refusal.code, message=str(refusal)
            )
        return self._scan()

    def _read_state(self, path: Path) -> State:
        try:
            return read_state(path)
        except DamagedState:
            aside = path.with_name(f"{path.name}.damaged-{new_run_id(self._keeper)}")
            path.rename(aside)
            self._keeper.log.emit("state.damaged", "warning", job="diary", file=aside.name)
            return State()

    def _keep_verdict(self, state: State, request: str, via: str) -> None:
        verdict, label = state.verdict, state.relation.get("label")
        with self._keeper.ledger() as ledger:
            when = (
                to_iso(from_ms(state.checked_ms or state.written_ms)) if via == "file" else self._keeper.now()
            )
            ledger.inbox.add_verdict(
                request,
                when,
                verdict,
                printable(str(state.values["reason"])),
                printable(str(label)) if label else None,
            )
        self._keeper.log.emit("verdict.recorded", job="diary", verdict=verdict, via=via)

    def _unavailable(self, code: str) -> KeeperError:
        keeper, self._last = self._keeper, None
        replace_text(keeper.volume.reminder, render(keeper.settings, "unavailable") + "\n")
        replace_text(keeper.volume.memory, "")
        return KeeperError(code, path=host_path(keeper.settings))

    def _publish(
        self, scan: Scan, diary: Diary, changes: Changes, state: State, state_file: object
    ) -> DiaryView:
        keeper, settings = self._keeper, self._keeper.settings
        began = time.monotonic()
        now = keeper.clock().astimezone(settings.zone)
        view = DiaryView(
            diary, state, sorted(changes.pending), reminder_text(settings, diary, changes, state, now)
        )
        texts = {
            keeper.volume.reminder: view.reminder,
            keeper.volume.memory: memory_text(settings, diary, now.date()),
        }
        if written := [path.name for path, text in texts.items() if replace_text(path, text)]:
            frame: dict[str, Any] = {"job": "diary", "run": new_run_id(keeper)}
            keeper.log.emit("job.started", trigger="activity", dry_run=False, **frame)
            keeper.log.emit(
                "diary.updated",
                files=written,
                reminding=bool(view.changed),
                changed=len(view.changed),
                **frame,
            )
            for code in diary.warnings:
                keeper.log.emit("diary.warning", "warning", reason=code, **frame)
            counts = diary.counts | {"unrecognised": len(diary.unrecognised)}
            duration_ms = round((time.monotonic() - began) * 1000)
            keeper.log.emit("job.finished", result="ok", counts=counts, duration_ms=duration_ms, **frame)
        # If state.json has been written since we read it, the next poll must look again.
        self._last = (
            (scan, self._circumstances(), view) if state_file == signature(state_path(settings)) else None
        )
        return view


def _write_state(path: Path, values: dict[str, Any]) -> None:
    path.parent.mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
    replace_json(path, values)


def _mark(state: State) -> str:
    values = state.values
    # A wrong time written twice is two verdicts, which only the file's own time tells apart.
    return digest(
        ascii([values.get("lastCheckMs"), values.get("verdict"), values.get("reason"), state.checked_ms])
    )
