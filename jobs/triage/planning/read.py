"""Step 1: each entry alone. Is it junk, over, passing, one project's, or lasting?"""

from dataclasses import replace

from jobs.confidential.entries import may_leave_machine
from jobs.core.memory import Decider, Memory, change
from jobs.language.classify.junk import is_junk
from jobs.language.classify.small_talk import is_brief
from jobs.language.gist import Gist
from jobs.language.timing.reading import Timing
from jobs.triage.planning.draft import ROUTED_TYPES, Draft
from jobs.triage.planning.guards import is_vital
from jobs.triage.planning.routing import Route
from jobs.triage.questions.reading import Nature

# In Chinese characters. A longer entry is more than an errand, so its dates need not be read.
_LONGEST_ERRAND = 120
_Outcome = tuple[Route, Decider] | None


def read_changed(draft: Draft) -> None:
    while draft.to_read:
        gist = draft.gists.get(draft.to_read.pop())
        if gist is None or not draft.in_focus(gist.memory) or not (outcome := _outcome(draft, gist)):
            continue
        (route, by), memory = outcome, gist.memory
        if route.action == "archive" and memory.id in draft.known.edited:
            # A person has worked on its text, so whether it goes is for them to say.
            draft.routes[memory.id] = (
                Route("defer", "maybe_expired" if route.reason == "expired" else "maybe_lasting"),
                by,
            )
        elif route.action == "archive":
            draft.record([change(memory, replace(memory, archived=True), "archive", by, route.reason)])
        elif memory.type in ROUTED_TYPES or route.action == "defer":
            draft.routes[memory.id] = outcome


def move_to_projects(draft: Draft) -> bool:
    moving = [(key, route, by) for key, (route, by) in draft.routes.items() if route.action == "move"]
    for key, route, by in moving:
        memory = draft.gists[key].memory
        draft.record([change(memory, replace(memory, type="project"), "move", by, route.reason)])
    return bool(moving)


def _outcome(draft: Draft, gist: Gist) -> _Outcome:
    memory = gist.memory
    if memory.id in draft.known.kept:
        return Route("keep", "reviewed"), "user"
    if draft.router.has_exempt_keyword(gist):
        return Route("keep", "exempt_keyword"), "rule"
    if is_junk(gist):
        return Route("archive", "junk"), "rule"
    nature = draft.nature(memory)
    if nature and nature.kind != "unsure":
        return _by_model(draft, gist, nature)
    if nature is None and draft.known.awaits_model and _can_be_read(draft, memory):
        return None
    route = _by_rule(draft, gist)
    return (route, "rule") if route else None


def _can_be_read(draft: Draft, memory: Memory) -> bool:
    return may_leave_machine(memory) and draft.reading_key(memory) not in draft.known.refused


def _by_rule(draft: Draft, gist: Gist) -> Route | None:
    memory, settings = gist.memory, draft.settings
    timing = draft.timing(gist) if is_brief(gist, _LONGEST_ERRAND) else Timing()
    if settings.archive_expired and draft.is_long_past(gist, timing.ends):
        return Route("archive", "expired") if timing.certain else Route("defer", "maybe_expired")
    route = draft.router.route(gist) if memory.type in ROUTED_TYPES else None
    if route and route.action == "archive":
        is_needed = memory.id in draft.survivors or _lay_ahead(draft, memory, timing)
        return Route("defer", "maybe_lasting") if is_needed else route
    may_be_chatter = settings.archive_low_importance and not (timing.ends or memory.personas)
    if may_be_chatter and draft.router.is_passing(gist) and draft.is_long_past(gist, draft.saved_on(memory)):
        if memory.id not in draft.survivors and draft.router.is_surely_passing(gist):
            return Route("archive", "passing")
        return Route("defer", "maybe_passing")
    return route


def _by_model(draft: Draft, gist: Gist, nature: Nature) -> _Outcome:
    memory, router = gist.memory, draft.router
    guard = router.guard(gist)
    if reason := _why_over(draft, gist, nature):
        timing = draft.timing(gist)
        if timing.certain and draft.settings.archive_expired and draft.is_long_past(gist, timing.ends):
            return Route("archive", "expired"), "rule"
        if is_vital(draft, gist):
            return Route("defer", "vital_expired"), "model"
        if not (guard or memory.personas):
            return Route("archive", reason), "model"
    if guard:
        return Route("keep", guard), "rule"
    if router.has_project_keyword(gist):
        return router.route(gist), "rule"
    return Route("move" if nature.kind == "project" else "keep", "model_choice"), "model"


def _why_over(draft: Draft, gist: Gist, nature: Nature) -> str | None:
    """The reason for archiving what the model read this way, once its time has come."""
    if nature.kind == "junk":
        return "junk"
    if nature.kind == "lasting" or not (nature.ends or nature.kind == "passing"):
        return None
    timing = draft.timing(gist)
    # The model's arithmetic may be off, so the latest of all the dates counts.
    last_day = max(filter(None, (nature.ends, timing.ends, draft.saved_on(gist.memory))), default=None)
    if timing.recurs or not draft.is_long_past(gist, last_day):
        return None
    if nature.ends:
        return "expired" if draft.settings.archive_expired else None
    return "passing" if draft.settings.archive_low_importance else None


def _lay_ahead(draft: Draft, memory: Memory, timing: Timing) -> bool:
    """A plan for a later day is left to expire."""
    saved_on = draft.saved_on(memory)
    return bool(timing.ends and saved_on and timing.ends > saved_on)
