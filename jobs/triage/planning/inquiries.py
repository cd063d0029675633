"""What a plan would ask a model."""

from collections.abc import Iterable, Iterator, Sequence

from jobs.confidential.entries import may_leave_machine
from jobs.core.memory import Memory
from jobs.language.compare.forgetting import what_to_forget
from jobs.language.gist import Gist
from jobs.ledger.queue import PARTS, bounded_groups
from jobs.triage.planning.cases import Inquiry
from jobs.triage.planning.draft import Draft
from jobs.triage.planning.parts import part_question
from jobs.triage.planning.relate import Link
from jobs.triage.planning.rulings import judged_pairs
from jobs.triage.questions.group import fit_one_question, group_question
from jobs.triage.questions.reading import reading_question


def unread_entries(draft: Draft) -> list[Inquiry]:
    if not draft.asks_model:
        return []
    deferred = {key for key, (route, _) in draft.routes.items() if route.action == "defer"}
    return [
        Inquiry(reading_question(memory, draft.saved_on(memory)), (memory.id,))
        for memory in (gist.memory for gist in draft.gists.values())
        if (draft.settings.model_reads_all or memory.id in deferred)
        and draft.in_focus(memory)
        and draft.nature(memory) is None
        and _may_be_sent(draft, memory)
    ]


def unsettled_groups(draft: Draft, links: Sequence[Link]) -> list[Inquiry]:
    if not draft.asks_model:
        return []
    judged = judged_pairs(draft)
    waiting = [
        (link.fuller, link.other)
        for link in links
        if frozenset(link.ids) not in judged
        and (draft.settings.model_reads_all or _is_left_open(link))
        and _may_be_sent(draft, link.fuller.memory)
        and _may_be_sent(draft, link.other.memory)
        # A person answers a request to forget. A model would merge it with its subject.
        and all(what_to_forget(gist) is None for gist in link[:2])
    ]
    groups = bounded_groups(
        waiting, lambda pair: pair, lambda gists: fit_one_question([g.memory for g in gists])
    )
    inquiries = [_about_group(draft, {gist for pair in group for gist in pair}) for group in groups]
    inquiries += _about_parts(draft)
    return [inquiry for inquiry in inquiries if inquiry.question.key not in draft.known.refused]


def _about_parts(draft: Draft) -> Iterator[Inquiry]:
    for key, gist in draft.gists.items():
        is_wanted = draft.settings.model_reads_all or (
            key in draft.routes and draft.routes[key][0].reason in PARTS
        )
        if is_wanted and draft.in_focus(gist.memory):
            question = part_question(draft, gist.memory)
            if question and _may_be_sent(draft, gist.memory):
                yield Inquiry(question, (key,))


def _about_group(draft: Draft, gists: Iterable[Gist]) -> Inquiry:
    entries = sorted(
        (gist.memory for gist in gists), key=lambda memory: (draft.saving(memory).latest, memory.id)
    )
    question = group_question([(memory, draft.saved_on(memory)) for memory in entries])
    return Inquiry(question, tuple(memory.id for memory in entries))


def _may_be_sent(draft: Draft, memory: Memory) -> bool:
    refused = draft.known.refused
    return not (refused and draft.reading_key(memory) in refused) and may_leave_machine(memory)


def _is_left_open(link: Link) -> bool:
    """Whether the rules suspect the pair on its words alone. `llmScope: open` sends no other pair."""
    is_one_type = link.fuller.memory.type == link.other.memory.type
    return link.source == "words" and is_one_type and link.is_likely
