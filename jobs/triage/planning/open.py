"""What a plan leaves open: cases for a person, and questions for a model."""

from collections.abc import Sequence

from jobs.confidential.entries import may_leave_machine
from jobs.core.memory import Memory
from jobs.language.compare.differences import obstacle, tells_of_a_change
from jobs.language.gist import Gist
from jobs.ledger.queue import PRESSING, SECRET, UNREAD, bounded_groups
from jobs.triage.planning.cases import Case
from jobs.triage.planning.draft import Draft
from jobs.triage.planning.guards import mean_other_days, older_adds
from jobs.triage.planning.relate import Link
from jobs.triage.planning.verdicts import judged_pairs, referrals
from jobs.triage.questions.group import group_key

# A model loses track in a larger group. Two entries always fit.
GROUP_ENTRIES, GROUP_CHARS = 8, 4000
# A likely link that shows no change and no contradiction matters less, so it must be this close to be asked about.
_CLOSE_WORDING = 0.46


def open_entries(draft: Draft) -> list[Case]:
    secrets = [Case(memory, None, SECRET) for memory in draft.secrets if memory.id not in draft.known.kept]
    return secrets + [
        Case(draft.gists[key].memory, None, route.reason)
        for key, (route, _) in draft.routes.items()
        if route.action == "defer"
    ]


def open_links(draft: Draft, links: Sequence[Link]) -> list[Case]:
    referred = {
        frozenset((first.memory.id, second.memory.id)): Case(first.memory, second.memory, reason)
        for first, second, reason in referrals(draft)
    }
    judged = judged_pairs(draft)
    cases = list(referred.values())
    for link in links:
        pair = frozenset(link.ids)
        if pair in referred or judged.get(pair) or not (reason := _standing_reason(draft, link)):
            continue
        cases.append(Case(link.other.memory, link.fuller.memory, reason))
    return cases


def unread_entries(draft: Draft) -> list[Case]:
    if not draft.asks_model:
        return []
    deferred = {key for key, (route, _) in draft.routes.items() if route.action == "defer"}
    return [
        _question(draft, [memory])
        for memory in (gist.memory for gist in draft.gists.values())
        if (draft.settings.model_reads_all or memory.id in deferred)
        and draft.in_focus(memory)
        and draft.nature(memory) is None
        and draft.reading_key(memory) not in draft.known.refused
        and may_leave_machine(memory)
    ]


def unsettled_groups(draft: Draft, links: Sequence[Link]) -> list[Case]:
    if not draft.asks_model:
        return []
    judged = judged_pairs(draft)
    waiting = [link for link in links if frozenset(link.ids) not in judged and _may_be_sent(draft, link)]
    groups = (
        _question(draft, list({g.memory.id: g.memory for link in group for g in link[:2]}.values()))
        for group in bounded_groups(waiting, lambda link: (link.fuller, link.other), _fit_one_question)
    )
    return [case for case in groups if group_key(map(draft.version, case.members)) not in draft.known.refused]


def _may_be_sent(draft: Draft, link: Link) -> bool:
    first, second = link.fuller.memory, link.other.memory
    if not (draft.settings.model_reads_all or _is_left_open(draft, link)):
        return False
    refused = draft.known.refused
    return all(
        may_leave_machine(m) and not (refused and draft.reading_key(m) in refused) for m in (first, second)
    )


def _is_left_open(draft: Draft, link: Link) -> bool:
    """Whether the rules suspect the pair on its words alone. `llmScope: open` sends no other pair."""
    is_one_type = link.fuller.memory.type == link.other.memory.type
    return link.source == "words" and is_one_type and _reason(draft, link) != "loosely_alike"


def _fit_one_question(gists: Sequence[Gist]) -> bool:
    return len(gists) <= GROUP_ENTRIES and sum(len(gist.memory.content) for gist in gists) <= GROUP_CHARS


def _question(draft: Draft, memories: list[Memory]) -> Case:
    times = {memory.id: draft.saving(memory).latest for memory in memories}
    return Case.of(memories, UNREAD, times)


def _standing_reason(draft: Draft, link: Link) -> str | None:
    """Links among reviewed entries stay as they are, or each answer would bring up their next likeliest pairing."""
    if not all(key in draft.known.reviewed for key in link.ids):
        return _reason(draft, link)
    earlier = draft.known.open_reasons.get(frozenset(link.ids))
    return _reason(draft, link) if earlier in PRESSING else earlier


def _reason(draft: Draft, link: Link) -> str:
    fuller, other = link.fuller, link.other
    if not link.is_likely:
        return "loosely_alike"
    if mean_other_days(draft, fuller, other):
        return "other_days"
    reason = obstacle(fuller, other)
    if reason is None:
        return (
            "older_adds"
            if fuller.key != other.key and older_adds(draft, fuller, other)
            else "differs_wording"
        )
    if reason in ("differs_wording", "differs_number", "differs_subject"):
        old, new = sorted((fuller, other), key=lambda gist: draft.saving(gist.memory).latest)
        if draft.saving(new.memory).follows(draft.saving(old.memory)) and tells_of_a_change(new, old):
            return "newer_changes"
        if link.score < _CLOSE_WORDING:
            return "loosely_alike"
    return "similar_meaning" if link.source == "vectors" and reason == "differs_wording" else reason
