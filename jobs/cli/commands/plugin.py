"""`plugin`: how to install the DSH plugin, with paths as DSH sees them."""

import json
import shlex
from pathlib import Path
from urllib.parse import quote

from jobs.cli.console import Console
from jobs.core.host import as_mounted, checkout, is_windows_path, joined
from jobs.core.install import DEFAULT_DATA_DIR, in_image, variable
from jobs.settings.sources import data_dir, memory_dir

_ROW_ID = "dsh-keeper"
_DEFAULTS = {"dataDir": DEFAULT_DATA_DIR, "memoryDir": "~/.dsh/memory"}


@Console.command("plugin")
def plugin_command(console: Console) -> None:
    """Print the step that installs the DSH plugin."""
    folder, config = _folder(), _config()
    link = f'"link:{folder}"' if is_windows_path(folder) else shlex.quote(f"link:{folder}")
    row = {"id": _ROW_ID, "name": _module_name(joined(folder, "index.js")), "config": config}
    lines = [console.say("note.plugin_add", link=link)]
    if any(config[key] != _as_dsh_sees(default) for key, default in _DEFAULTS.items()):
        lines.append(console.say("note.plugin_configure", row=_yaml({"id": _ROW_ID, "config": config})))
    lines.append(console.say("note.plugin_steps", row=_yaml(row)))
    console.show({"folder": folder, "patch": [{"insert": [row]}]}, lines)


def _folder() -> str:
    if in_image():
        return joined(checkout() or "/path/to/dsh-keeper", "plugin")
    package = Path(__file__).parents[2]
    return str(package / "plugin" if (package / "plugin").is_dir() else package.parent / "plugin")


def _config() -> dict[str, str]:
    if not in_image():
        return {"dataDir": str(data_dir()), "memoryDir": str(memory_dir())}
    names = {"dataDir": "HOST_DATA_DIR", "memoryDir": "HOST_MEMORY_DIR"}
    return {key: _as_dsh_sees(variable(name) or _DEFAULTS[key]) for key, name in names.items()}


def _as_dsh_sees(path: str) -> str:
    return joined(as_mounted(path)) if in_image() else str(Path(path).expanduser())


def _module_name(path: str) -> str:
    """Node would take a drive letter for a URL's scheme."""
    if not is_windows_path(path):
        return path
    escaped = quote(path.replace("\\", "/"), safe="/:")
    return f"file:{escaped}" if escaped.startswith("//") else f"file:///{escaped}"


def _yaml(row: object) -> str:
    return json.dumps(row, ensure_ascii=False)
