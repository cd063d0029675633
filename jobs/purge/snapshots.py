"""What a purge can be undone from. Each keeps its own rows, and only the newest a whole copy of the store too."""

from collections.abc import Collection, Iterator
from pathlib import Path

from jobs.core.memory import Memory
from jobs.engine.keeper import Keeper
from jobs.engine.run import Run
from jobs.ledger.database import Ledger
from jobs.ledger.runs import RunRecord
from jobs.mneme.snapshot import memories_in, save_rows, take_snapshot
from jobs.mneme.store import Store

MAX_TIMES_THE_STORE = 3
# Below this, a file's fixed cost outweighs its rows, and the space does not matter.
NEGLIGIBLE_BYTES = 2_000_000


def save_before_purge(run: Run, store: Store, ids: Collection[str]) -> dict[str, Memory]:
    """Return the entries that an undo is seen to be able to bring back."""
    volume, ledger = run.keeper.volume, run.ledger
    for earlier in _purges(run.keeper, ledger):
        if not earlier.detail.get("first_snapshot"):
            _keep_only_rows(run, earlier.id)
    whole, rows = volume.purge_snapshot(run.id), volume.purged_rows(run.id)
    take_snapshot(store, whole)
    save_rows(whole, ids, ledger.decisions.texts_of(ids), rows)
    with ledger.transaction():
        is_first = not ledger.stores.current().saved
        ledger.runs.note(run.id, snapshot=whole.name, first_snapshot=is_first or None)
        ledger.stores.note_snapshot()
    run.emit("snapshot.taken", file=whole.name)
    allowed_bytes = max(NEGLIGIBLE_BYTES, MAX_TIMES_THE_STORE * whole.stat().st_size)
    if sum(path.stat().st_size for path in volume.snapshots.glob("*.db")) >= allowed_bytes:
        whole.unlink()
    return memories_in(rows, ids)


def purged_entries(
    keeper: Keeper, ledger: Ledger, ids: Collection[str] | None = None, text: str = ""
) -> dict[str, Memory]:
    """Entries that can still be brought back, newest purge first. `text` is part of a title, a body or an id."""
    found: dict[str, Memory] = {}
    wanted = None if ids is None else set(ids)
    for purge in _purges(keeper, ledger):
        keys = [key for key in ledger.decisions.purged_by(purge.id) if wanted is None or key in wanted]
        if keys and (source := keeper.volume.source_of_undo(purge.id)):
            found |= memories_in(source, keys)
    word = text.casefold()
    return {key: m for key, m in found.items() if word in f"{m.title}\n{m.content}\n{key}".casefold()}


def _purges(keeper: Keeper, ledger: Ledger) -> Iterator[RunRecord]:
    """The current store's purges that still have a file, newest first."""
    folder, store = keeper.volume.snapshots, ledger.stores.current().id
    paths: list[Path] = [*folder.glob("purge-*.db"), *folder.glob("rows-*.db")]
    for run_id in sorted({path.stem.partition("-")[2] for path in paths}, reverse=True):
        if (purge := ledger.runs.get(run_id)) and purge.store == store:
            yield purge


def _keep_only_rows(run: Run, purge: str) -> None:
    whole, rows = run.keeper.volume.purge_snapshot(purge), run.keeper.volume.purged_rows(purge)
    if not rows.exists():  # a purge of ledger format 1
        save_rows(whole, run.ledger.decisions.purged_by(purge), [], rows)
    whole.unlink(missing_ok=True)
