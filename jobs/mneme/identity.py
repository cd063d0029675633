"""What tells one store from another, and which ledgers have worked on it. Both survive a copy or a move."""

import json
from collections.abc import Collection, Mapping
from typing import NamedTuple

from jobs.mneme.store import AMONG, Store
from jobs.mneme.writing.writes import write_setting

SIGNATURES_KEY = "dsh_keeper_ledgers"
_WITNESSES_AT_EACH_END = 20


class Signature(NamedTuple):
    """What a ledger leaves in a store that it has changed, or in which it protects an entry."""

    serial: int  # rises with each such run, so a copy of the ledger falls behind
    last_row: int  # the ledger can know no entry that was added after this one


def signatures(store: Store) -> dict[str, Signature]:
    if not store.columns_of("user_settings"):
        return {}
    found = store.query("SELECT value FROM user_settings WHERE key = ?", [SIGNATURES_KEY])
    try:
        values = json.loads(found[0][0]) if found else {}
        return {name: Signature(*map(int, numbers)) for name, numbers in values.items()}
    except (ValueError, TypeError, AttributeError):
        return {"unreadable": Signature(1, last_row(store))}


def write_signatures(store: Store, signed: Mapping[str, Signature]) -> None:
    if store.columns_of("user_settings"):
        write_setting(store, SIGNATURES_KEY, json.dumps(signed))


def last_row(store: Store) -> int:
    return int(store.query("SELECT coalesce(max(rowid), 0) FROM memories")[0][0])


def added_by(store: Store, row: int) -> set[str]:
    """The entries that were there when `row` was the last."""
    return {key for (key,) in store.query("SELECT id FROM memories WHERE rowid <= ?", [row])}


def witnesses(store: Store) -> list[str]:
    """The oldest and the newest ids. They are UUIDs, so only a copy of this store has any of them."""
    sql = "SELECT id FROM memories WHERE typeof(id) = 'text' ORDER BY rowid {} LIMIT ?"
    ends = (store.query(sql.format(order), [_WITNESSES_AT_EACH_END]) for order in ("ASC", "DESC"))
    return sorted({key for end in ends for (key,) in end if isinstance(key, str)})


def holds_any(store: Store, ids: Collection[str]) -> bool:
    return bool(store.query(f"SELECT 1 FROM memories WHERE id {AMONG} LIMIT 1", [json.dumps(list(ids))]))
