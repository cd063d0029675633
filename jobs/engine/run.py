"""One run of a job: its frame in the log, its row in the ledger, and the decisions that it reports."""

import secrets
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Literal

from filelock import Timeout

from jobs.confidential.entries import masked_title
from jobs.core.errors import KeeperError, as_keeper_error
from jobs.core.log import frames
from jobs.core.memory import Decision
from jobs.engine.clock_guard import watch_clock
from jobs.engine.keeper import Keeper
from jobs.ledger.database import Ledger
from jobs.wording.problems import describe_error

# Only `manual` runs are a person's own; the others obey `enabled` and hold sweeping changes.
Trigger = Literal["manual", "schedule", "activity"]
_SKIPS_KEPT = 1000


@dataclass
class Run:
    keeper: Keeper
    job: str
    trigger: Trigger
    dry_run: bool
    id: str
    ledger: Ledger = field(init=False)
    decisions: list[Decision] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)  # memory id: reason
    notes: list[tuple[str, dict[str, object]]] = field(default_factory=list)  # wording key, values
    result: str = "ok"
    began: float = field(default_factory=time.monotonic)
    skipped_titles: dict[str, str] = field(default_factory=dict)  # by memory id, where known

    @property
    def elapsed_ms(self) -> int:
        return round((time.monotonic() - self.began) * 1000)

    @property
    def counts(self) -> dict[str, int]:
        return dict(Counter(decision.action for decision in self.decisions))

    def emit(self, event: str, level: str = "info", **fields: Any) -> None:
        self.keeper.log.emit(event, level, job=self.job, run=self.id, **fields)

    def note(self, key: str, **values: object) -> None:
        """Something to tell the person who asked for the run."""
        self.notes.append((f"note.{key}", values))

    def skip(self, memory: str, reason: str, title: str = "") -> None:
        if title:
            self.skipped_titles[memory] = title
        if self.skipped.get(memory) != reason:
            self.skipped[memory] = reason
            self.emit("row.skipped", "warning", memory=memory, reason=reason)

    def report(self, decisions: Sequence[Decision]) -> None:
        self.decisions += decisions
        titles = self.keeper.settings.log_titles
        lines = (
            {
                "job": self.job,
                "run": self.id,
                "memory": decision.memory,
                "action": decision.action,
                "by": decision.by,
                "reason": decision.reason,
                "dry_run": self.dry_run,
                "into": decision.into,
                "other": decision.other,
                "title": masked_title(decision) if titles else None,
            }
            for decision in decisions
        )
        self.keeper.log.emit_all("decision", "info", lines)


def new_run_id(keeper: Keeper) -> str:
    return f"{keeper.clock().astimezone(keeper.settings.zone):%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"


def log_failure(keeper: Keeper, job: str, error: Exception, run: str | None = None) -> KeeperError:
    return _logged(keeper, job, error, as_keeper_error(error), run)


def _logged(keeper: Keeper, job: str, error: Exception, known: KeeperError, run: str | None) -> KeeperError:
    if not known.logged:
        known.logged = True
        trace = frames(error) if known.code == "internal" else None
        keeper.log.emit(
            "job.failed",
            "error",
            job=job,
            run=run,
            reason=known.code,
            message=describe_error(known, "en"),
            trace=trace,
        )
    return known


@contextmanager
def start_run(keeper: Keeper, job: str, trigger: Trigger = "manual", dry_run: bool = False) -> Iterator[Run]:
    run = Run(keeper, job, trigger, dry_run, new_run_id(keeper))
    try:
        with nullcontext() if dry_run else keeper.volume.locked(f"job-{job}"):
            run.emit("job.started", trigger=trigger, dry_run=dry_run)
            with keeper.ledger() as run.ledger, nullcontext() if dry_run else _recorded(run):
                yield run
            run.emit(
                "job.finished", result=run.result, counts=run.counts, skipped=len(run.skipped),
                duration_ms=run.elapsed_ms,
            )  # fmt: skip
    except Exception as error:
        known = as_keeper_error(error)
        if not dry_run and (
            made := Counter(d.action for d in run.decisions if d.writes and d.action != "keep")
        ):
            known.changes = run.id, {str(action): count for action, count in made.items()}
        raise _logged(keeper, job, error, known, run.id) from None


@contextmanager
def _recorded(run: Run) -> Iterator[None]:
    keeper, runs = run.keeper, run.ledger.runs
    for key, job in runs.unfinished():
        # The system frees a job's lock when its process dies, which tells a killed run from a slow one.
        with suppress(Timeout), nullcontext() if job == run.job else keeper.volume.lock_file(f"job-{job}", 0):
            if runs.finish(key, "interrupted", "interrupted", keeper.now()):
                keeper.log.emit("job.interrupted", "warning", job=job, run=key)
    watch_clock(keeper, run.ledger)
    runs.start(run.id, run.job, run.trigger, keeper.now())
    try:
        yield
    except Exception as error:
        with suppress(Exception):  # the ledger may be what failed; the first cause matters more
            known = as_keeper_error(error)
            runs.finish(run.id, "failed", known.code, keeper.now(), run.elapsed_ms)
            # For status, which shows the cause and its fix long after the error has gone.
            runs.note(run.id, error={language: describe_error(known, language) for language in ("en", "zh")})
        raise
    if run.skipped and run.job != "triage":  # triage tries again by itself
        runs.note(run.id, skipped=dict(islice(run.skipped.items(), _SKIPS_KEPT)))
    runs.finish(run.id, run.result, None, keeper.now(), run.elapsed_ms)
