"""What an answer may do, whether it comes from a rule or from a model."""

from jobs.language.compare.differences import only_explains, says_the_opposite
from jobs.language.gist import Gist
from jobs.triage.planning.draft import ROUTED_TYPES, Draft


def rule_may_merge(draft: Draft, survivor: Gist, member: Gist) -> bool:
    """`survivor` is known to hold all of `member`'s words."""
    if not _may_merge(draft, survivor, member):
        return False
    if survivor.key != member.key and (was_edited(draft, member) or older_adds(draft, survivor, member)):
        return False  # the survivor may hold the very words that were taken out, or taken back
    # A global entry must not be taken along to the project bucket.
    return not (
        member.memory.type in ROUTED_TYPES
        and planned_action(draft, survivor) == "move"
        and planned_action(draft, member) == "keep"
    )


def model_may_merge(draft: Draft, survivor: Gist, member: Gist) -> bool:
    router = draft.router
    if not _may_merge(draft, survivor, member) or says_the_opposite(survivor, member):
        return False
    if survivor.memory.has_template_braces or member.memory.has_template_braces:
        return False
    if survivor.key == member.key:
        return router.has_exempt_keyword(survivor) or not router.has_exempt_keyword(member)
    return not (was_edited(draft, member) or router.has_exempt_keyword(member))


def model_may_supersede(draft: Draft, old: Gist, successor: Gist) -> bool:
    """If not, a person is asked."""
    if old.memory.id in draft.known.kept or old.memory.id in draft.known.edited or draft.router.guard(old):
        return False
    return draft.saving(successor.memory).follows(draft.saving(old.memory))


def older_adds(draft: Draft, survivor: Gist, member: Gist) -> bool:
    """Whether the fuller entry is the older one, and goes on to say something that may no longer hold."""
    newer, older = draft.saving(member.memory), draft.saving(survivor.memory)
    if newer.latest != member.memory.created_at and member.memory.id not in draft.survivors:
        return newer.latest > older.latest  # it may have been edited since
    return newer.is_another_occasion_after(older) and not only_explains(survivor, member)


def is_vital(draft: Draft, gist: Gist) -> bool:
    return draft.router.guard(gist) in ("health", "safety")


def was_edited(draft: Draft, gist: Gist) -> bool:
    return gist.memory.id in draft.known.edited or draft.saving(gist.memory).rewritten


def mean_other_days(draft: Draft, first: Gist, second: Gist) -> bool:
    """Whether words such as "tomorrow" point at different days."""
    if draft.written_on(first.memory) == draft.written_on(second.memory):
        return False
    ours = draft.timing(first).dates
    theirs = draft.timing(second).dates if ours else ours
    return bool(theirs) and not (ours <= theirs or theirs <= ours)


def planned_action(draft: Draft, gist: Gist) -> str:
    routed = draft.routes.get(gist.memory.id)
    return (routed[0] if routed else draft.router.route(gist)).action


def _may_merge(draft: Draft, survivor: Gist, member: Gist) -> bool:
    kept = draft.known.kept
    if member.memory.id in kept and survivor.memory.id not in kept:
        return False
    if survivor.key != member.key and draft.timing(survivor).ends and not _ends(draft, member):
        return False  # the member would expire with the survivor
    return not mean_other_days(draft, survivor, member)


def _ends(draft: Draft, gist: Gist) -> bool:
    nature = draft.nature(gist.memory)
    return bool(draft.timing(gist).ends or (nature and nature.kind == "passing"))
