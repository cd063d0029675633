"""`search` and `changes` on a large store, as whole commands."""

from pathlib import Path
from statistics import median

from benchmarks.measuring import configure, report, run_command
from benchmarks.stores import make_store


def among_many(folder: Path) -> None:
    configure(folder)
    store = make_store(folder / "memory", 10_000)
    (title,) = store.sql("SELECT title FROM memories LIMIT 1")[0].values()
    for name, arguments, goal in [
        ("search", ("search", title), 1),
        ("search --all, with no match", ("search", "--all", "Élodie", "芒果过敏"), 1),
        ("changes", ("changes",), None),
    ]:
        seconds = median(run_command(*arguments).wall_seconds for _ in range(5))
        report(f"{name}, 10,000 entries; median of five", seconds, "s", goal)
