"""What a plan leaves for a person to settle. A pair is put to them only on evidence; the other links are kept as doubts."""

from collections.abc import Iterator, Sequence

from jobs.language.compare.differences import obstacle
from jobs.language.compare.evidence import may_repeat, sign_of_conflict
from jobs.language.compare.forgetting import mentions, what_to_forget
from jobs.language.gist import Gist
from jobs.ledger.queue import ASKS_TO_FORGET, PRESSING, SECRET
from jobs.triage.planning.cases import Case
from jobs.triage.planning.draft import Draft
from jobs.triage.planning.duplicates import audience
from jobs.triage.planning.guards import mean_other_days, older_adds, was_edited
from jobs.triage.planning.parts import open_reason
from jobs.triage.planning.relate import Link
from jobs.triage.planning.routing import Route
from jobs.triage.planning.rulings import judged_pairs, referrals

# A word that more entries share names no one subject.
_MOST_TO_FORGET = 30


def open_cases(draft: Draft, links: Sequence[Link]) -> list[Case]:
    """An entry that is a case by itself is also marked as deferred in `draft.routes`."""
    for key, gist in draft.gists.items():
        if draft.in_focus(gist.memory) and (reason := open_reason(draft, gist.memory)):
            draft.routes[key] = Route("defer", reason), "rule"
    requests = list(_requests_to_forget(draft))
    named = {memory.id for case in requests for memory in case.members}
    # A request's case holds nothing else, or forgetting all of it would take other facts along.
    pairs = [case for case in _open_links(draft, links) if named.isdisjoint(m.id for m in case.members)]
    secrets = [Case(memory, None, SECRET) for memory in draft.secrets if memory.id not in draft.known.kept]
    deferred = [
        Case(draft.gists[key].memory, None, route.reason)
        for key, (route, _) in draft.routes.items()
        if route.action == "defer"
    ]
    return requests + pairs + secrets + deferred


def _requests_to_forget(draft: Draft) -> Iterator[Case]:
    for key, request in draft.gists.items():
        if (subject := what_to_forget(request)) is None or key in draft.known.kept:
            continue
        holders = [gist for gist in draft.gists.values() if _is_meant(draft, gist, request, subject)]
        waiting = [gist.memory for gist in holders if not draft.is_apart(gist.memory.id, key)]
        if not draft.in_focus(request.memory, *waiting):
            continue
        yield from (Case(memory, request.memory, ASKS_TO_FORGET) for memory in waiting[:_MOST_TO_FORGET])
        if holders:
            draft.routes.pop(key, None)
        else:
            draft.routes[key] = Route("defer", ASKS_TO_FORGET), "rule"


def _is_meant(draft: Draft, gist: Gist, request: Gist, subject: tuple[str, ...]) -> bool:
    return (
        bool(subject)
        and gist is not request
        and mentions(gist, subject)
        and audience(gist.memory) == audience(request.memory)
        and draft.saving(gist.memory).opening <= draft.saving(request.memory).latest
    )


def _open_links(draft: Draft, links: Sequence[Link]) -> list[Case]:
    referred = {
        frozenset((first.memory.id, second.memory.id)): Case(first.memory, second.memory, reason)
        for first, second, reason in referrals(draft)
    }
    judged = judged_pairs(draft)
    cases = list(referred.values())
    for link in links:
        pair = frozenset(link.ids)
        if pair not in referred and not judged.get(pair):
            cases.append(Case(link.other.memory, link.fuller.memory, _standing_reason(draft, link)))
    return cases


def _standing_reason(draft: Draft, link: Link) -> str:
    """Reviewed entries bring no new case, or each answer would bring up their next likeliest pairing."""
    reason = _reason(draft, link)
    is_new = reason in PRESSING and draft.known.open_reasons.get(frozenset(link.ids)) not in PRESSING
    return "may_differ" if is_new and all(key in draft.known.reviewed for key in link.ids) else reason


def _reason(draft: Draft, link: Link) -> str:
    fuller, other = link.fuller, link.other
    if not link.is_likely:
        return "loosely_alike"
    if mean_other_days(draft, fuller, other):
        return "other_days"
    difference = obstacle(fuller, other)
    if difference is None:
        took_out = fuller.key != other.key and (was_edited(draft, other) or older_adds(draft, fuller, other))
        return "older_adds" if took_out else "differs_wording"
    old, new = sorted((fuller, other), key=lambda gist: draft.saving(gist.memory).latest)
    if conflict := sign_of_conflict(old, new, one_topic=link.source == "vectors"):
        return conflict
    if may_repeat(fuller, other):
        is_named = other.key in fuller.key and difference in PRESSING
        return difference if is_named else "differs_wording"
    if difference != "differs_wording":
        return "may_differ"
    return "similar_meaning" if link.source == "vectors" else "loosely_alike"
