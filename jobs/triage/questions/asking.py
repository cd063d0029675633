"""Asking the model about entries and groups. It only fills the cache; the planner decides what an answer may do."""

from collections.abc import Sequence

from jobs.confidential.entries import may_leave_machine
from jobs.core.memory import Memory
from jobs.engine.run import Run
from jobs.language.gist import Gist
from jobs.llm.asking import ask, requests_needed
from jobs.llm.client import prompt
from jobs.llm.questions import Question
from jobs.mneme import ties
from jobs.mneme.store import Store
from jobs.triage.inputs import with_days
from jobs.triage.planning.draft import MERGED_TYPES
from jobs.triage.planning.plan import Plan
from jobs.triage.planning.routing import Router
from jobs.triage.questions.reading import natures_among, reading_key, reading_question, refused_among

READING, SETTLING = "triage", "triage_groups"  # the prompts' names


def put_questions(run: Run, prompt_name: str, questions: Sequence[Question]) -> bool:
    """Whether all could be put."""
    stopped = ask(run, prompt(prompt_name), questions).stopped if questions else None
    if stopped:
        run.note("model_stopped", reason=stopped)
    return not stopped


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


def note_what_would_be_sent(run: Run, plan: Plan, for_cues: Sequence[Question]) -> None:
    """With no model chosen, what `llmProvider: dsh` would send."""
    settings = run.keeper.settings
    entries = {key for inquiry in plan.to_read + plan.to_settle for key in inquiry.ids}
    entries |= {question.memory for question in for_cues}
    if entries:
        readings = [*(inquiry.question for inquiry in plan.to_read), *for_cues]
        groups = [inquiry.question for inquiry in plan.to_settle]
        requests = requests_needed(settings, readings) + requests_needed(settings, groups)
        counts = {"entries": len(entries), "requests": requests}
        run.emit("model.estimated", "info", **counts)
        run.note("would_send" if settings.has_model else "dsh_would_send", **counts)
