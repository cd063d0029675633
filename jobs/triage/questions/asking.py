"""Asking the model about entries and groups. It only fills the cache; the planner decides what an answer may do."""

from collections.abc import Sequence
from datetime import date
from functools import partial
from string import ascii_lowercase

from jobs.confidential.entries import may_leave_machine
from jobs.core.memory import Memory
from jobs.engine.run import Run
from jobs.language.gist import Gist
from jobs.language.timing.saving import day_of
from jobs.llm.asking import ask, requests_needed
from jobs.llm.client import prompt
from jobs.llm.questions import Asked, Question
from jobs.mneme import ties
from jobs.mneme.store import Store
from jobs.triage.inputs import with_days
from jobs.triage.planning.cases import Case
from jobs.triage.planning.draft import MERGED_TYPES
from jobs.triage.planning.plan import Plan
from jobs.triage.planning.routing import Router
from jobs.triage.questions.details import numbered_sentences
from jobs.triage.questions.judgements import group_key, version
from jobs.triage.questions.reading import natures_among, reading_key, reading_question, refused_among
from jobs.triage.questions.replies import checked_verdict


def put_questions(run: Run, cases: Sequence[Case]) -> Asked:
    pinned = run.ledger.choices.of("pinned")
    cases = [case for case in cases if case.askable and not any(m.id in pinned for m in case.members)]
    return _put(run, _questions(run, cases))


def questions_for_cues(run: Run, store: Store, memories: Sequence[Memory]) -> list[Question]:
    """For entries that triage leaves alone, and those read before there were cues. The likeliest to be told go first."""
    settings, ledger = run.keeper.settings, run.ledger
    answers = ledger.answers.everything()
    natures, refused = natures_among(answers), refused_among(answers)
    pinned = ledger.choices.of("pinned") | ties.pinned(store)
    router = Router(settings)
    reads_all = settings.model_reads_all or not settings.has_model  # a preview then counts for DSH's model
    wanted = [memory for memory in memories if memory.id not in pinned and not memory.superseded_by]
    wanted.sort(
        key=lambda memory: (memory.type != "preference", memory.type not in MERGED_TYPES, -memory.importance)
    )
    questions = []
    for memory, day in with_days(store, ledger, wanted, settings.zone):
        key = reading_key(memory, day)
        nature = natures.get(key)
        if key in refused or (nature and nature.cues is not None):
            continue
        in_scope = reads_all or (nature and router.route(Gist(memory)).action == "defer")
        if in_scope and may_leave_machine(memory):
            questions.append(reading_question(memory, day))
    return questions


def ask_for_cues(run: Run, questions: list[Question]) -> None:
    _put(run, {"triage": questions})


def _put(run: Run, by_prompt: dict[str, list[Question]]) -> Asked:
    asked = Asked()
    for name, questions in by_prompt.items():
        if questions and not asked.stopped:
            more = ask(run, prompt(name), questions)
            asked = Asked(asked.answers | more.answers, more.stopped)
    if asked.stopped:
        run.note("model_stopped", reason=asked.stopped)
    return asked


def question_key(run: Run, case: Case) -> str:
    if case.other:
        return group_key(version(memory, _saved_on(run, case, memory)) for memory in case.members)
    return _reading(run, case).key


def note_what_would_be_sent(run: Run, plan: Plan, for_cues: list[Question]) -> None:
    """With no model chosen, what `llmProvider: dsh` would send."""
    settings = run.keeper.settings
    cases = plan.unread + plan.unsettled
    by_prompt = _questions(run, cases)
    by_prompt["triage"] += for_cues
    entries = {memory.id for case in cases for memory in case.members} | {q.memory for q in for_cues}
    if entries:
        requests = sum(requests_needed(settings, questions) for questions in by_prompt.values())
        counts = {"entries": len(entries), "requests": requests}
        run.emit("model.estimated", "info", **counts)
        run.note("would_send" if settings.has_model else "dsh_would_send", **counts)


def _questions(run: Run, cases: Sequence[Case]) -> dict[str, list[Question]]:
    """By the name of their prompt."""
    return {
        "triage": [_reading(run, case) for case in cases if not case.other],
        "triage_groups": [_settling(run, case) for case in cases if case.other],
    }


def _reading(run: Run, case: Case) -> Question:
    return reading_question(case.memory, _saved_on(run, case, case.memory))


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
