"""Whether a run's changes still stand."""

from collections.abc import Collection
from typing import Literal

from jobs.engine.keeper import Keeper
from jobs.engine.removed import read_old_purges
from jobs.ledger.database import Ledger
from jobs.ledger.kept_rows import open_removed
from jobs.ledger.runs import RunRecord

# Only `undoable` and `partly_undone` leave anything for an undo to do.
Standing = Literal["nothing", "undoable", "partly_undone", "undone", "snapshot_gone", "other_store"]


def standings(keeper: Keeper, ledger: Ledger, runs: Collection[RunRecord]) -> dict[str, Standing]:
    tallies = ledger.runs.tallies(run.id for run in runs)
    store = ledger.stores.current().id
    read_old_purges(keeper, ledger)
    with open_removed(keeper.volume) as removed:
        kept_purges = removed.purges()

    def standing(run: RunRecord) -> Standing:
        stands, undone = tallies.get((run.id, "applied"), 0), tallies.get((run.id, "undone"), 0)
        if "answers" in run.detail:  # an answer that wrote nothing can be taken back too
            stands += tallies.get((run.id, "noted"), 0)
        if run.detail.get("undone"):
            undone += 1
        elif (persona := run.detail.get("persona")) and persona["from"] != persona["to"]:
            stands += 1
        if not stands:
            return "undone" if undone else "nothing"
        if run.store != store:
            return "other_store"
        if "snapshot" in run.detail and run.id not in kept_purges:
            return "snapshot_gone"
        return "partly_undone" if undone else "undoable"

    return {run.id: standing(run) for run in runs}
