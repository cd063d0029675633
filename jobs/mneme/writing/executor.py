"""Carrying a batch out on an open connection. plugin/store-executor.js does the same inside DSH."""

import json
import sqlite3
import time
from collections.abc import Sequence
from typing import Any

from jobs.mneme.writing.operations import (
    Among,
    Batch,
    Delete,
    Increment,
    Insert,
    Operation,
    Outcome,
    Receipt,
    Require,
    Update,
    Where,
)

_CLASHES = (sqlite3.SQLITE_CONSTRAINT_UNIQUE, sqlite3.SQLITE_CONSTRAINT_PRIMARYKEY)


def quoted(name: str) -> str:
    # Not double quotes: SQLite takes an unknown name in those for a string.
    return "`{}`".format(name.replace("`", "``"))


def execute(connection: sqlite3.Connection, batch: Batch) -> Receipt:
    connection.execute("PRAGMA foreign_keys=ON")
    if batch.scrub:
        connection.execute("PRAGMA secure_delete=ON")
    connection.execute("BEGIN IMMEDIATE")
    try:
        began = time.monotonic()
        outcomes = [_apply_unit(connection, unit) for unit in batch.units]
        held_seconds = time.monotonic() - began
        for operation in batch.closing:
            _apply(connection, operation)
        connection.execute("COMMIT")
    finally:
        if connection.in_transaction:
            connection.execute("ROLLBACK")
    return Receipt(outcomes, held_seconds)


def _apply_unit(connection: sqlite3.Connection, unit: Sequence[Operation]) -> Outcome:
    connection.execute("SAVEPOINT unit")
    outcome = None
    for operation in unit:
        try:
            outcome = _apply(connection, operation)
        except sqlite3.IntegrityError as error:
            if not connection.in_transaction:  # a trigger has rolled everything back
                raise
            if not (isinstance(operation, Insert) and operation.optional):
                outcome = "unique_clash" if error.sqlite_errorcode in _CLASHES else "constraint"
        if outcome:
            connection.execute("ROLLBACK TO unit")
            break
    connection.execute("RELEASE unit")
    return outcome


def _apply(connection: sqlite3.Connection, operation: Operation) -> Outcome:
    table = quoted(operation.table)
    if isinstance(operation, Insert):
        names, marks = ", ".join(map(quoted, operation.values)), ", ".join("?" * len(operation.values))
        sql = f"INSERT OR ABORT INTO {table} ({names}) VALUES ({marks})"
        connection.execute(sql, [*operation.values.values()])
        return None
    condition, parameters = _condition(operation.where)
    match operation:
        case Require(present=present, reason=reason):
            rows = connection.execute(f"SELECT 1 FROM {table} WHERE {condition} LIMIT 1", parameters)
            return None if bool(rows.fetchall()) == present else reason
        case Update(values=values):
            assignments = ", ".join(f"{quoted(name)} = ?" for name in values)
            sql = f"UPDATE OR ABORT {table} SET {assignments} WHERE {condition}"
            connection.execute(sql, [*values.values(), *parameters])
        case Increment(column=column):
            sql = f"UPDATE OR ABORT {table} SET {quoted(column)} = {quoted(column)} + 1 WHERE {condition}"
            connection.execute(sql, parameters)
        case Delete():
            connection.execute(f"DELETE FROM {table} WHERE {condition}", parameters)
    return None


def _condition(where: Where) -> tuple[str, list[Any]]:
    terms: list[str] = []
    parameters = []
    for name, value in where.items():
        column = ("+" if terms else "") + quoted(name)
        if isinstance(value, Among):
            listed = "SELECT value FROM json_each(?) AS listed"
            if value.unless_in:
                table, key = map(quoted, value.unless_in)
                listed += f" WHERE NOT EXISTS (SELECT 1 FROM {table} WHERE {table}.{key} = listed.value)"
            terms.append(f"{column} IN ({listed})")
            parameters.append(json.dumps(list(value.texts)))
        else:
            terms.append(f"{column} IS ?")
            parameters.append(value)
    return " AND ".join(terms), parameters
