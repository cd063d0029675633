"""Noticing entries that have left the store by another hand than ours, by comparing it with our copy."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from filelock import Timeout

from jobs.core.errors import KeeperError
from jobs.core.files import signature
from jobs.engine.keeper import Keeper
from jobs.engine.pairing import Pairing
from jobs.engine.removed import read_old_purges
from jobs.engine.run import log_failure
from jobs.ledger.database import Ledger
from jobs.ledger.kept_rows import PRESENT_FILE, REMOVED_FILE, RemovedEntry, open_present, open_removed
from jobs.mneme.access.direct import change_token
from jobs.mneme.rows import Row
from jobs.mneme.snapshot import row_versions, rows_without_vectors, writes_counted
from jobs.mneme.store import Store

# So many of the newest entries gone at once, with no write counted, mean that an older copy was put back.
_NEWEST_GONE_FROM_A_COPY = 10

# By volume, the files as this process last compared them. A triage follows each poll, and need not compare again.
_followed: dict[Path, object] = {}


class _Mark(NamedTuple):
    file: int
    writes: int


def notice_vanished(keeper: Keeper) -> bool:
    """For a caller outside the store's lane. False if the lane is taken: try again later."""
    keeper.volume.prepare()
    with (
        suppress(Timeout),
        keeper.volume.lock_file("store", wait_seconds=0),
        keeper.store(stale_ok=True) as store,
        keeper.ledger() as ledger,
    ):
        if not store.stale:
            follow_store(keeper, store, ledger)
        return True
    return False


def follow_store(keeper: Keeper, store: Store, ledger: Ledger, ids: Collection[str] | None = None) -> None:
    """Bring our copy up to date, or with `ids` only take in a run's own changes. It needs the store's lane.

    A failure is logged, and stops no job: the next call catches up.
    """
    try:
        read_old_purges(keeper, ledger)
        # The plugin's token lags a write by a moment.
        token = None if ids is not None or store.copied_at else change_token(store.path)
        if token is None or _followed.get(keeper.volume.root) != _with_our_files(keeper, token):
            _follow(keeper, store, ledger, ids)
            _followed[keeper.volume.root] = _with_our_files(keeper, token)
    except (KeeperError, OSError) as error:
        log_failure(keeper, "store", error)


def _with_our_files(keeper: Keeper, token: object) -> object:
    return token, *(signature(keeper.volume.root / name) for name in (PRESENT_FILE, REMOVED_FILE))


def _follow(keeper: Keeper, store: Store, ledger: Ledger, ids: Collection[str] | None) -> None:
    mark, versions = _Mark(store.identity, writes_counted(store)), row_versions(store, ids)
    with open_present(keeper.volume) as present:
        known, last_mark = present.versions(ids), _Mark(*present.meta.get("mark") or mark)
        missing = [key for key in known if key not in versions] if ids is None else []
        replaced = bool(missing) and _was_replaced(last_mark, mark, list(known), versions)
        rows = present.rows_of(missing)
    if replaced:
        keeper.log.emit("store.replaced", count=len(missing))
        # Ours may be the only copy, if the store was lost and made anew.
        with open_removed(keeper.volume, creating=True) as removed:
            removed.keep(RemovedEntry(row, "replaced", keeper.now(), None, None, {}) for row in rows)
    elif rows:
        _keep_as_vanished(keeper, Pairing(keeper, store, ledger).take_up().name, rows)
    changed = [key for key, version in versions.items() if known.get(key) != version]
    if missing or changed or mark != last_mark or not known:
        with open_present(keeper.volume) as present, present.transaction():
            present.drop(missing)
            present.keep(rows_without_vectors(store, changed), versions)
            present.meta.set("mark", list(mark))
    with open_removed(keeper.volume) as removed:
        removed.mark_back(ids, versions)


def _was_replaced(last: _Mark, now: _Mark, known: list[str], present: Mapping[str, str]) -> bool:
    """Whether entries are missing because this is another store, or an older copy. `known` is oldest first."""
    if now.writes < last.writes:
        return True
    left = [key for key in known if key in present]
    only_newest_gone = left == known[: len(left)]
    many_gone = len(known) - len(left) >= _NEWEST_GONE_FROM_A_COPY
    if now.file != last.file:  # a sync tool also writes the same store to a new file
        return only_newest_gone or many_gone
    if not left and len(known) > 1:
        return bool(present) or not now.writes
    return only_newest_gone and many_gone and now.writes == last.writes


def _keep_as_vanished(keeper: Keeper, store_name: str, rows: list[Row]) -> None:
    now = keeper.now()
    with open_removed(keeper.volume, creating=True) as removed:
        removed.keep(RemovedEntry(row, "vanished", now, None, store_name, {}) for row in rows)
    keeper.log.emit_all("entry.vanished", "warning", ({"memory": row["id"]} for row in rows))
