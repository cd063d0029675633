"""The plugin's row in the patch file of DSH's home."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypedDict
from urllib.parse import quote

from ruamel.yaml.nodes import MappingNode, Node, SequenceNode

from jobs.core.errors import UsageError
from jobs.core.host import is_windows_path, joined
from jobs.settings.parsing import patch_rows
from jobs.setup.dsh_plugins import OURS, is_plugin
from jobs.setup.yaml_file import YamlText, edited, inline, value_node


class Row(TypedDict):
    id: str
    name: str
    config: dict[str, str]


def plugin_row(folder: str, config: dict[str, str]) -> Row:
    path = joined(folder, "index.js")
    if is_windows_path(path):  # Node would take a drive letter for a URL's scheme
        escaped = quote(path.replace("\\", "/"), safe="/:")
        path = f"file:{escaped}" if escaped.startswith("//") else f"file:///{escaped}"
    return Row(id=OURS, name=path, config=config)


def as_lines(row: Row) -> str:
    return f"- insert:\n    - {inline(row)}"


def with_row(path: Path, row: Row) -> bytes:
    """The file as it would be with this row. DSH refuses an id twice, so an earlier row is brought up to date."""

    def edit(file: YamlText) -> YamlText:
        before = file.value()
        if not isinstance(before, list | None) or not all(isinstance(item, dict) for item in before or []):
            raise UsageError("patch_shape", path=path)
        if earlier := _ours(before):
            file = _updated(file, earlier[0], row)
        else:
            file = file.appending(as_lines(row), inline({"insert": [row]}))
        after = _ours(file.value())
        if not after or after[0]["name"] != row["name"] or _config(after) != row["config"]:
            raise UsageError("patch_shape", path=path)
        return file

    return edited(path, edit)


def _ours(patch: Any) -> list[dict[Any, Any]]:
    """The row that inserts the plugin, and those after it that configure it."""
    found: list[dict[Any, Any]] = []
    for row, lineage in patch_rows(patch):
        inserts = len(lineage) > 1 and is_plugin(OURS, lineage[-1], str(row.get("name")))
        if lineage[-1] == found[0].get("id") if found else inserts:
            found.append(row)
    return found


def _config(rows: list[dict[Any, Any]]) -> Any:
    return next((row["config"] for row in reversed(rows) if "config" in row), None)


def _updated(file: YamlText, earlier: dict[Any, Any], row: Row) -> YamlText:
    names = [name for node in _nodes_of(file, earlier) if (name := value_node(node, "name"))]
    for name in reversed(names):  # from the end, so that earlier positions hold
        if name.value != row["name"]:
            file = file.replacing(name, row["name"])
    if _config(rows := _ours(file.value())) == row["config"]:
        return file
    configs = [config for node in _nodes_of(file, rows[0]) if (config := value_node(node, "config"))]
    if configs and isinstance(configs[-1], MappingNode) and configs[-1].flow_style:
        return file.replacing(configs[-1], row["config"])
    # Lines of the person's, with their comments, stay. A later row replaces the whole `config`.
    override = {"id": earlier.get("id"), "config": row["config"]}
    return file.appending(f"- {inline(override)}", inline(override))


def _nodes_of(file: YamlText, row: dict[Any, Any]) -> list[Node]:
    key = "id" if "id" in row else "name"
    nodes = _row_nodes(file.root(), set())
    return [node for node in nodes if (found := value_node(node, key)) and found.value == row[key]]


def _row_nodes(items: Node | None, visited: set[int]) -> Iterator[Node]:
    if isinstance(items, SequenceNode) and id(items) not in visited:
        visited.add(id(items))
        for node in items.value:
            yield node
            yield from _row_nodes(value_node(node, "insert"), visited)
            yield from _row_nodes(value_node(node, "config"), visited)
