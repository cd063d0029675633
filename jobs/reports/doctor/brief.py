"""The checks on the file from which the plugin tells the brief and looks up recall."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

from jobs.brief.index import read_summary
from jobs.brief.job import brief_warnings, is_on, is_outdated
from jobs.core.errors import KeeperError
from jobs.engine.keeper import Keeper
from jobs.ledger.reading import read_ledger
from jobs.reports.doctor.notes import Note, note, problem_note
from jobs.reports.summary import local_time

WARNINGS = ("brief_missing", "brief_untold")


def check(keeper: Keeper) -> Iterator[Note]:
    settings = keeper.settings
    if not (settings.wants_store and is_on(settings)):
        yield note("ok", "brief_off")
        return
    summary = read_summary(keeper.volume)
    with read_ledger(keeper.volume) as ledger:
        problems = list(brief_warnings(keeper, ledger))
        outdated = False
        with suppress(KeeperError):  # the store's own check says why it cannot be read
            outdated = summary is not None and is_outdated(keeper, ledger)
    yield from (problem_note("warning", problem) for problem in problems)
    if summary:
        when = local_time(settings, datetime.fromisoformat(summary.built_at))
        if outdated:
            yield note("warning", "brief_outdated", when=when)
        else:
            yield note("ok", "brief", when=when, told=summary.brief_entries, entries=summary.entries)
    elif not problems:
        yield note("warning", "brief_unbuilt")
