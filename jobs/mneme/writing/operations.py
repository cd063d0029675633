"""All that can be asked of a store, as data. `executor.py` and the DSH plugin carry it out alike.

A `where` maps columns to the values that they must have. Only its first column is looked up in an index.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

Where = Mapping[str, Any]
Outcome = str | None  # why a unit was skipped, or None if it was applied


@dataclass(frozen=True, slots=True)
class Among:
    """In a `where`: any of these texts, except those that a table's column still holds."""

    texts: Sequence[str]
    unless_in: tuple[str, str] | None = None


@dataclass(frozen=True, slots=True)
class Require:
    """Skips its unit, for `reason`, unless such a row is present, or absent."""

    table: str
    where: Where
    present: bool = True
    reason: str = "changed_since"


@dataclass(frozen=True, slots=True)
class Update:
    table: str
    where: Where
    values: Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Increment:
    table: str
    where: Where
    column: str


@dataclass(frozen=True, slots=True)
class Delete:
    table: str
    where: Where


@dataclass(frozen=True, slots=True)
class Insert:
    table: str
    values: Mapping[str, Any]
    optional: bool = False  # if a constraint refuses the row, the unit goes on without it


Operation = Require | Update | Increment | Delete | Insert


@dataclass(frozen=True, slots=True)
class Batch:
    """One transaction. Each unit is applied whole or skipped, and then `closing` runs."""

    units: Sequence[Sequence[Operation]]
    closing: Sequence[Operation] = ()
    scrub: bool = False  # overwrite what is removed with zeros


@dataclass(frozen=True, slots=True)
class Receipt:
    outcomes: list[Outcome]
    held_seconds: float
