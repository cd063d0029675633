"""Hiding entries from the agent, and from mneme's own consolidation. `restore` brings one back."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from math import log

from jobs.brief.job import follow_with_brief
from jobs.core.errors import KeeperError, UsageError
from jobs.core.memory import Decision, Memory, change
from jobs.engine.apply import Applier, writing
from jobs.engine.keeper import Keeper
from jobs.engine.run import Run, start_run
from jobs.language.matching import terms_of
from jobs.mneme.ties import successors

HOLDERS_NAMED = 10
# Of a forgotten entry's terms, weighed by their rarity, the share that another entry must have.
_HOLDING_SHARE = 0.4


def forget(keeper: Keeper, ids: Sequence[str], dry_run: bool = False) -> tuple[Run, list[Memory]]:
    """Also returns the visible entries that may still hold the same facts. A bad id changes nothing."""
    if not ids:
        raise UsageError("forget_nothing")
    with start_run(keeper, "forget", dry_run=dry_run) as run, writing(run) as applier:
        named = applier.as_edited(list(dict.fromkeys(map(applier.store.find, ids))))
        if hidden := [memory for memory in named if memory.hidden]:
            raise KeeperError("memory_hidden", id=hidden[0].id)
        for memory in named:
            if memory.out_of_reach:
                run.note("already_forgotten", id=memory.id[:8])
        wanted = [memory for memory in named if not memory.out_of_reach]
        done = applier.apply(
            plan_forgetting(wanted) + plan_forgetting(_outdated_by(applier, wanted), "outdated_too")
        )
        if wanted and not done:
            raise KeeperError("not_applied", id=wanted[0].id, reason=run.skipped[wanted[0].id])
        gone = {decision.memory for decision in done}
        if not dry_run:
            run.ledger.seen.update_cases(run.ledger.seen.cases_of(gone))
            run.ledger.seen.forget(gone)
        staying = [memory for memory in applier.store.visible().memories if memory.id not in gone]
        if holders := _holders(named, staying):
            run.emit("forget.still_held", memories=[memory.id for memory in holders])
    follow_with_brief(run)
    return run, holders


def plan_forgetting(memories: Iterable[Memory], reason: str = "forgotten") -> list[Decision]:
    return [change(m, replace(m, archived=True, forgotten=True), "forget", "user", reason) for m in memories]


def _outdated_by(applier: Applier, memories: list[Memory]) -> list[Memory]:
    """mneme would put the entries that these supersede back in the prompt."""
    links, named = successors(applier.store), {memory.id for memory in memories}
    found = set(named)
    while older := {old for old, new in links.items() if new in found} - found:
        found |= older
    return applier.as_edited([m for m in applier.store.some(found - named).memories if m.visible])


def _holders(forgotten: list[Memory], staying: list[Memory]) -> list[Memory]:
    terms = {memory: terms_of(f"{memory.title}\n{memory.content}") for memory in staying}
    facts = [terms_of(memory.content) for memory in forgotten]
    wanted: set[str] = set().union(*facts)
    uses = Counter(term for own in terms.values() for term in own & wanted)
    rarity = {term: log(1 + (len(staying) + 1) / max(uses[term], 1)) for term in wanted}
    shares: Counter[Memory] = Counter()
    for fact in filter(None, facts):
        whole = sum(rarity[term] for term in fact)
        for memory, own in terms.items():
            if (share := sum(rarity[term] for term in fact & own) / whole) >= _HOLDING_SHARE:
                shares[memory] = max(shares[memory], round(100 * share))
    return [memory for memory, _ in shares.most_common(HOLDERS_NAMED)]
