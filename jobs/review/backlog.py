"""The open cases, ranked by their effect on what the agent believes."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from jobs.brief.telling import ids_in_brief
from jobs.core.memory import Memory
from jobs.engine.keeper import Keeper
from jobs.engine.pairing import attend
from jobs.language.parts import entry_id
from jobs.ledger.database import Ledger
from jobs.ledger.queue import KINDS, PARTS, PRESSING, kind_of
from jobs.ledger.seen import OpenCase
from jobs.mneme.store import Store
from jobs.review.suggesting import suggestion
from jobs.triage.inputs import savings_of
from jobs.triage.planning.cases import Case
from jobs.triage.planning.parts import latest_parts

_Group = list[OpenCase]


@dataclass(frozen=True)
class Backlog:
    total: int
    cases: list[Case]
    kinds: dict[str, int] = field(default_factory=dict)  # the whole queue's, whatever was asked for


def backlog(
    keeper: Keeper, limit: int = -1, offset: int = 0, kind: str = "", everything: bool = True
) -> Backlog:
    """With the entries as they are now. Cases that are merely unclear come last, and only with `everything`."""
    with keeper.store(stale_ok=True) as store, keeper.ledger() as ledger:
        attend(keeper, store, ledger)
        visible = store.versions().keys()
        groups = ledger.seen.groups(visible)
        counts = Counter(kind_of(_reason(group)) for group in groups)
        wanted = [kind] if kind else KINDS if everything else KINDS[:-1]
        groups = [group for group in groups if kind_of(_reason(group)) in wanted]
        in_prompt = ids_in_brief(keeper.volume)
        pressing = [group for group in groups if _reason(group) in PRESSING]
        memories = store.by_id({key for group in pressing for key in _ids(group)})
        pressing.sort(key=lambda group: _rank(group, memories, in_prompt))
        ranked = pressing + [group for group in groups if _reason(group) not in PRESSING]
        page = cases_of(store, ledger, ranked[offset : None if limit < 0 else offset + limit])
    cases = [replace(case, in_prompt=any(entry_id(m.id) in in_prompt for m in case.members)) for case in page]
    return Backlog(len(ranked), cases, {name: counts[name] for name in KINDS})


def cases_of(store: Store, ledger: Ledger, groups: Sequence[_Group]) -> list[Case]:
    memories = store.by_id({key for group in groups for key in _ids(group)})
    savings = savings_of(store, ledger, list(memories.values()))
    cases = []
    for group in groups:
        ids, reason = _ids(group), _reason(group)
        if not memories.keys() >= set(ids):
            continue
        members = [memories[key] for key in ids]
        if reason in PARTS:
            members = latest_parts(members[0], savings.get(ids[0]))
        if members:
            case = Case.of(members, reason, {key: savings[key].latest for key in ids if key in savings})
            cases.append(replace(case, suggestion=suggestion(case, group)))
    return cases


def cases_naming(store: Store, ledger: Ledger, ids: set[str]) -> list[Case]:
    """The open cases that hold any of these entries or parts."""
    ids = set(map(entry_id, ids))
    groups = ledger.seen.groups(store.versions().keys())
    return cases_of(store, ledger, [group for group in groups if not ids.isdisjoint(_ids(group))])


def _ids(group: _Group) -> list[str]:
    return list(dict.fromkeys(key for link in group for key in link[:2] if key))


def _reason(group: _Group) -> str:
    """The most pressing of its links' reasons."""
    reasons = {link.reason for link in group}
    return (
        group[0].reason if len(reasons) == 1 else next((r for r in PRESSING if r in reasons), group[0].reason)
    )


def _rank(group: _Group, memories: dict[str, Memory], in_prompt: Collection[str]) -> tuple[object, ...]:
    entries = [memories[key] for key in _ids(group) if key in memories]
    weight = max(((memory.type == "preference", memory.importance) for memory in entries), default=(False, 0))
    kind = KINDS.index(kind_of(_reason(group)))
    return (
        not any(memory.id in in_prompt for memory in entries),
        kind,
        not weight[0],
        -weight[1],
        -len(entries),
    )
