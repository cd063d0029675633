"""Asking the model about entries and groups. It only fills the cache; the planner decides what an answer may do."""

from collections.abc import Iterable, Sequence
from datetime import date
from functools import partial
from string import ascii_lowercase

from jobs.confidential.entries import may_leave_machine
from jobs.core.memory import Memory
from jobs.engine.run import Run
from jobs.language.timing.saving import day_of
from jobs.llm.asking import ask, requests_needed
from jobs.llm.client import prompt
from jobs.llm.questions import Asked, Question
from jobs.triage.planning.cases import Case
from jobs.triage.planning.plan import Plan
from jobs.triage.questions.details import numbered_sentences
from jobs.triage.questions.judgements import group_key, reading_key, version
from jobs.triage.questions.replies import checked_nature, checked_verdict

_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


def consult_model(run: Run, cases: Iterable[Case]) -> set[str]:
    """Return the entries that now have an answer."""
    cases = list(cases)
    answers = put_questions(run, cases).answers
    return {memory.id for case in cases if question_key(run, case) in answers for memory in case.members}


def put_questions(run: Run, cases: Sequence[Case]) -> Asked:
    pinned = run.ledger.choices.of("pinned")
    cases = [case for case in cases if case.askable and not any(m.id in pinned for m in case.members)]
    asked = Asked()
    for name, questions in _questions(run, cases).items():
        if questions and not asked.stopped:
            more = ask(run, prompt(name), questions)
            asked = Asked(asked.answers | more.answers, more.stopped)
    if asked.stopped:
        run.note("model_stopped", reason=asked.stopped)
    return asked


def question_key(run: Run, case: Case) -> str:
    if case.other:
        return group_key(version(memory, _saved_on(run, case, memory)) for memory in case.members)
    return reading_key(case.memory, _saved_on(run, case, case.memory))


def note_what_would_be_sent(run: Run, plan: Plan) -> None:
    """With no model chosen, what `llmProvider: dsh` would send."""
    settings = run.keeper.settings
    cases = plan.unread + plan.unsettled
    if not settings.has_model:
        cases = [
            Case(gist.memory, None, "") for gist in plan.gists.values() if may_leave_machine(gist.memory)
        ]
    if cases:
        counts = {
            "entries": len({memory.id for case in cases for memory in case.members}),
            "requests": sum(
                requests_needed(settings, questions) for questions in _questions(run, cases).values()
            ),
        }
        run.emit("model.estimated", "info", **counts)
        run.note("would_send" if settings.has_model else "dsh_would_send", **counts)


def _questions(run: Run, cases: Sequence[Case]) -> dict[str, list[Question]]:
    """By the name of their prompt."""
    return {
        "triage": [_reading(run, case) for case in cases if not case.other],
        "triage_groups": [_settling(run, case) for case in cases if case.other],
    }


def _reading(run: Run, case: Case) -> Question:
    memory = case.memory
    day = _saved_on(run, case, memory)
    saved = f"{day} {_WEEKDAYS[day.weekday()]}" if day else "unknown"
    entry = {"saved": saved, "title": memory.title, "content": memory.content}
    return Question(question_key(run, case), memory.id, {"entry": entry}, checked_nature)


def _settling(run: Run, case: Case) -> Question:
    by_letter = dict(zip(ascii_lowercase, case.entries, strict=False))
    entries = [
        {
            "id": letter,
            "saved": str(_saved_on(run, case, memory)),
            "sentences": {
                f"{letter}{number}": text for number, text in enumerate(numbered_sentences(memory))
            },
        }
        for letter, memory in by_letter.items()
    ]
    versions = {letter: version(m, _saved_on(run, case, m)) for letter, m in by_letter.items()}
    # Kept under the newest entry, which is the likeliest to outlast the others.
    return Question(
        question_key(run, case),
        case.entries[-1].id,
        {"entries": entries},
        partial(checked_verdict, by_letter, versions),
    )


def _saved_on(run: Run, case: Case, memory: Memory) -> date | None:
    return day_of(case.saved(memory), run.keeper.settings.zone)
