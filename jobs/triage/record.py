"""Remembering a pass, so that an unchanged entry is read and logged once, and open cases wait for review."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import fields, replace
from datetime import timedelta
from operator import attrgetter

from jobs.core.memory import Decision, Memory, digest, remark
from jobs.engine.apply import Applier
from jobs.engine.read_once import rules_version
from jobs.engine.run import Run
from jobs.language.timing.saving import text_digest
from jobs.ledger.queue import SECRET, UNREAD
from jobs.ledger.seen import OpenCase, Sighting
from jobs.mneme.store import Reading
from jobs.triage.inputs import circumstances, today_of, vector_models
from jobs.triage.planning.plan import Plan
from jobs.triage.questions.reading import as_answer

ROWS_PER_WRITE = 5000
# Past this many changed entries, all are judged.
MAX_FOCUS = 60
# A smaller store is read whole after any change: that is quick, and finds just what a preview does.
FOCUS_FROM_ENTRIES = 2000
_SETTLED = "triage_settled"
_FIELDS = attrgetter(*(field.name for field in fields(Memory)))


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


class Settled:
    """The entries for which the last pass left nothing to do, so that the next need not read them again.

    Each is kept with a digest of its row, and the day on which time alone may change its outcome. All of them count
    only while the rules, the settings, people's choices and the model's answers stay as they were.
    """

    def __init__(self, applier: Applier, reading: Reading) -> None:
        self._run, self._store, self._reading = applier.run, applier.store, reading
        keeper, ledger = applier.run.keeper, applier.run.ledger
        self._today = today_of(keeper)
        # Taken before the plan, so that what changes while it runs is not missed.
        self._given = digest(rules_version(), circumstances(applier))
        self._vectors = vector_models(applier.store)
        self._kept = ledger.readings.of(_SETTLED)

    def focus(self) -> set[str] | None:
        """The entries to judge, or None for all."""
        ledger = self._run.ledger
        state, day = ledger.meta.get(_SETTLED) or ("", "")
        today = self._today.isoformat()
        if state != self._state() or today < day:
            return None
        marks = self._marks(self._reading.memories)
        unsettled = {*self._reading.malformed, *(marks.keys() ^ self._kept.keys())}
        unsettled |= {
            key for key, (mark, due) in self._kept.items() if marks.get(key) != mark or "" < due <= today
        }
        if unsettled and len(marks) < FOCUS_FROM_ENTRIES:
            return None
        unsettled |= {key for case in ledger.seen.cases_of(unsettled) for key in case[:2] if key}
        return unsettled if len(unsettled) <= MAX_FOCUS else None

    def record(self, plan: Plan, focus: Collection[str] | None, done: Sequence[Decision]) -> None:
        ledger = self._run.ledger
        ledger.meta.set(_SETTLED, None)
        if self._run.result == "held" or len(done) < len(plan.changes):
            return
        left = {decision.memory: decision.after for decision in done}
        judged = {
            m.id: m for m in self._reading.memories if m.id not in left and (focus is None or m.id in focus)
        }
        for memory in self._store.some(left).memories:
            if memory.visible and (after := left[memory.id]) and after.state == memory.state:
                judged[memory.id] = memory
        for inquiry in plan.to_read + plan.to_settle:
            for key in inquiry.ids:
                judged.pop(key, None)
        rows = {
            key: (mark, self._day_in(plan.due.get(key))) for key, mark in self._marks(judged.values()).items()
        }
        outdated = self._kept.keys() if focus is None else self._kept.keys() & {*focus, *left}
        ledger.readings.drop(_SETTLED, outdated - rows.keys())
        ledger.readings.keep(
            _SETTLED, [(key, *row) for key, row in rows.items() if self._kept.get(key) != row]
        )
        ledger.meta.set(_SETTLED, [self._state(), self._today.isoformat()])

    def _state(self) -> str:
        ledger = self._run.ledger
        return digest(self._given, ledger.answers.version(), ledger.seen.version())

    def _marks(self, memories: Iterable[Memory]) -> dict[str, str]:
        secrets = self._run.ledger.seen.with_secrets()
        return {
            m.id: digest(*_FIELDS(_without_text(m) if m.id in secrets else m), self._vectors.get(m.id))
            for m in memories
        }

    def _day_in(self, days: int | None) -> str:
        # No further ahead than a year, since an entry may name a day at the calendar's end.
        return (self._today + timedelta(days=min(days, 365))).isoformat() if days else ""


def _without_text(memory: Memory) -> Memory:
    """A digest of a short secret could be guessed back."""
    return replace(memory, title="", content=str(len(memory.title + memory.content)), tags=())
