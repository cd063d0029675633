"""Writing folders into keeper.yml, around what the person has written there."""

from collections.abc import Mapping
from contextlib import suppress
from io import BytesIO
from pathlib import Path

from jobs.core.errors import UsageError
from jobs.settings.parsing import parse_settings
from jobs.settings.sources import MAX_CONFIG_BYTES, read_settings_file
from jobs.setup.yaml_file import YamlText, edited, inline, value_node


def with_settings(path: Path, values: Mapping[str, str]) -> bytes:
    """The file as it would be with these values."""

    def edit(file: YamlText) -> YamlText:
        if path.suffix == ".json" and not file.text.strip():
            return YamlText(path, inline(values))
        for key, value in values.items():
            root = file.root()
            if node := value_node(root, key) or value_node(value_node(root, "config"), key):
                file = file.replacing(node, value)
            else:
                file = file.appending(f"{key}: {inline(value)}", f"{inline(key)}: {inline(value)}")
        return file

    wanted = read_settings_file(path if path.exists() else None) | dict(values)
    with suppress(UsageError):
        data = edited(path, edit)
        if parse_settings(BytesIO(data), path, MAX_CONFIG_BYTES) == wanted:
            return data
    lines = "\n".join(f"{key}: {inline(value)}" for key, value in values.items())
    raise UsageError("init_settings_by_hand", path=path, lines=lines)
