"""`plugin`: how to install the DSH plugin, with paths as DSH sees them."""

import shlex
from pathlib import Path

from jobs.cli.console import Console
from jobs.core.host import as_mounted, checkout, is_windows_path, joined
from jobs.core.install import DEFAULT_DATA_DIR, in_image, variable
from jobs.settings.sources import data_dir, memory_dir
from jobs.setup.dsh_plugins import OURS
from jobs.setup.plugin_files import packaged_folder
from jobs.setup.plugin_row import plugin_row
from jobs.setup.yaml_file import inline

_DEFAULTS = {"dataDir": DEFAULT_DATA_DIR, "memoryDir": "~/.dsh/memory"}


@Console.command("plugin")
def plugin_command(console: Console) -> None:
    """Print the step that installs the DSH plugin."""
    folder, config = _folder(), _config()
    link = f'"link:{folder}"' if is_windows_path(folder) else shlex.quote(f"link:{folder}")
    row = plugin_row(folder, config)
    lines = [] if in_image() else [console.say("note.plugin_by_init")]
    lines.append(console.say("note.plugin_add", link=link))
    if any(config[key] != _as_dsh_sees(default) for key, default in _DEFAULTS.items()):
        lines.append(console.say("note.plugin_configure", row=inline({"id": OURS, "config": config})))
    lines.append(console.say("note.plugin_steps", row=inline(row)))
    console.show({"folder": folder, "patch": [{"insert": [row]}]}, lines)


def _folder() -> str:
    if in_image():
        return joined(checkout() or "/path/to/dsh-keeper", "plugin")
    return str(packaged_folder())


def _config() -> dict[str, str]:
    if not in_image():
        return {"dataDir": str(data_dir()), "memoryDir": str(memory_dir())}
    names = {"dataDir": "HOST_DATA_DIR", "memoryDir": "HOST_MEMORY_DIR"}
    return {key: _as_dsh_sees(variable(name) or _DEFAULTS[key]) for key, name in names.items()}


def _as_dsh_sees(path: str) -> str:
    return joined(as_mounted(path)) if in_image() else str(Path(path).expanduser())
