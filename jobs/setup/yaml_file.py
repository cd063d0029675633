"""Editing a person's YAML file by the positions of its nodes, so that every other byte stays as it is."""

import json
import os
from codecs import BOM_UTF8
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any, Self

from ruamel.yaml import YAML
from ruamel.yaml.nodes import CollectionNode, MappingNode, Node

from jobs.core.encoding import edited_as_text, printable
from jobs.core.errors import UsageError
from jobs.core.files import PRIVATE_FOLDER, replace_bytes
from jobs.settings.parsing import load_yaml
from jobs.settings.sources import MAX_CONFIG_BYTES


def inline(value: object) -> str:
    """JSON, which is YAML too."""
    return json.dumps(value, ensure_ascii=False)


def value_node(mapping: Node | None, key: str) -> Node | None:
    pairs = mapping.value if isinstance(mapping, MappingNode) else []
    return next((value for name, value in pairs if name.value == key), None)


@dataclass(frozen=True)
class YamlText:
    """Each edit gives a new text."""

    path: Path
    text: str  # without a byte order mark

    def value(self) -> Any:
        return load_yaml(self._parsable(), self.path)

    def root(self) -> Node | None:
        self.value()  # for its errors
        root: Node | None = YAML(typ="safe", pure=True).compose(self._parsable())
        return root

    def replacing(self, node: Node, value: object) -> Self:
        """For a scalar, or a collection in brackets."""
        start, end = node.start_mark.index, node.end_mark.index
        return self._spliced(start, end, inline(value) if start < end else f" {inline(value)}")

    def appending(self, block: str, in_brackets: str) -> Self:
        """Add to the outermost list or mapping, in the style that it has."""
        root = self.root()
        if not isinstance(root, CollectionNode):
            return self._with_lines(len(self.text), block)
        if not root.flow_style:
            indent = " " * root.start_mark.column
            return self._with_lines(root.end_mark.index, indent + block.replace("\n", f"\n{indent}"))
        if root.value:
            last = root.value[-1][1] if isinstance(root, MappingNode) else root.value[-1]
            return self._spliced(last.end_mark.index, last.end_mark.index, f", {in_brackets}")
        start, end = root.start_mark.index, root.end_mark.index
        if self.path.suffix == ".json":
            return self._spliced(end - 1, end - 1, in_brackets)
        line_end = self.text.find("\n", end) + 1 or len(self.text)
        return self._with_lines(line_end, block)._spliced(end - 1, end, "")._spliced(start, start + 1, "")

    def _parsable(self) -> str:
        return printable(self.text)  # DSH accepts a comment in another encoding

    def _with_lines(self, position: int, lines: str) -> Self:
        before = self.text[:position]
        lines = ("" if not before or before.endswith("\n") else "\n") + lines + "\n"
        return self._spliced(
            position, position, lines.replace("\n", "\r\n") if "\r\n" in self.text else lines
        )

    def _spliced(self, start: int, end: int, text: str) -> Self:
        return replace(self, text=self.text[:start] + text + self.text[end:])


def edited(path: Path, edit: Callable[[YamlText], YamlText]) -> bytes:
    """The file as it would be after the edit."""
    data = read_bytes(path)
    body = data.removeprefix(BOM_UTF8)
    return data[: len(data) - len(body)] + edited_as_text(body, lambda text: edit(YamlText(path, text)).text)


def read_bytes(path: Path) -> bytes:
    """Empty if there is no file."""
    if not path.exists():
        return b""
    with path.open("rb") as file:
        if len(data := file.read(MAX_CONFIG_BYTES + 1)) > MAX_CONFIG_BYTES:
            raise UsageError("config_too_large", path=path, limit=MAX_CONFIG_BYTES)
    return data


def copy_name(path: Path) -> Path:
    """An earlier copy is never overwritten."""
    names = (f"{path.name}.before-dsh-keeper" + (f"-{number}" if number > 1 else "") for number in count(1))
    return next(copy for copy in map(path.with_name, names) if not os.path.lexists(copy))


def write_bytes(path: Path, data: bytes, copy: Path | None = None) -> None:
    """A link stays a link, and the file keeps its owner and mode."""
    target = path.resolve()
    like = target.stat() if target.exists() else None
    target.parent.mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
    if like and copy:
        replace_bytes(copy, target.read_bytes(), like)
    replace_bytes(target, data, like)
