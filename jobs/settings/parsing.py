"""Settings out of a file: our own `key: value` lines, or the two old plugins' rows in a DSH patch file."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import YAMLError

from jobs.core.errors import UsageError

_OLD_PLUGIN = re.compile("diary-relation-check|memory-triage")
# A row that configures an installed plugin has only an id, which may be a short form of the name.
_SHORT_ID = re.compile("(dsh-)?(triage|diary|diary-relation|diary-check|relation-check)")
_CONFIG_LINE = re.compile(r"^(?=config:)", re.MULTILINE)
NIGHTLY_DELETION = "purgeOnSchedule"
# Stands for that setting in a disabled row, which deletes nothing in DSH and must not start to here.
WITHHELD = object()


@dataclass(frozen=True)
class Expression:
    """Stands for a `!!js` value, which DSH works out and we never run."""


class _Constructor(SafeConstructor):
    pass


_Constructor.add_multi_constructor("tag:yaml.org,2002:js", lambda *_: Expression())


def parse_settings(file: BinaryIO, path: Path, max_bytes: int) -> dict[str, Any]:
    if len(data := file.read(max_bytes + 1)) > max_bytes:
        raise UsageError("config_too_large", path=path, limit=max_bytes)
    values: dict[str, Any] = {}
    for document in _documents(data, path):
        for block in _blocks(document, path):
            for key, value in block.items():
                if str(key) in values and values[str(key)] != value:
                    raise UsageError("config_clash", path=path, name=key)
                values[str(key)] = value
    return values


def _documents(data: bytes, path: Path) -> list[Any]:
    try:
        text = data.decode("utf-8-sig")
        if path.suffix == ".json":
            return [json.loads(text if text.strip() else "{}")]
    except UnicodeDecodeError as error:
        raise UsageError("not_utf8", path=path) from error
    except (ValueError, RecursionError) as error:
        line, cause = getattr(error, "lineno", "?"), getattr(error, "msg", type(error).__name__)
        raise UsageError("config_syntax", path=path, line=line, cause=cause) from None
    # YAML allows a key once, so each further `config:` block is read alone, at its own line numbers.
    starts = [0, *(line.start() for line in _CONFIG_LINE.finditer(text))]
    del starts[1:2]
    spans = zip(starts, [*starts[1:], len(text)], strict=True)
    return [load_yaml("\n" * text.count("\n", 0, start) + text[start:end], path) for start, end in spans]


def load_yaml(text: str, path: Path) -> Any:
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor = _Constructor
    try:
        return yaml.load(text)
    except (YAMLError, ValueError, TypeError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        # The library's own text quotes lines and values, which may hold a key.
        problem = str(getattr(error, "problem", None) or type(error).__name__).split(" with value")[0]
        raise UsageError(
            "config_syntax", path=path, line=mark.line + 1 if mark else "?", cause=problem
        ) from None


def _blocks(document: Any, path: Path) -> list[dict[Any, Any]]:
    if isinstance(document, list) and (blocks := old_plugin_blocks(document)):
        return blocks
    if not isinstance(document, dict | None):
        raise UsageError("config_shape", path=path)
    values = dict(document or {})
    block = values.pop("config") if isinstance(values.get("config"), dict) else {}
    if twice := sorted(block.keys() & values.keys()):
        raise UsageError("setting_twice", path=path, name=twice[0])
    return [values, block]


def old_plugin_blocks(patch: list[Any]) -> list[dict[Any, Any]]:
    """As in DSH, a later row with the same id replaces the whole `config`, or `disabled`."""
    configs: dict[str, dict[Any, Any]] = {}
    disabled: dict[str, object] = {}
    lineages: dict[str, tuple[str, ...]] = {}
    for row, lineage in patch_rows(patch):
        key = lineage[-1]
        lineages.setdefault(key, lineage)
        disabled[key] = row.get("disabled", disabled.get(key))
        is_short_form = not row.get("name") and _SHORT_ID.fullmatch(key)
        if key in configs or is_short_form or _OLD_PLUGIN.search(f"{key} {row.get('name')}"):
            config = row.get("config")
            configs[key] = dict(config) if isinstance(config, dict) else configs.get(key, {})
    withheld = False
    for key, config in configs.items():
        if config.get(NIGHTLY_DELETION) and any(map(disabled.get, lineages[key])):
            del config[NIGHTLY_DELETION]
            withheld = True
    if withheld and not any(NIGHTLY_DELETION in config for config in configs.values()):
        return [*configs.values(), {NIGHTLY_DELETION: WITHHELD}]
    return list(configs.values())


def patch_rows(
    items: Any, visited: set[int] | None = None, above: tuple[str, ...] = ()
) -> Iterator[tuple[dict[Any, Any], tuple[str, ...]]]:
    """Each row, with the ids of those that it is in, and its own.

    Rows stand at the top, under `insert`, and in a group's `config`. An alias can repeat a list.
    """
    visited = set() if visited is None else visited
    if not isinstance(items, list) or id(items) in visited:
        return
    visited.add(id(items))
    for row in items:
        if isinstance(row, dict):
            lineage = (*above, str(row.get("id") or row.get("name")))
            yield row, lineage
            yield from patch_rows(row.get("insert"), visited, lineage)
            yield from patch_rows(row.get("config"), visited, lineage)
