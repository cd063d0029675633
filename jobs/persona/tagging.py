"""After a switch, the model finds the untagged memories that belong to the outgoing persona."""

from dataclasses import replace
from typing import Any, Literal

from pydantic import BaseModel

from jobs.confidential.entries import may_leave_machine
from jobs.core.memory import PERSONA_PREFIX, Decision, Memory, change, digest
from jobs.engine.apply import writing
from jobs.engine.keeper import Keeper
from jobs.engine.run import Run, Trigger, start_run
from jobs.language.gist import Gist
from jobs.ledger.answers import ModelReply
from jobs.ledger.database import Ledger
from jobs.llm.asking import ask
from jobs.llm.client import prompt
from jobs.llm.questions import Question
from jobs.mneme import ties
from jobs.mneme.store import Store
from jobs.persona.switch import TAGGING_QUEUE, sync_visibility
from jobs.triage.planning.routing import Router

TRIES = 3
# Whatever the model says: a tag would hide these from every other persona.
ALWAYS_SHARED = ("health", "safety", "exempt_keyword")


class _Ownership(BaseModel):
    """The model's answer on one entry."""

    owner: Literal["persona", "shared"]


def tagging_waits(keeper: Keeper, ledger: Ledger) -> bool:
    return keeper.settings.has_model and bool(ledger.meta.get(TAGGING_QUEUE))


def tag_outgoing(keeper: Keeper, trigger: Trigger) -> Run:
    """Work on the oldest switch that still waits. It stays queued until the model has seen every entry."""
    with start_run(keeper, "persona-tagging", trigger) as run:
        if not (queue := run.ledger.meta.get(TAGGING_QUEUE)):
            return run
        waiting = queue[0]
        persona = waiting["persona"]
        run.ledger.runs.note(run.id, parent=waiting["run"])
        with keeper.store() as store:
            memories = _untagged(store, run.ledger, waiting["before"])
        questions = [
            Question(_key(m, persona), m.id, {"title": m.title, "content": m.content}, _check)
            for m in memories
        ]
        for _ in range(TRIES):  # answers are cached, so only those that the model left out are asked again
            asked = ask(run, prompt("persona_tags"), questions, {"persona": persona})
            left_out = [question for question in questions if question.key not in asked.answers]
            if asked.stopped or not left_out:
                break
        for question in () if asked.stopped else left_out:
            run.skip(question.memory, "model_bad_reply")
        router = Router(keeper.settings)
        with writing(run) as applier:
            queue = run.ledger.meta.get(TAGGING_QUEUE)
            if waiting not in queue:  # the switch was undone meanwhile
                return run
            # Read again: an entry that has changed no longer matches its answer.
            traits = [
                m
                for m in _untagged(applier.store, run.ledger, waiting["before"])
                if asked.answers.get(_key(m, persona), {}).get("owner") == "persona"
                and router.route(Gist(m)).reason not in ALWAYS_SHARED
            ]
            applier.apply([_tagged(memory, persona) for memory in traits])
            sync_visibility(applier)
            if asked.stopped:
                run.note("model_stopped", reason=asked.stopped)
            if asked.stopped in (None, "model_secret"):  # a name that looks like a secret can never be sent
                run.ledger.meta.set(TAGGING_QUEUE, [other for other in queue if other != waiting])
    return run


def _untagged(store: Store, ledger: Ledger, before: str) -> list[Memory]:
    chosen = ledger.choices.of("pinned", "shared", "restored") | ties.pinned(store)
    return [
        memory
        for memory in store.visible().memories
        if memory.type in ("preference", "decision")
        and may_leave_machine(memory)
        and memory.created_at <= before  # later ones were made under the next persona
        and not (memory.personas or memory.id in chosen)
    ]


def _tagged(memory: Memory, persona: str) -> Decision:
    after = replace(memory, tags=(*memory.tags, PERSONA_PREFIX + persona))
    return change(memory, after, "tag", "model", "persona_trait")


def _key(memory: Memory, persona: str) -> str:
    return digest("owner", persona, memory.title, memory.content)


def _check(reply: dict[str, Any]) -> ModelReply:
    return _Ownership.model_validate(reply).model_dump()
