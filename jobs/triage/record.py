"""Remembering a pass, so that an unchanged entry is logged once and open cases wait for review."""

from collections.abc import Collection

from jobs.core.memory import Decision, digest, remark
from jobs.engine.run import Run
from jobs.language.timing.saving import text_digest
from jobs.ledger.queue import SECRET, UNREAD
from jobs.ledger.seen import OpenCase, Sighting
from jobs.mneme.store import Reading
from jobs.triage.planning.plan import Plan
from jobs.triage.questions.reading import as_answer

ROWS_PER_WRITE = 5000


class Sightings:
    def __init__(self, run: Run, plan: Plan, reading: Reading, focus: Collection[str] | None) -> None:
        self._run, self._plan = run, plan
        seen = run.ledger.seen
        self._malformed = {
            key: why for key, why in reading.malformed.items() if focus is None or key in focus
        }
        memories = {memory.id: memory for memory in reading.memories} | {
            k: g.memory for k, g in plan.gists.items()
        }
        self._judged = (
            {*memories, *reading.malformed} if focus is None else {*focus, *(d.memory for d in plan.changes)}
        )
        self._earlier = seen.outcomes(self._judged)
        self._outcomes = self._malformed | {
            d.memory: _outcome(d, memories[d.memory].content) for d in plan.remarks
        }
        self._stored = set(seen.open_cases() if focus is None else seen.cases_of(self._judged))
        for key, reason in self._malformed.items():
            if run.trigger == "manual" or self._is_new(key):
                run.skip(key, reason)

    def unlogged_remarks(self) -> list[Decision]:
        logged = {record[:3] for record in self._stored}
        pairs = [
            remark(case.memory, "defer", "rule", case.reason, case.other.id)
            for case in self._plan.cases
            if case.other
            and (case.memory.id, case.other.id, case.reason) not in logged
            and not case.reason.startswith("held_")
        ]
        return [decision for decision in self._plan.remarks if self._is_new(decision.memory)] + pairs

    def record(self, versions: dict[str, tuple[str, int]]) -> None:
        ledger, records = self._run.ledger, self._records()
        with ledger.transaction():
            ledger.seen.update_cases(
                self._stored.difference(records), [r for r in records if r not in self._stored]
            )
            ledger.seen.forget(ledger.seen.with_secrets() - versions.keys())
            for key, (memory, nature) in self._plan.inherited.items():
                question, answer = as_answer(key, nature)
                ledger.answers.keep(question, memory, answer, self._run.keeper.now())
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
            batch = sightings[start : start + ROWS_PER_WRITE]
            ledger.seen.record(batch)
            ledger.savings.keep(
                (key, text_digest(self._plan.gists[key].memory), self._plan.savings.get(key))
                for key, stamp, *_ in batch
                if stamp and key in self._plan.gists
            )

    def _records(self) -> list[OpenCase]:
        """One for each case. An entry that waits for the model says so in its own, which may be there for that alone."""
        records = {
            (case.memory.id, other := case.other.id if case.other else ""): OpenCase(
                case.memory.id, other, case.reason
            )
            for case in self._plan.cases
        }
        for inquiry in self._plan.to_settle + self._plan.to_read:
            for key in sorted(self._judged.intersection(inquiry.ids)):
                reason = records[key, ""].reason if (key, "") in records else UNREAD
                records[key, ""] = OpenCase(key, "", reason, inquiry.question.key)
        return list(records.values())

    def _is_new(self, key: str) -> bool:
        return key not in self._earlier or self._earlier[key][0] != self._outcomes[key]


def _outcome(decision: Decision, content: str) -> str:
    # A digest of a short secret could be guessed back.
    return (
        SECRET
        if decision.reason == SECRET
        else digest(decision.action, decision.reason, decision.title, content)
    )
