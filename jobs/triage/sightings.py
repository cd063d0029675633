"""Remembering a pass, so that an unchanged entry is logged once and open cases wait for review."""

from collections.abc import Collection

from jobs.ledger.seen import OpenCase, Sighting
from jobs.mneme.store import Reading
from jobs.model import Decision, digest, remark
from jobs.run import Run
from jobs.triage.plan import Case, Plan

ROWS_PER_WRITE = 5000


class Sightings:
    def __init__(self, run: Run, plan: Plan, reading: Reading, focus: Collection[str] | None) -> None:
        self._run, self._plan, self._malformed = run, plan, reading.malformed
        seen = run.ledger.seen
        memories = {memory.id: memory for memory in reading.memories} | {
            k: g.memory for k, g in plan.gists.items()
        }
        self._judged = (
            {*memories, *reading.malformed} if focus is None else {*focus, *(d.memory for d in plan.changes)}
        )
        self._earlier = seen.outcomes(self._judged)
        self._outcomes = reading.malformed | {
            d.memory: digest(d.action, d.reason, d.title, memories[d.memory].content) for d in plan.remarks
        }
        self._stored = set(seen.open_cases() if focus is None else seen.cases_of(self._judged))
        self._cases = {_as_record(case): case for case in plan.cases}
        for key, reason in reading.malformed.items():
            if run.trigger == "manual" or self._is_new(key):
                run.skip(key, reason)

    def unlogged_remarks(self) -> list[Decision]:
        pairs = [
            remark(case.memory, "defer", "rule", case.reason, case.other.id)
            for record, case in self._cases.items()
            if case.other and record not in self._stored and not case.reason.startswith("held_")
        ]
        return [decision for decision in self._plan.remarks if self._is_new(decision.memory)] + pairs

    def record(self, versions: dict[str, tuple[str, int]]) -> None:
        seen = self._run.ledger.seen
        seen.update_cases(
            self._stored - self._cases.keys(), [c for c in self._cases if c not in self._stored]
        )
        sightings = []
        for key in sorted(self._judged & versions.keys()):
            stamp, chars = versions[key]
            # With no time, an entry whose change was skipped counts as changed, and is tried again.
            stamp = "" if key in self._run.skipped and key not in self._malformed else stamp
            outcome = self._outcomes.get(key, "")
            if self._earlier.get(key) != (outcome, stamp, chars):
                gist = self._plan.gists.get(key)
                sightings.append(
                    Sighting(key, stamp, chars, outcome, *((gist.title_key, gist.key) if gist else ("", "")))
                )
        for start in range(0, len(sightings), ROWS_PER_WRITE):
            seen.record(sightings[start : start + ROWS_PER_WRITE])

    def _is_new(self, key: str) -> bool:
        return key not in self._earlier or self._earlier[key][0] != self._outcomes[key]


def _as_record(case: Case) -> OpenCase:
    allowed = " ".join(case.allowed) if case.askable else ""
    return OpenCase(case.memory.id, case.other.id if case.other else "", case.reason, case.question, allowed)
