"""From the store to the items of the index: which entries may be told at all."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from unicodedata import normalize

from jobs.brief.arranging import Arrangement, Candidate, may_conflict
from jobs.brief.index import Item
from jobs.brief.reading import Passage, read_entry
from jobs.core.encoding import to_bytes
from jobs.core.memory import Memory
from jobs.engine.keeper import Keeper
from jobs.engine.read_once import read_once
from jobs.language.compare.forgetting import mentions
from jobs.language.gist import Gist
from jobs.language.parts import entry_id
from jobs.language.text import fold
from jobs.language.timing.saving import saving_of
from jobs.ledger.database import Ledger
from jobs.ledger.queue import ASKS_TO_FORGET
from jobs.mneme import ties
from jobs.mneme.store import Store
from jobs.triage.inputs import model_readings, savings_of, today_of


@dataclass(frozen=True)
class Gathered:
    items: list[Item]
    entries: int
    withheld: int


def may_be_told(memory: Memory, persona: str | None) -> bool:
    """By its state alone. Its text must also pass `may_leave_machine`, and the session must be of its scope."""
    is_shown = persona is None or not memory.personas or persona in memory.personas
    # mneme's overview keeps the text of entries that have since been forgotten or hidden.
    is_set_aside = memory.superseded_by or memory.sensitivity or memory.hidden or memory.type == "summary"
    return memory.visible and is_shown and not is_set_aside


def revision(memory: Memory, persona: str | None) -> str:
    """Changes with all that decides what is told of a visible row. plugin/brief-rows.js computes it too."""
    owners = [tag for tag in memory.tags if "persona" in normalize("NFKC", tag).lower()]
    scopes = str(memory.agent_scope or ""), str(memory.workspace_scope or "")
    parts = [memory.title, memory.content, *scopes, *owners, (owners and persona) or ""]
    return hashlib.sha256(to_bytes("\0".join(parts))).hexdigest()[:12]


def gather_items(keeper: Keeper, store: Store, ledger: Ledger, keep: bool) -> Gathered:
    """`keep` says whether new readings go into the ledger."""
    persona, visible = store.persona(), store.visible()
    links = {(entry_id(a), entry_id(b)): reason for (a, b), reason in ledger.seen.open_links().items()}
    links |= {(min(pair), max(pair)): "maybe_replaced" for pair in ties.open_conflicts(store)}
    unwanted = {memory for (memory, _), reason in links.items() if reason == ASKS_TO_FORGET}
    memories = [m for m in visible.memories if may_be_told(m, persona) and m.id not in unwanted]
    candidates = _candidates(keeper, store, ledger, memories, keep)
    outdated = set(_outdated_by_withheld(visible.memories, candidates, links))
    candidates = [candidate for candidate in candidates if candidate.memory.id not in outdated]
    arrangement = Arrangement(candidates, ledger.choices.of("pinned") | ties.pinned(store), today_of(keeper))
    arrangement.relate(links)
    entries = len({candidate.memory.id for candidate in candidates})
    withheld = len(visible.memories) + len(visible.malformed) - entries
    return Gathered(arrangement.items(partial(revision, persona=persona)), entries, withheld)


def _outdated_by_withheld(
    visible: Sequence[Memory], candidates: Sequence[Candidate], links: Mapping[tuple[str, str], str]
) -> Iterator[str]:
    """The entries that may conflict with a newer one which cannot be told."""
    saved = {candidate.memory.id: candidate.saved for candidate in candidates}
    withheld = {m.id: m.created_at for m in visible if m.id not in saved and not m.superseded_by}
    for pair, reason in links.items():
        for older, newer in pair, pair[::-1]:
            if may_conflict(reason) and older in saved and withheld.get(newer, "") > saved[older]:
                yield older


def _candidates(
    keeper: Keeper, store: Store, ledger: Ledger, memories: Sequence[Memory], keep: bool
) -> list[Candidate]:
    zone = keeper.settings.zone
    natures = model_readings(store, ledger, memories, zone) if keeper.settings.llm_fallback else {}
    known = savings_of(store, ledger, memories)
    savings = {memory.id: known.get(memory.id) or saving_of(memory) for memory in memories}
    readings = read_once(
        ledger,
        "brief",
        memories,
        lambda m: read_entry(m, savings[m.id].opening, zone, natures.get(m.id)),
        lambda m: (m.type, m.importance, m.tags, savings[m.id].opening, str(zone), natures.get(m.id)),
        keep,
    )
    requests = {m: reading[1] for m in memories if (reading := readings[m.id]) and reading[1]}
    unwanted = set(_asked_to_forget(ledger, memories, requests)) - ties.pinned(store) if requests else set()
    candidates = []
    for memory in memories:
        if memory.id in unwanted or not (reading := readings[memory.id]):
            continue
        found = list(map(Passage._make, reading[0]))
        for passage in found:
            latest = savings[memory.id].latest if passage.saved == found[-1].saved else ""
            candidates.append(Candidate(memory, passage, max(latest, passage.saved)))
    return candidates


def _asked_to_forget(
    ledger: Ledger, memories: Sequence[Memory], requests: Mapping[Memory, Sequence[str]]
) -> Iterator[str]:
    """The older entries on a request's subject, until a person has answered it in review."""
    settled, apart = ledger.choices.of("kept", "pinned", "restored"), ledger.choices.distinct_pairs()
    texts = [fold(f"{memory.title}\n{memory.content}") for memory in memories]
    for request, subject in requests.items():
        for memory, text in zip(memories, texts, strict=True):
            pair = frozenset((memory.id, request.id))
            may_be_meant = subject[-1][:4] in text and memory.created_at <= request.updated_at
            if (
                may_be_meant
                and pair.isdisjoint(settled)
                and pair not in apart
                and mentions(Gist(memory), tuple(subject))
            ):
                yield memory.id
