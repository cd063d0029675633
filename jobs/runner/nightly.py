"""Running the jobs of the table when their slots come."""

from functools import partial

from jobs.core.clock import from_iso, to_ms
from jobs.core.errors import KeeperError, as_keeper_error
from jobs.engine.keeper import Keeper
from jobs.engine.run import Run, log_failure
from jobs.runner.board import Board
from jobs.runner.ping import pinged
from jobs.runner.slots import Slots
from jobs.schedule import JOBS, scheduled_job


class Nightly:
    def __init__(self, keeper: Keeper, board: Board) -> None:
        self._keeper, self._board = keeper, board
        self._slots = {job.name: Slots(keeper, job.name) for job in JOBS}

    def recall_successes(self) -> None:
        with self._keeper.ledger() as ledger:
            for job in self._slots:
                if last := ledger.runs.latest(job, successful=True):
                    state, finished = self._board.job(job), from_iso(last.finished)
                    state.result = last.result
                    state.last_run_ms = state.last_success_ms = to_ms(finished) if finished else None

    def due_slot(self, job: str) -> str | None:
        if upcoming := self._slots[job].upcoming():
            self._board.job(job).next_run_ms = to_ms(upcoming)
        else:
            self._board.drop(job)
        try:
            return self._slots[job].due()
        except KeeperError as error:
            if error.code == "ledger_damaged":
                log_failure(self._keeper, job, error)
            return None  # the heartbeat reports a ledger that cannot be read, and the slot stays due

    def waits_for_dsh(self, job: str) -> bool:
        """Asked before a run begins, so that waiting leaves no failed run and sends no ping."""
        keeper = self._keeper
        if not (keeper.settings.wants_store and keeper.access.waits_for_dsh()):
            return False
        try:
            with keeper.store():
                return False
        except (KeeperError, OSError) as error:  # a plugin that is missing or outdated is the job's failure
            if closed := as_keeper_error(error).code == "dsh_closed":
                self._board.wait(job)
            return closed

    def run(self, job: str, slot: str) -> None:
        def run_and_mark() -> Run:
            keeper, row = self._keeper, scheduled_job(job)
            run = pinged(keeper, job, row.ping_url(keeper.settings), partial(row.run, keeper, "schedule"))
            self._slots[job].mark_done(slot)  # only now, so that a slot that fails is tried again
            return run

        self._board.attempt(job, run_and_mark)
