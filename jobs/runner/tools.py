"""The model's tools that change memories. The results are for the model, so they quote only what it may be told."""

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from jobs.confidential.entries import may_leave_machine
from jobs.core.encoding import printable
from jobs.core.errors import KeeperError, UsageError
from jobs.core.memory import Memory
from jobs.edit.correcting import Correction, correct
from jobs.edit.forgetting import forget
from jobs.engine.keeper import Keeper
from jobs.engine.run import Run
from jobs.reports.summary import one_line
from jobs.wording.catalogue import say

MOST_FORGOTTEN = 10
# A model may pass "1" for the first entry of a list, and in a small store one id may well begin so.
SHORTEST_ID_CHARS = 4
QUOTED_CHARS = 300


class _Arguments(BaseModel):
    """DSH does not check arguments against a tool's schema."""

    model_config = ConfigDict(strict=True, extra="forbid")


class CorrectArguments(_Arguments):
    id: str
    text: str


class ForgetArguments(_Arguments):
    ids: list[str] = Field(min_length=1, max_length=MOST_FORGOTTEN)


def run_tool(keeper: Keeper, tool: str, arguments: object) -> str:
    try:
        match tool:
            case "correct_memory":
                return "\n".join(_correct(keeper, CorrectArguments.model_validate(arguments)))
            case "forget_memory":
                return "\n".join(_forget(keeper, ForgetArguments.model_validate(arguments)))
    except ValidationError:
        raise UsageError(f"{tool}_arguments", most=MOST_FORGOTTEN) from None
    raise UsageError("request_unreadable")


def _correct(keeper: Keeper, arguments: CorrectArguments) -> list[str]:
    language = keeper.settings.language
    (memory,) = _named(keeper, [arguments.id])
    run = correct(keeper, memory.id, Correction(text=arguments.text))
    lines = [
        say(
            language,
            "chat.corrected",
            id=_short_id(d.before),
            was=_quoted(d.before, language),
            now=_quoted(d.after, language),
        )
        for d in run.decisions
        if d.action == "edit" and d.before and d.after
    ]
    return lines + _closing(run, bool(lines))


def _forget(keeper: Keeper, arguments: ForgetArguments) -> list[str]:
    language = keeper.settings.language
    named = _named(keeper, arguments.ids)
    run, holders = forget(keeper, [memory.id for memory in named])
    gone = [d.before for d in run.decisions if d.action == "forget" and d.before]
    # The session's scope is not known here, but it has found the entries that it named.
    scopes = {(None, None), *((memory.agent_scope, memory.workspace_scope) for memory in named)}
    holders = [memory for memory in holders if (memory.agent_scope, memory.workspace_scope) in scopes]
    lines = []
    for heading, memories in ("chat.forgotten", gone), ("chat.still_held", holders):
        if memories:
            lines.append(say(language, heading))
            lines += [f"- [{_short_id(memory)}] {_quoted(memory, language)}" for memory in memories]
    return lines + _closing(run, bool(gone))


def _named(keeper: Keeper, ids: list[str]) -> list[Memory]:
    memories = []
    with keeper.store() as store:
        for key in (one_line(printable(key), 200).strip("[] ") for key in ids):
            try:
                memory = store.find(key)
            except KeeperError as error:
                if error.code not in ("memory_unknown", "memory_ambiguous"):
                    raise
                raise UsageError(f"tool_{error.code}", id=key) from None
            if len(key) < min(SHORTEST_ID_CHARS, len(memory.id)):
                raise UsageError("tool_memory_unknown", id=key)
            memories.append(memory)
    return memories


def _closing(run: Run, has_changed: bool) -> list[str]:
    language = run.keeper.settings.language
    lines = [say(language, key, **values) for key, values in run.notes]
    lines += [say(language, "error.not_applied", id=key[:8], reason=why) for key, why in run.skipped.items()]
    return [*lines, say(language, "chat.tool_undo", run=run.id)] if has_changed else lines


def _short_id(memory: Memory) -> str:
    return one_line(memory.id[:8])


def _quoted(memory: Memory, language: str) -> str:
    if may_leave_machine(memory):
        return one_line(memory.content, QUOTED_CHARS)
    return say(language, "chat.withheld", title="").strip()
