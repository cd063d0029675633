"""Asking the model about open cases. It only fills the cache; the planner decides what an answer may do."""

from collections.abc import Iterable
from typing import Any

from jobs.ledger.answers import Answer
from jobs.llm.asking import Question, ask, prompt
from jobs.model import Memory
from jobs.run import Run
from jobs.triage.plan import Case


def consult_model(run: Run, cases: Iterable[Case]) -> set[str]:
    """Return the entries that now have an answer."""
    pinned = run.ledger.choices.of("pinned")
    cases = [
        case for case in cases if case.askable and not {case.memory.id, case.other and case.other.id} & pinned
    ]
    if not cases:
        return set()
    asked = ask(run, prompt("triage"), [_question(case) for case in cases])
    if asked.stopped:
        run.note("model_stopped", reason=asked.stopped)
    return {
        memory.id
        for case in cases
        if case.question in asked.answers
        for memory in (case.memory, case.other)
        if memory
    }


def _question(case: Case) -> Question:
    allowed = [*case.allowed, "unsure"]

    def check(reply: dict[str, Any]) -> Answer | None:
        if not isinstance(action := reply.get("action"), str):
            return None
        # A forbidden choice is an answer too: asking again would only pay for it twice.
        return {"action": action if action in allowed else "unsure"}

    sides = (
        {"a": _shown(case.other), "b": _shown(case.memory)} if case.other else {"entry": _shown(case.memory)}
    )
    return Question(case.question, case.memory.id, sides | {"allowed": allowed}, check)


def _shown(memory: Memory) -> dict[str, object]:
    return {
        "type": memory.type,
        "title": memory.title,
        "content": memory.content,
        "importance": memory.importance,
    }
