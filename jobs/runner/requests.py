"""The request folder: verdicts, slash commands, tool calls and turn ends from the plugin. Each takes effect once."""

import json
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from jobs.core.clock import to_ms
from jobs.core.errors import KeeperError, UsageError
from jobs.core.files import replace_json
from jobs.diary.watch import DiaryWatch
from jobs.engine.keeper import Keeper
from jobs.engine.run import log_failure
from jobs.runner.slash import run_command
from jobs.runner.tools import run_tool
from jobs.wording.catalogue import say
from jobs.wording.problems import describe_error

MAX_REQUEST_BYTES = 200_000
# A person is waiting for a command. Once they have gone, it must not run: it may be a purge.
COMMAND_LIFETIME_MS = 30_000
COMMANDS_AT_ONCE = 4
# How long one poll may wait for commands to finish, before it looks for verdicts again.
_DRAIN_SECONDS = 0.4
_REFUSALS = ("verdict_", "too_long", "diary_off")


class Requests:
    def __init__(self, keeper: Keeper, watch: DiaryWatch, on_contact: Callable[[str], None]) -> None:
        self._keeper, self._watch, self._on_contact = keeper, watch, on_contact
        self._free_threads = threading.BoundedSemaphore(COMMANDS_AT_ONCE)
        self._drain_until = 0.0

    def poll(self) -> None:
        failure = None
        self._drain_until = time.monotonic() + _DRAIN_SECONDS
        for path in sorted(self._keeper.volume.requests.iterdir()):
            if path.suffix == ".json" and not path.name.startswith("."):
                try:
                    self._take(path)
                except FileNotFoundError:
                    continue  # the plugin has withdrawn it
                except (KeeperError, OSError) as error:
                    failure = error  # it stays queued, and must not block the others
        if failure:
            raise failure

    def _take(self, path: Path) -> None:
        request = _read(path)
        kind = request.get("kind")
        if kind == "verdict":
            self._record_verdict(path, request)
        elif kind in ("command", "tool"):
            self._start_command(path, request)
        elif kind in ("turn-end", "hello"):
            path.unlink()
        else:
            path.unlink()
            return self._refuse(path, UsageError("request_unreadable"))
        return self._on_contact(kind)

    def _record_verdict(self, path: Path, request: dict[str, Any]) -> None:
        try:
            if not isinstance(shown := request.get("revision"), int):
                raise KeeperError("verdict_outdated")
            self._watch.record_verdict(
                request.get("verdict"), request.get("reason"), request.get("label"), shown, path.name
            )
        except KeeperError as error:
            if not error.code.startswith(_REFUSALS):
                raise
            self._keeper.log.emit("verdict.refused", "warning", job="diary", reason=error.code)
            path.unlink()
            self._reply(path, False, describe_error(error, self._keeper.settings.language))
        else:
            # Only now, since the plugin withholds the reminder for as long as this file is there.
            path.unlink()
            self._reply(path, True, say(self._keeper.settings.language, "diary.recorded"))

    def _start_command(self, path: Path, request: dict[str, Any]) -> None:
        """With no thread free, it stays in the folder, where the plugin can still withdraw it."""
        if not self._free_threads.acquire(timeout=max(0, self._drain_until - time.monotonic())):
            return
        with ExitStack() as unless_started:
            unless_started.callback(self._free_threads.release)
            if self._claim(path, request):
                threading.Thread(
                    target=self._run_command, args=(path, request), name="command", daemon=True
                ).start()
                unless_started.pop_all()

    def _claim(self, path: Path, request: dict[str, Any]) -> bool:
        keeper = self._keeper
        with keeper.ledger() as ledger:
            first_time = ledger.inbox.claim(path.name, keeper.now())
        path.unlink()
        created = request.get("createdMs")
        if not first_time:
            self._refuse(path, KeeperError("request_repeated"))
        elif not isinstance(created, int) or abs(to_ms(keeper.clock()) - created) > COMMAND_LIFETIME_MS:
            self._refuse(path, KeeperError("request_expired"))
        else:
            return True
        return False

    def _run_command(self, path: Path, request: dict[str, Any]) -> None:
        try:
            if request["kind"] == "tool":
                text = run_tool(self._keeper, request)
            else:
                text = run_command(self._keeper, str(request.get("command")), str(request.get("input", "")))
        except UsageError as error:
            self._refuse(path, error)
        except Exception as error:
            self._reply(
                path,
                False,
                describe_error(log_failure(self._keeper, "requests", error), self._keeper.settings.language),
            )
        else:
            self._reply(path, True, text)
        finally:
            self._free_threads.release()

    def _refuse(self, path: Path, error: KeeperError) -> None:
        self._keeper.log.emit("request.refused", "warning", job="requests", reason=error.code)
        self._reply(path, False, describe_error(error, self._keeper.settings.language))

    def _reply(self, path: Path, ok: bool, text: str) -> None:
        replace_json(self._keeper.volume.replies / path.name, {"ok": ok, "text": text})


def _read(path: Path) -> dict[str, Any]:
    try:
        request = json.loads(path.read_bytes()) if path.stat().st_size <= MAX_REQUEST_BYTES else None
    except (ValueError, RecursionError):
        return {}
    return request if isinstance(request, dict) else {}
