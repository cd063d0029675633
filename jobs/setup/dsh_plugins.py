"""What DSH's files say of the plugins that matter to us: mneme, the two old ones and our own."""

import json
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from jobs.core.encoding import to_text
from jobs.core.errors import UsageError
from jobs.core.install import expanded
from jobs.settings.mneme_folder import dsh_home
from jobs.settings.parsing import WITHHELD, Expression, old_plugin_blocks, patch_rows
from jobs.setup.yaml_file import YamlText, read_bytes

PATCH_FILE = "cordis.patch.yml"
OURS = "dsh-keeper"
_MNEME = "dsh-mneme"
_OLD_PLUGINS = ("dsh-diary-relation-check", "dsh-memory-triage")


@dataclass
class Plugin:
    """A row, with the later rows that name its id applied to it."""

    name: str
    source: Path  # the file that installs it
    config: dict[Any, Any] = field(default_factory=dict)
    disabled: bool = False


def home_patch() -> Path:
    return dsh_home() / PATCH_FILE


def installed(name: str) -> list[Plugin]:
    """In any profile. The home's patch file applies to all of them, and last."""
    found: list[Plugin] = []
    for profile in [*_profiles(), None]:
        plugins = _plugins_of(profile).items()
        found += [
            plugin for key, plugin in plugins if is_plugin(name, key, plugin.name) and plugin not in found
        ]
    return found


def old_plugins() -> dict[str, Path]:
    """Those that still run, each with the file that installs it."""
    return {name: plugin.source for name in _OLD_PLUGINS for plugin in installed(name) if not plugin.disabled}


def old_settings() -> dict[Path, dict[str, Any]]:
    """By file, with the one that wins in DSH first. They may outlast the plugins."""
    found = {}
    for path in [home_patch(), *(profile / PATCH_FILE for profile in _profiles())]:
        values = {
            str(key): value
            for block in old_plugin_blocks(_patch(path))
            for key, value in block.items()
            if value not in (None, "", WITHHELD) and not isinstance(value, Expression)
        }
        if values:
            found[path] = values
    return found


def mneme_folders() -> list[Path]:
    """Those that mneme's own row names, which it prefers to its usual ones."""
    named = [plugin.config.get("memoryDir") for plugin in installed(_MNEME) if not plugin.disabled]
    full = [path for path in named if isinstance(path, str) and (path[:1] == "~" or Path(path).is_absolute())]
    return list(dict.fromkeys(map(expanded, full)))


def is_plugin(name: str, key: str, module: str) -> bool:
    """A module is a package's name, or a path."""
    parts = module.replace("\\", "/").split("/")
    if name == OURS:
        return OURS in (key, module) or parts[-3:] in (
            [OURS, "plugin", "index.js"],
            ["jobs", "plugin", "index.js"],
        )
    return name in parts or key in (name, name.removeprefix("dsh-"))


def _profiles() -> list[Path]:
    return sorted(
        path for path in dsh_home().glob("profiles/*") if path.is_dir() and path.name != "node_modules"
    )


def _plugins_of(profile: Path | None) -> dict[str, Plugin]:
    plugins: dict[str, Plugin] = {}
    for source, patch in _layers(profile):
        for row, lineage in patch_rows(patch):
            is_inserted = len(lineage) > 1
            if is_inserted:
                plugins[lineage[-1]] = Plugin(str(row.get("name")), source)
            if plugin := plugins.get(lineage[-1]):
                plugin.disabled = row.get("disabled", plugin.disabled) is True
                if isinstance(row.get("config"), dict):
                    plugin.config = row["config"]
    return plugins


def _layers(profile: Path | None) -> Iterator[tuple[Path, list[Any]]]:
    if profile:
        manifest = profile / "package.json"
        for bundle in _bundles(manifest):
            own = _patch(profile / "node_modules" / bundle / PATCH_FILE)
            yield manifest, own or [{"insert": [{"id": bundle.rpartition("/")[2], "name": bundle}]}]
        yield profile / PATCH_FILE, _patch(profile / PATCH_FILE)
    yield home_patch(), _patch(home_patch())


def _bundles(manifest: Path) -> list[str]:
    """Those of others than DSH's makers."""
    with suppress(OSError, UsageError, ValueError, LookupError, TypeError):
        bundles = map(str, json.loads(read_bytes(manifest))["dsh"]["profile"]["bundles"])
        return [bundle for bundle in bundles if not bundle.startswith("@deepseek-ai/")]
    return []


def _patch(path: Path) -> list[Any]:
    """A file that cannot be read installs nothing."""
    with suppress(OSError, UsageError):
        if isinstance(rows := YamlText(path, to_text(read_bytes(path).removeprefix(BOM_UTF8))).value(), list):
            return rows
    return []
