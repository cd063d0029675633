"""Reading what a plan needs from the store and the ledger."""

from collections.abc import Collection, Iterator, Mapping, Sequence, Set
from dataclasses import replace
from datetime import date, tzinfo
from itertools import chain

from jobs.core.memory import Memory, digest
from jobs.engine.apply import Applier
from jobs.engine.keeper import Keeper
from jobs.language.compare.forgetting import what_to_forget
from jobs.language.gist import Gist
from jobs.language.timing.saving import Saving, as_created, day_of, saving_of, text_digest, was_written_again
from jobs.ledger.database import Ledger
from jobs.ledger.traces import times_before_us, titles_absorbed
from jobs.mneme import ties
from jobs.mneme.search import overwrites
from jobs.mneme.store import Reading, Store
from jobs.triage.planning.draft import may_be_compared
from jobs.triage.planning.known import Known
from jobs.triage.planning.topics import topic_pairs
from jobs.triage.questions.group import rulings_among
from jobs.triage.questions.reading import Nature, natures_among, reading_key, refused_among
from jobs.triage.search.index import NEIGHBOURS, neighbours
from jobs.triage.search.nearness import near_pairs

LAST_REVIEW = "last_review"
# Searching for one entry's neighbours, and comparing it with them, costs as much as reading this many entries.
_SEARCH_COST = 4 * NEIGHBOURS


def entries_around(store: Store, ledger: Ledger, focus: Collection[str] | None, visible: int) -> Reading:
    """The entries in focus and those worth comparing with them, or all of them where that is cheaper."""
    if focus is None or len(focus) * _SEARCH_COST > visible:
        return store.visible()
    if not focus:
        return Reading()
    fresh = [Gist(memory) for memory in store.some(focus).memories if may_be_compared(memory)]
    if any(map(what_to_forget, fresh)):  # its subject may be anywhere
        return store.visible()
    related = [case[:2] for case in ledger.seen.cases_of(focus)]
    related += [
        link[:2] for link in (*topic_pairs(ledger.answers.topics(), focus), *near_pairs(store, None, focus))
    ]
    reading = store.some({*focus, *chain.from_iterable(related), *neighbours(fresh, ledger.seen.keys())})
    return replace(reading, memories=[memory for memory in reading.memories if memory.visible])


def savings_of(store: Store, ledger: Ledger, memories: Sequence[Memory]) -> dict[str, Saving]:
    """For the entries that have been written since they were made."""
    written = {memory.id: memory for memory in memories if was_written_again(memory)}
    kept = ledger.savings.of(written)
    savings = {
        key: Saving(*times) if times else as_created(memory)
        for key, memory in written.items()
        if (times := kept.get((key, text_digest(memory)))) is not None
    }
    if unknown := {key: memory for key, memory in written.items() if key not in savings}:
        before_us = times_before_us(ledger, {key: memory.updated_at for key, memory in unknown.items()})
        overwritten = overwrites(store, unknown)
        survivors = ledger.decisions.effects("keeper").keys() & before_us.keys()
        for key, memory in unknown.items():
            savings[key] = saving_of(
                memory, before_us.get(key, ""), overwritten.get(key, ""), key in survivors
            )
    return savings


def with_days(
    store: Store, ledger: Ledger, memories: Sequence[Memory], zone: tzinfo
) -> Iterator[tuple[Memory, date | None]]:
    savings = savings_of(store, ledger, memories)
    for memory in memories:
        yield memory, day_of((savings.get(memory.id) or saving_of(memory)).latest, zone)


def model_readings(
    store: Store, ledger: Ledger, memories: Sequence[Memory], zone: tzinfo
) -> dict[str, Nature]:
    """By id, for the entries that a model has read as they are now."""
    if not (natures := natures_among(ledger.answers.everything())):
        return {}
    keys = ((memory.id, reading_key(memory, day)) for memory, day in with_days(store, ledger, memories, zone))
    return {memory: natures[key] for memory, key in keys if key in natures}


def gather(applier: Applier, memories: Sequence[Memory], focus: Collection[str] | None) -> Known:
    keeper, ledger, store = applier.run.keeper, applier.run.ledger, applier.store
    chosen, savings = _chosen(applier), savings_of(store, ledger, memories)
    known = replace(
        chosen,
        restored={*chosen.restored, *ledger.decisions.put_back(memories)},
        survivors=ledger.decisions.effects("keeper"),
        open_reasons={frozenset(pair): reason for pair, reason in ledger.seen.open_links().items()},
        today=today_of(keeper),
        savings=savings,
        absorbed=titles_absorbed(ledger),
        near=near_pairs(store, list(filter(may_be_compared, memories)), focus),
        reviewed=_reviewed(ledger, memories, savings),
    )
    return _with_answers(known, ledger) if keeper.settings.llm_fallback else known


def circumstances(applier: Applier) -> str:
    """A digest of the settings, and of what people and mneme have chosen outside the entries' own rows."""
    settings, last_review = applier.run.keeper.settings, applier.run.ledger.meta.get(LAST_REVIEW)
    return digest(_ordered(vars(settings)), _ordered(vars(_chosen(applier))), last_review)


def today_of(keeper: Keeper) -> date:
    return keeper.clock().astimezone(keeper.settings.zone).date()


def vector_models(store: Store) -> dict[str, object]:
    """For each entry with a vector, the model that made it. mneme adds vectors without touching a row's time."""
    if "embedding" not in store.columns:
        return {}
    model = "coalesce(embedding_model, '')" if "embedding_model" in store.columns else "''"
    return dict(
        store.query(f"SELECT id, {model} FROM memories WHERE typeof(embedding) = 'text' AND NOT archived")
    )


def _chosen(applier: Applier) -> Known:
    choices, store = applier.run.ledger.choices, applier.store
    disputed = ties.in_conflict(store)
    return Known(
        pinned=choices.of("pinned") | ties.pinned(store),
        restored=choices.of("restored", "unpurged"),
        kept=choices.of("kept"),
        edited=choices.of("edited") | applier.waiting_edits.keys(),
        distinct=choices.distinct_pairs() | ties.differentiated(store),
        tied=dict.fromkeys(disputed, "open_conflict") | dict.fromkeys(ties.chain_members(store), "in_chain"),
    )


def _ordered(value: object) -> str:
    """The same text for equal values, whatever order their sets have in this process."""
    if isinstance(value, Mapping):
        return str(sorted((_ordered(key), _ordered(part)) for key, part in value.items()))
    return str(sorted(map(_ordered, value))) if isinstance(value, Set) else repr(value)


def _reviewed(ledger: Ledger, memories: Sequence[Memory], savings: dict[str, Saving]) -> set[str]:
    if not (last_review := ledger.meta.get(LAST_REVIEW)):
        return set()
    older = {m.id for m in memories if (savings.get(m.id) or saving_of(m)).latest <= last_review}
    return older & ledger.seen.versions().keys()


def _with_answers(known: Known, ledger: Ledger) -> Known:
    answers = ledger.answers.everything()
    return replace(
        known,
        natures=natures_among(answers),
        rulings=rulings_among(answers),
        refused=refused_among(answers),
    )
