"""What a plan leaves for a person to settle."""

from collections.abc import Sequence

from jobs.language.compare.differences import obstacle, tells_of_a_change
from jobs.ledger.queue import PRESSING, SECRET
from jobs.triage.planning.cases import Case
from jobs.triage.planning.draft import Draft
from jobs.triage.planning.guards import mean_other_days, older_adds
from jobs.triage.planning.relate import Link
from jobs.triage.planning.rulings import judged_pairs, referrals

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


def _standing_reason(draft: Draft, link: Link) -> str | None:
    """Links among reviewed entries stay as they are, or each answer would bring up their next likeliest pairing."""
    if not all(key in draft.known.reviewed for key in link.ids):
        return link_reason(draft, link)
    earlier = draft.known.open_reasons.get(frozenset(link.ids))
    return link_reason(draft, link) if earlier in PRESSING else earlier


def link_reason(draft: Draft, link: Link) -> str:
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
