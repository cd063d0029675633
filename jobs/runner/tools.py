"""The model's tools that change memories. The results are for the model, so they quote only what it may be told."""

from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from jobs.brief.items import may_be_told
from jobs.brief.job import refresh_brief
from jobs.confidential.entries import may_leave_machine
from jobs.core.encoding import printable
from jobs.core.errors import KeeperError, UsageError
from jobs.core.memory import Memory
from jobs.edit.correcting import Correction, correct
from jobs.edit.forgetting import forget
from jobs.engine.keeper import Keeper
from jobs.engine.run import Run
from jobs.mneme.store import Store
from jobs.reports.summary import one_line
from jobs.wording.catalogue import say

MOST_FORGOTTEN = 10
# A model may pass "1" for the first entry of a list, and in a small store one id may well begin so.
SHORTEST_ID_CHARS = 4
QUOTED_CHARS = 300
_LONGEST_ID_CHARS = 200


class _Arguments(BaseModel):
    """DSH does not check arguments against a tool's schema."""

    model_config = ConfigDict(strict=True, extra="forbid")


_Model = TypeVar("_Model", bound=_Arguments)


class CorrectArguments(_Arguments):
    id: str
    text: str


class ForgetArguments(_Arguments):
    ids: list[str] = Field(min_length=1, max_length=MOST_FORGOTTEN)


class Scope(BaseModel):
    """The session's, as mneme names it."""

    agent: str | None = None
    workspace: str | None = None

    def covers(self, memory: Memory) -> bool:
        is_agents = not memory.agent_scope or memory.agent_scope == self.agent
        return is_agents and (not memory.workspace_scope or memory.workspace_scope == self.workspace)


def run_tool(keeper: Keeper, request: dict[str, Any]) -> str:
    match request.get("tool"):
        case "find_memory":  # the plugin does the search, once the index is up to date
            refresh_brief(keeper)
            return ""
        case "correct_memory":
            return "\n".join(_correct(keeper, *_checked(request, CorrectArguments)))
        case "forget_memory":
            return "\n".join(_forget(keeper, *_checked(request, ForgetArguments)))
    raise UsageError("request_unreadable")


def _checked(request: dict[str, Any], model: type[_Model]) -> tuple[Scope, _Model]:
    try:
        return Scope.model_validate(request.get("scope", {})), model.model_validate(request.get("arguments"))
    except ValidationError:
        raise UsageError(f"{request['tool']}_arguments", most=MOST_FORGOTTEN) from None


def _correct(keeper: Keeper, scope: Scope, arguments: CorrectArguments) -> list[str]:
    language = keeper.settings.language
    with keeper.store() as store:
        memory, persona = _named(store, scope, arguments.id), store.persona()
        short_id = _short_id(store, memory)
    run = correct(keeper, memory.id, Correction(text=arguments.text))
    lines = []
    for decision in run.decisions:
        if decision.action == "edit" and decision.before and decision.after:
            was, now = (_quoted(side, persona, language) for side in (decision.before, decision.after))
            lines.append(say(language, "chat.corrected", id=short_id, was=was, now=now))
    return lines + _closing(run, has_changed=bool(lines))


def _forget(keeper: Keeper, scope: Scope, arguments: ForgetArguments) -> list[str]:
    language = keeper.settings.language
    with keeper.store() as store:
        ids, persona = [_named(store, scope, key).id for key in arguments.ids], store.persona()
        run, holders = forget(keeper, ids)
        gone = [d.before for d in run.decisions if d.action == "forget" and d.before]
        lines = []
        for heading, memories in ("chat.forgotten", gone), ("chat.still_held", holders):
            if told := [memory for memory in memories if scope.covers(memory)]:
                lines.append(say(language, heading))
                lines += [f"- [{_short_id(store, m)}] {_quoted(m, persona, language)}" for m in told]
    return lines + _closing(run, has_changed=bool(gone))


def _named(store: Store, scope: Scope, given: str) -> Memory:
    key = one_line(printable(given), _LONGEST_ID_CHARS).strip("[] ")
    try:
        memory = store.find(key)
    except KeeperError as error:
        if error.code not in ("memory_unknown", "memory_ambiguous"):
            raise
        raise UsageError(f"tool_{error.code}", id=key) from None
    if len(key) < min(SHORTEST_ID_CHARS, len(memory.id)) or not scope.covers(memory):
        raise UsageError("tool_memory_unknown", id=key)
    return memory


def _closing(run: Run, has_changed: bool) -> list[str]:
    language = run.keeper.settings.language
    lines = [say(language, key, **values) for key, values in run.notes]
    lines += [say(language, "error.not_applied", id=key[:8], reason=why) for key, why in run.skipped.items()]
    return [*lines, say(language, "chat.tool_undo", run=run.id)] if has_changed else lines


def _short_id(store: Store, memory: Memory) -> str:
    """The start of its id, unless another begins the same."""
    try:
        store.find(memory.id[:8])
    except KeeperError:
        return one_line(memory.id, _LONGEST_ID_CHARS)
    return one_line(memory.id[:8])


def _quoted(memory: Memory, persona: str | None, language: str) -> str:
    if may_be_told(memory, persona) and may_leave_machine(memory):
        return one_line(memory.content, QUOTED_CHARS)
    return say(language, "chat.overview" if memory.type == "summary" else "chat.withheld", title="").strip()
