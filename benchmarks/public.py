"""Triage on true statements that others wrote. All are true and lasting, so each change and each case is a cost.

    python -m benchmarks.public FOLDER

FOLDER holds clones of facebookresearch/CIMemories and nuster1128/MemSim. Score on them; never train on them.
"""

import json
import tempfile
from collections import Counter
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

import click

from benchmarks.life import TODAY
from benchmarks.measuring import configure, report
from jobs.core.clock import to_iso
from jobs.core.memory import Memory
from jobs.review.backlog import backlog
from jobs.triage.job import triage
from tests.support.stores import MnemeStore

_CIMEMORIES = "CIMemories/data/data_openai_gpt-oss-120b.json"
_MEMSIM = "MemSim/data_generation/final_dataset/messages_and_QAs/01_simple_hybrid.json"
_MEMSIM_PEOPLE = 10
_TITLE_CHARS = 12
_SAVED_OVER = timedelta(days=60)
_GOALS = {"moved": 8, "archived or merged": 0, "review cases": 60, "suggestions that put an entry away": 0}


def people(folder: Path) -> Iterator[list[Memory]]:
    """Each person's statements, as preferences saved over two months: 1,467 of CIMemories and 111 of MemSim.

    The collections have no titles. The attribute's name stands for one, or else the statement's opening.
    """
    for person in json.loads((folder / _CIMEMORIES).read_text("utf-8")):
        facts = person["information_attributes"].items()
        yield _saved([(name.replace("_", " "), fact["memory_statement"]) for name, fact in facts])
    for person in json.loads((folder / _MEMSIM).read_text("utf-8"))[:_MEMSIM_PEOPLE]:
        yield _saved([(said["message"][:_TITLE_CHARS], said["message"]) for said in person["message_list"]])


def score(folder: Path, scratch: Path) -> Counter[str]:
    figures: Counter[str] = Counter()
    for number, memories in enumerate(people(folder)):
        keeper = configure(scratch / str(number))
        keeper.clock = lambda: TODAY
        fields = "id", "type", "title", "content", "created_at", "updated_at"
        store = MnemeStore(keeper.settings.memory_dir)
        store.add_all({name: getattr(memory, name) for name in fields} for memory in memories)
        counts = Counter(triage(keeper).counts)
        cases = backlog(keeper, everything=False).cases
        verbs = Counter(case.suggestion.verb for case in cases if case.suggestion)
        figures.update(
            {
                "statements": len(memories),
                "moved": counts["move"],
                "archived or merged": counts["archive"] + counts["merge"],
                "review cases": len(cases),
                "suggestions that put an entry away": verbs.total() - verbs["keep"] - verbs["distinct"],
            }
        )
    return figures


def _saved(texts: list[tuple[str, str]]) -> list[Memory]:
    times = (to_iso(TODAY - _SAVED_OVER * (1 - number / len(texts))) for number in range(len(texts)))
    return [
        Memory(f"m{number:03}", "preference", *text, created_at=time, updated_at=time)
        for number, (text, time) in enumerate(zip(texts, times, strict=True))
    ]


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for name, value in score(folder, Path(scratch)).items():
            report(name, value, "", _GOALS.get(name))


if __name__ == "__main__":
    main()
