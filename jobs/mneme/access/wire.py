"""Batches as plugin/store-executor.js reads them."""

import base64
import json
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from jobs.mneme.writing.operations import Among, Batch, Operation

MAX_BATCH_BYTES = 15_000_000  # the plugin takes a little more, for the ticket


def encode(batch: Batch) -> dict[str, Any]:
    units = [[_operation(operation) for operation in unit] for unit in batch.units]
    return {"units": units, "closing": [_operation(step) for step in batch.closing], "scrub": batch.scrub}


def to_bytes(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode()


def _operation(operation: Operation) -> dict[str, Any]:
    encoded: dict[str, Any] = {"kind": type(operation).__name__.lower()}
    for field in fields(operation):
        value = getattr(operation, field.name)
        is_columns = isinstance(value, Mapping)
        encoded[field.name] = [[name, _value(cell)] for name, cell in value.items()] if is_columns else value
    return encoded


def _value(value: object) -> object:
    # JavaScript has one kind of number, which would turn an integer into a real.
    match value:
        case int():
            return ["integer", str(int(value))]
        case float():
            return ["real", repr(value)]
        case bytes():
            return ["blob", base64.b64encode(value).decode()]
        case Among():
            return {"among": list(value.texts), "unlessIn": value.unless_in}
    return value
