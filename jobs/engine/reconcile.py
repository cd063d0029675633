"""Telling which of the writes that a crash left in doubt had reached the store."""

from collections.abc import Mapping
from enum import IntEnum
from itertools import groupby

from jobs.ledger.records import SWITCHING_ACTIONS, DecisionRecord
from jobs.mneme.rows import MalformedRow, Row, shows_write, to_memory, version_of

Versions = set[tuple[str, str]]  # of rows, by id and time


class Evidence(IntEnum):
    """What one row says of its unit. The highest among a unit's rows decides."""

    NONE = 0
    SUGGESTS_LOST = 1
    SUGGESTS_APPLIED = 2
    PROVES_LOST = 3
    PROVES_APPLIED = 4


def units_applied(pending: list[DecisionRecord], rows: Mapping[str, Row]) -> set[int]:
    applied: set[int] = set()
    built_on: Versions = set()  # what the applied units started from
    for number, records in groupby(reversed(pending), key=lambda record: record.unit or 0):
        unit = list(records)
        strongest = max(_evidence(record, rows.get(record.memory), built_on) for record in unit)
        if strongest in (Evidence.PROVES_APPLIED, Evidence.SUGGESTS_APPLIED):
            applied.add(number)
            built_on |= {(record.memory, version_of(record.before)) for record in unit if record.before}
    return applied


def _evidence(record: DecisionRecord, row: Row | None, built_on: Versions) -> Evidence:
    if record.action in SWITCHING_ACTIONS:
        return _of_switch(record, row)
    if record.written is None:  # a purge
        return Evidence.PROVES_APPLIED if row is None else Evidence.PROVES_LOST
    if record.before is None:  # an insert
        return Evidence.PROVES_LOST if row is None else Evidence.PROVES_APPLIED
    if not record.written or row is None:
        return Evidence.NONE
    version = version_of(record.written)
    if version_of(row) == version or (record.memory, version) in built_on:
        return Evidence.PROVES_APPLIED
    if version_of(row) == version_of(record.before):
        return Evidence.PROVES_LOST
    # mneme has written the row since.
    return Evidence.SUGGESTS_APPLIED if shows_write(row, record.written) else Evidence.SUGGESTS_LOST


def _of_switch(record: DecisionRecord, row: Row | None) -> Evidence:
    if row is None:
        return Evidence.NONE
    try:
        hidden = to_memory(row).hidden
    except MalformedRow:
        return Evidence.NONE
    return Evidence.SUGGESTS_APPLIED if hidden == (record.action == "hide") else Evidence.SUGGESTS_LOST
