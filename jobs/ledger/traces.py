"""What our own earlier writes say of the entries that are there now."""

from collections import defaultdict
from collections.abc import Mapping

from jobs.ledger.records import read_records
from jobs.ledger.tables import AMONG, Tables, listed
from jobs.mneme.rows import version_of


def titles_absorbed(ledger: Tables) -> dict[str, int]:
    """For each survivor, the number of different titles that were merged into it, or into what it absorbed."""
    titles: dict[str, set[str]] = defaultdict(set)
    sql = (
        "SELECT memory, title, keeper FROM decisions WHERE action = 'merge' AND state = 'applied' ORDER BY id"
    )
    for member, title, survivor in ledger.run(sql):
        titles[survivor] |= {title, *titles.pop(member, ())}
    return {survivor: len(found) for survivor, found in titles.items()}


def times_before_us(ledger: Tables, versions: Mapping[str, str]) -> dict[str, str]:
    """Rows' times without our writes, which are no new saving. `versions` has each row's time now.

    A merge's survivor gets the time of the newest entry in that merge.
    """
    involved = f"""(decisions.memory {AMONG} OR decisions.memory IN
                    (SELECT memory FROM decisions WHERE action = 'merge' AND keeper {AMONG}))"""
    ours = f"{involved} AND state IN ('applied', 'undone') AND reason != 'hand_edit' ORDER BY id"
    earlier: dict[tuple[str, str], str] = {}
    survivor = "", ""  # it comes first in its merge
    for record in read_records(ledger, ours, listed(versions), listed(versions)):
        if record.before and record.after:
            found, left = ((record.memory, version_of(row)) for row in (record.before, record.after))
            earlier[left] = earlier.get(found, found[1])
            if record.reason == "merge_keeper":
                survivor = left
            elif record.action == "merge" and record.survivor == survivor[0]:
                earlier[survivor] = max(earlier[survivor], earlier[left])
    return {key: earlier[key, version] for key, version in versions.items() if (key, version) in earlier}
