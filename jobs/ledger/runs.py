"""One row for each run of a job."""

import json
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

from jobs.ledger.stores import FIRST_STORE
from jobs.ledger.tables import AMONG, Meta, Tables, listed

SUCCESSES = ("ok", "held")
# Reasons of decisions that are not reversed one by one: a person's own text, what follows from the persona,
# and a return from a snapshot, since only purge deletes.
NOT_UNDONE = ("hand_edit", "other_persona", "own_persona", "tag_wiped", "unpurged")


@dataclass(frozen=True)
class RunRecord:
    id: str
    job: str
    trigger: str
    started: str
    finished: str | None
    result: str  # running, ok, held, failed or interrupted
    reason: str | None
    duration_ms: int | None
    counts: dict[str, int]
    detail: dict[str, Any]

    @property
    def store(self) -> int:
        """The ledger's number for the store that it ran on."""
        return int(self.detail.get("store", FIRST_STORE))


class Runs(Tables):
    def start(self, run: str, job: str, trigger: str, ts: str) -> None:
        sql = "INSERT INTO runs (id, job, trigger, started, result) VALUES (?, ?, ?, ?, 'running')"
        self.run(sql, run, job, trigger, ts)

    def note(self, run: str, **detail: object) -> None:
        """Keep facts that an undo needs. None removes a key."""
        self.run("UPDATE runs SET detail = json_patch(detail, ?) WHERE id = ?", json.dumps(detail), run)

    def finish(self, run: str, result: str, reason: str | None, ts: str, duration_ms: int = 0) -> bool:
        """False if the run had already finished."""
        with self.transaction():
            done = (
                "SELECT action, count(*) FROM decisions WHERE run = ? AND state != 'pending' GROUP BY action"
            )
            sql = """UPDATE runs SET result = ?, reason = ?, finished = ?, duration_ms = ?, counts = ?
                     WHERE id = ? AND result = 'running' RETURNING job"""
            counts = json.dumps(dict(self.run(done, run)))
            for job in self.column(sql, result, reason, ts, duration_ms, counts, run):
                Meta(self.db).add("runs", {f"{job} {result}": 1})
                Meta(self.db).add("run_seconds", {job: duration_ms / 1000})
                return True
        return False

    def get(self, run: str) -> RunRecord | None:
        return next(iter(self._records("id = ?", run)), None)

    def latest(self, job: str, successful: bool = False) -> RunRecord | None:
        wanted = f"result {AMONG}" if successful else f"result NOT {AMONG}"
        results = listed(SUCCESSES if successful else ["running"])
        return next(
            iter(self._records(f"job = ? AND {wanted} ORDER BY rowid DESC LIMIT 1", job, results)), None
        )

    def recent(self, limit: int, offset: int = 0) -> list[RunRecord]:
        """Runs that decided something or went wrong, newest first."""
        return self._records(
            "counts != '{}' OR result != 'ok' ORDER BY rowid DESC LIMIT ? OFFSET ?", limit, offset
        )

    def unfinished(self) -> list[tuple[str, str]]:
        return list(self.run("SELECT id, job FROM runs WHERE result = 'running'"))

    def last_undoable(self) -> str | None:
        """The newest change or persona switch that still stands. Tagging counts as part of its switch."""
        sql = f"""SELECT coalesce(json_extract(detail, '$.parent'), id) FROM runs
                  WHERE job NOT IN ('undo', 'restore') AND (
                      json_extract(detail, '$.persona.from') != json_extract(detail, '$.persona.to')
                      AND json_extract(detail, '$.undone') IS NULL
                      OR EXISTS (SELECT 1 FROM decisions
                                 WHERE run = runs.id AND state = 'applied' AND reason NOT {AMONG}))
                  ORDER BY rowid DESC LIMIT 1"""
        return next(iter(self.column(sql, listed(NOT_UNDONE))), None)

    def children(self, run: str) -> list[str]:
        return self.column(
            "SELECT id FROM runs WHERE json_extract(detail, '$.parent') = ? ORDER BY rowid DESC", run
        )

    def standing_changes(self, since: str) -> list[tuple[str, str, dict[str, int]]]:
        """Each run's id, start and changes by action, without those that were undone, and without the undoing."""
        sql = "SELECT run, action, count(*) FROM decisions WHERE state = 'undone' OR undoes NOTNULL GROUP BY 1, 2"
        void = {(run, action): count for run, action, count in self.run(sql)}
        found = []
        for run, started, counts in self.run(
            "SELECT id, started, counts FROM runs WHERE started >= ?", since
        ):
            left = {
                action: count - void.get((run, action), 0) for action, count in json.loads(counts).items()
            }
            changes = {
                key: count for key, count in left.items() if count > 0 and key not in ("keep", "defer")
            }
            found.append((run, started, changes))
        return found

    def tallies(self, runs: Iterable[str]) -> dict[tuple[str, str], int]:
        """By run and state, how many of its decisions an undo concerns."""
        sql = f"""SELECT run, state, count(*) FROM decisions
                  WHERE run {AMONG} AND reason NOT {AMONG} GROUP BY run, state"""
        return {(run, state): count for run, state, count in self.run(sql, listed(runs), listed(NOT_UNDONE))}

    def last_started(self) -> str | None:
        return next(iter(self.column("SELECT started FROM runs ORDER BY rowid DESC LIMIT 1")), None)

    def started_before(self, ts: str) -> dict[str, str]:
        return dict(self.run("SELECT id, started FROM runs WHERE started < ?", ts))

    def expire(self, ts: str, keep: Collection[str] = ()) -> int:
        """Drop runs older than `ts`, with their decisions. Each job's last success stays."""
        with self.transaction():
            old = listed(
                self.column(
                    f"""SELECT id FROM runs WHERE started < ? AND result != 'running' AND id NOT {AMONG}
                       AND rowid NOT IN (SELECT max(rowid) FROM runs WHERE result = 'ok' GROUP BY job)
                       AND id NOT IN (SELECT run FROM decisions WHERE state = 'pending')""",
                    ts,
                    listed(keep),
                )
            )
            self.run(
                f"DELETE FROM images WHERE decision IN (SELECT id FROM decisions WHERE run {AMONG})", old
            )
            self.run(f"DELETE FROM decisions WHERE run {AMONG}", old)
            return int(self.run(f"DELETE FROM runs WHERE id {AMONG}", old).rowcount)

    def _records(self, condition: str, *parameters: object) -> list[RunRecord]:
        return [
            RunRecord(**row | {"counts": json.loads(row["counts"]), "detail": json.loads(row["detail"])})
            for row in self.rows(f"SELECT * FROM runs WHERE {condition}", *parameters)
        ]
