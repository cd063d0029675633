"""Putting questions to the model in batches, within the day's budget, and never twice."""

from collections.abc import Sequence

from filelock import Timeout

from jobs.engine.run import Run
from jobs.llm.client import known_window
from jobs.llm.conversation import Conversation
from jobs.llm.questions import Asked, Question, batched, distinct
from jobs.settings.schema import Settings


def requests_needed(settings: Settings, questions: Sequence[Question]) -> int:
    """How many requests these questions take if none fails. Leave out those that have an answer, or may not be sent."""
    return len(batched(distinct(questions), settings.llm_batch_size, known_window(settings)))


def ask(
    run: Run,
    instructions: str,
    questions: Sequence[Question],
    context: dict[str, str] | None = None,
) -> Asked:
    """Nothing that might hold a secret is sent. Such a question is answered PARKED, as is one that the model refuses."""
    size = run.keeper.settings.llm_batch_size
    try:
        with run.keeper.volume.lock_file("model", wait_seconds=60 if run.trigger == "manual" else 0):
            return Conversation(run, instructions, context or {}, size).ask(questions)
    except Timeout:
        run.emit("model.skipped", reason="model_busy", waiting=len(questions))
        return Asked(run.ledger.answers.to(question.key for question in questions), "model_busy")
