"""How each job is doing. It is published as status.json, which the plugin and `health` read."""

import threading
from collections.abc import Callable
from dataclasses import asdict, dataclass

from pydantic.alias_generators import to_camel

from jobs import __version__
from jobs.core.clock import to_ms
from jobs.core.errors import as_keeper_error
from jobs.core.files import replace_json
from jobs.core.health import POLLS, STALE_AFTER_MS, STATUS_FORMAT, Problem, Status, read_status
from jobs.core.host import on_host
from jobs.engine.keeper import Keeper
from jobs.engine.run import Run, log_failure
from jobs.wording.catalogue import say

FIRST_RETRY_MS = 2000
LONGEST_RETRY_MS = 1_800_000


@dataclass
class JobState:
    result: str | None = None
    reason: str | None = None
    failures: int = 0
    last_run_ms: int | None = None
    last_success_ms: int | None = None
    running_since_ms: int | None = None
    next_run_ms: int | None = None

    @property
    def pause_ms(self) -> int:
        return int(min(LONGEST_RETRY_MS, FIRST_RETRY_MS * 2 ** min(self.failures - 1, 20)))


class Board:
    def __init__(self, keeper: Keeper) -> None:
        self._keeper = keeper
        self._lock = threading.RLock()
        self._jobs: dict[str, JobState] = {}
        self.warnings: dict[str, Problem] = {}
        self.notices: list[Problem] = []
        self.weekly_topics: list[str] = []
        self.plugin_seen_ms: int | None = read_status(keeper.volume).get("pluginSeenMs")
        self.http_problem: Problem | None = None
        self.stopped = False

    def job(self, name: str) -> JobState:
        with self._lock:
            return self._jobs.setdefault(name, JobState())

    def drop(self, *names: str) -> None:
        """These jobs have been switched off, so their last results no longer count."""
        with self._lock:
            for name in names:
                self._jobs.pop(name, None)

    def wake(self, *names: str) -> None:
        """Let these jobs try again soon."""
        for state in filter(None, map(self._jobs.get, names)):
            state.failures = min(state.failures, 1)

    def is_running(self, *names: str) -> bool:
        return any(state.running_since_ms for state in filter(None, map(self._jobs.get, names)))

    def is_resting(self, name: str) -> bool:
        """Whether the job failed too recently to be tried again."""
        state = self._jobs.get(name, JobState())
        return bool(state.failures) and 0 <= self._now() - (state.last_run_ms or 0) < state.pause_ms

    def attempt(self, name: str, work: Callable[[], object]) -> bool:
        """Do one job's work, so that its failure touches no other. A repeated cause is logged once."""
        state = self.job(name)
        was = state.result, state.reason
        state.running_since_ms = self._now()
        try:
            outcome = work()
        except Exception as error:
            if (reason := as_keeper_error(error).code) == "dsh_closed":
                self.wait(name)
                return False
            state.result, state.reason = "failed", reason
            state.failures += 1
            if (state.result, state.reason) != was:
                log_failure(self._keeper, name, error)
        else:
            if state.failures:
                self._keeper.log.emit("job.recovered", job=name)
            state.result, state.reason = outcome.result if isinstance(outcome, Run) else "ok", None
            state.failures, state.last_success_ms = 0, self._now()
        state.running_since_ms, state.last_run_ms = None, self._now()
        if (state.result, state.reason) != was and name != "heartbeat":
            self.attempt("heartbeat", self.publish)
        return not state.failures

    def wait(self, name: str) -> None:
        """The job needs DSH, which is closed. That is no failure."""
        state = self.job(name)
        is_news = state.result != "waiting"
        state.result, state.reason, state.failures, state.running_since_ms = "waiting", "dsh_closed", 0, None
        if is_news:
            self._keeper.log.emit("job.waiting", job=name, reason=state.reason)
            self.attempt("heartbeat", self.publish)

    def is_unfinished(self, name: str) -> bool:
        """Whether its last attempt failed, or had to wait."""
        return self._jobs.get(name, JobState()).result in ("failed", "waiting")

    def status(self) -> Status:
        settings = self._keeper.settings
        with self._lock:
            jobs = {
                name: asdict(state) | {"retry_ms": _retry_ms(name, state)}
                for name, state in self._jobs.items()
            }
        return {
            "format": STATUS_FORMAT,
            "version": __version__,
            "heartbeatMs": self._now(),
            "staleAfterMs": STALE_AFTER_MS,
            "stopped": self.stopped,
            "language": settings.language,
            "order": settings.order,
            "sessionId": settings.session_id,
            "store": str(on_host(settings.memory_dir.absolute())),
            "weeklyNotice": self.weekly_topics if settings.weekly_notice else None,
            "startRunner": say(settings.language, "chat.start_runner"),
            "pluginSeenMs": self.plugin_seen_ms,
            "warnings": [*self.warnings.values(), *filter(None, [self.http_problem])],
            "notices": self.notices,
            "jobs": {
                name: {to_camel(key): value for key, value in state.items()}
                for name, state in jobs.items()
                if name != "heartbeat"  # a heartbeat that fails shows as a stale one
            },
        }

    def publish(self) -> None:
        with self._lock:
            replace_json(self._keeper.volume.status, self.status())

    def _now(self) -> int:
        return to_ms(self._keeper.clock())


def _retry_ms(name: str, state: JobState) -> int | None:
    """When a failed job is tried again. A poll does not rest, and upkeep keeps to its hour."""
    if not state.failures or state.last_run_ms is None:
        return None
    if name in POLLS or name == "upkeep":
        return state.next_run_ms or state.last_run_ms
    return state.last_run_ms + state.pause_ms
