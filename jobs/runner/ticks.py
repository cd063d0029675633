"""What `serve` does on each tick. It keeps no timers, so a test can drive it with any clock."""

import threading
from collections.abc import Callable
from functools import partial

from jobs.brief.following import Following
from jobs.core.clock import to_ms
from jobs.core.files import replace_text
from jobs.core.health import HEARTBEAT_MS
from jobs.diary.watch import DiaryWatch
from jobs.engine.keeper import Keeper
from jobs.engine.vanishing import notice_vanished
from jobs.erase.job import finish_erasures
from jobs.llm.limits import reason_to_wait
from jobs.llm.providers.dsh import dsh_returned
from jobs.persona.switch import follow_persona
from jobs.persona.tagging import tag_outgoing, tagging_waits
from jobs.retention import tidy
from jobs.runner.activity import Activity
from jobs.runner.board import Board
from jobs.runner.footprint import release_memory
from jobs.runner.nightly import Nightly
from jobs.runner.requests import Requests
from jobs.runner.warnings import WarningWatch
from jobs.schedule import JOBS
from jobs.triage.job import triage

SHORTEST_DIARY_POLL_MS = 100
NIGHTLY = tuple(job.name for job in JOBS)


class Ticks:
    def __init__(self, keeper: Keeper) -> None:
        self.keeper = keeper
        self.board = Board(keeper)
        self.watch = DiaryWatch(keeper)
        self._activity = Activity(keeper)
        self._warnings = WarningWatch(keeper, self.board)
        self._requests = Requests(keeper, self.watch, self._plugin_called)
        self._nightly = Nightly(keeper, self.board)
        self._following = Following(keeper)
        self._diary_wanted = threading.Event()
        self._turn_ended = threading.Event()
        self._is_copy_behind = False
        self._skips: dict[str, str | None] = {}

    def schedule(self) -> dict[Callable[[], object], float]:
        """Each tick, and the seconds between two of them."""
        # These two have ticks of their own, since more than a slot can call for them.
        nightly = [partial(self.nightly, job.name) for job in JOBS if job.name not in ("triage", "brief")]
        return {
            self.requests: 0.5, self.diary: 1, self.store: 1, self.triage: 1, self.tagging: 5,
            self.brief: 1, self._inspect_if_due: 1,
            self.heartbeat: HEARTBEAT_MS / 1000, self.shrink: 30, self.erasures: 60, self.upkeep: 3600,
            **dict.fromkeys(nightly, 2),
        }  # fmt: skip

    def start(self) -> None:
        self._nightly.recall_successes()

    def requests(self) -> None:
        self.board.attempt("requests", self._requests.poll)

    def diary(self) -> None:
        settings, volume = self.keeper.settings, self.keeper.volume
        if settings.diary_dir is None:
            if self._skip("diary", "diary_off"):
                self.board.attempt(
                    "upkeep", lambda: [replace_text(path, "") for path in (volume.reminder, volume.memory)]
                )
            return
        state, period = self.board.job("diary"), max(settings.cache_ms, SHORTEST_DIARY_POLL_MS)
        now = to_ms(self.keeper.clock())
        if self._diary_wanted.is_set() or not 0 <= now - (state.last_run_ms or 0) < period:
            self._diary_wanted.clear()
            state.next_run_ms = now + period
            self.board.attempt("diary", self._check_diary)

    def store(self) -> None:
        if moved := self.keeper.configuration.with_new_store():
            self.keeper.configuration = moved
        settings = self.keeper.settings
        reason = "store_off" if not settings.wants_store else None if settings.enabled else "disabled"
        self._skip("store", reason)
        if reason:
            self._activity.read_afresh()
            self.board.drop("store", "persona")
        else:
            self.board.attempt("store", self._poll_store)

    def triage(self) -> None:
        if self.board.is_resting("triage"):
            return
        slot = self._nightly.due_slot("triage")
        if not (slot or self._triage_is_wanted()) or self._nightly.waits_for_dsh("triage"):
            return
        with self._activity.triaging():
            if slot:
                self._nightly.run("triage", slot)
            else:
                self.board.attempt("triage", partial(triage, self.keeper, "activity"))
        self._warnings.inspect_soon()
        self.shrink()  # at once: whatever is allocated among a pass's garbage pins its pages
        self.heartbeat()

    def brief(self) -> None:
        if not self.keeper.settings.wants_store:
            self.board.drop("brief")
            return
        # The store job reports a store that is away.
        if not (self.board.is_resting("brief") or self.board.is_unfinished("store")):
            self.board.attempt("brief", self._follow_with_brief)

    def nightly(self, job: str) -> None:
        """Run a job of the table, if its slot has come."""
        if (
            not self.board.is_resting(job)
            and (slot := self._nightly.due_slot(job))
            and not self._nightly.waits_for_dsh(job)
        ):
            self._nightly.run(job, slot)
            self.heartbeat()

    def tagging(self) -> None:
        keeper = self.keeper
        if (
            keeper.settings.has_model
            and keeper.settings.enabled
            and not self.board.is_resting("persona-tagging")
        ):
            self.board.attempt("persona-tagging", self._tag_if_waiting)

    def inspect(self) -> None:
        before = self._warnings.in_store
        self.board.attempt("inspection", self._warnings.inspect_store)
        if self._warnings.in_store != before:
            self.heartbeat()

    def erasures(self) -> None:
        self.board.attempt("erase", partial(finish_erasures, self.keeper))

    def heartbeat(self) -> None:
        self.board.attempt("ledger", self._warnings.post)
        self.board.attempt("heartbeat", self.board.publish)

    def shrink(self) -> None:
        if not self.board.is_running(*NIGHTLY):
            release_memory()

    def upkeep(self) -> None:
        self.board.attempt("upkeep", partial(tidy, self.keeper))

    def settings_changed(self) -> None:
        self._diary_wanted.set()
        self.heartbeat()

    def _plugin_called(self, kind: str) -> None:
        self.board.plugin_seen_ms = to_ms(self.keeper.clock())
        if kind == "turn-end":
            self._diary_wanted.set()
            self._turn_ended.set()

    def _skip(self, job: str, reason: str | None) -> bool:
        """Say once why a job is not running."""
        is_news = reason is not None and self._skips.get(job) != reason
        self._skips[job] = reason
        if is_news:
            self.keeper.log.emit("job.skipped", job=job, reason=reason)
        return is_news

    def _inspect_if_due(self) -> None:
        if not self.board.is_running("triage") and self._warnings.inspection_is_due():
            self.inspect()

    def _check_diary(self) -> None:
        self._warnings.in_diary = [{"code": code} for code in self.watch.check().diary.warnings]

    def _poll_store(self) -> None:
        turn_ended = self._turn_ended.is_set()
        self._turn_ended.clear()
        changed = self._activity.poll()
        if turn_ended:
            self._activity.turn_ended()
        if self.board.job("store").failures:  # it is back, so what waited on it need not wait longer
            self.board.wake(*NIGHTLY, "persona")
        if changed or self._is_copy_behind:
            self._is_copy_behind = True  # also if this fails
            self._is_copy_behind = not notice_vanished(self.keeper)
        wanted = changed or self.board.is_unfinished("persona") or self._warnings.may_hide_now()
        if wanted and not self.board.is_resting("persona"):
            self.board.attempt("persona", partial(follow_persona, self.keeper))

    def _follow_with_brief(self) -> None:
        if self._following.catch_up() and not self.board.is_running("triage"):
            release_memory()

    def _triage_is_wanted(self) -> bool:
        return self.keeper.settings.enabled and bool(
            self._activity.is_due()
            or self.board.is_unfinished("triage")
            or self._warnings.model_may_be_back()
            or dsh_returned(self.keeper)
        )

    def _tag_if_waiting(self) -> None:
        with self.keeper.ledger() as ledger:
            ready = tagging_waits(self.keeper, ledger) and not reason_to_wait(self.keeper, ledger)
        if ready and not self.keeper.access.waits_for_dsh():
            tag_outgoing(self.keeper, "activity")
