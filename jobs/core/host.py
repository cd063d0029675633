"""The container's mount points, named as the user and DSH know them on the host."""

import ntpath
import os
import posixpath
import re
from dataclasses import dataclass
from pathlib import Path

MOUNT_TABLE = Path("/proc/self/mountinfo")
_VARIABLE_BY_MOUNT = {"/memory": "HOST_MEMORY_DIR", "/data": "HOST_DATA_DIR", "/backups": "HOST_BACKUP_DIR"}
_CONFIG_MOUNT = Path("/app/config")
# A Windows drive, or a folder that macOS shares.
_DESKTOP_SHARE = re.compile(r"(?<=;path=)[A-Za-z]:(?=\\(134)?;)|(?<= /run/host_mark)/\S+")


@dataclass(frozen=True)
class Mount:
    point: Path
    kind: str
    device: str
    root: str  # the mounted folder's path inside its own file system, or on the host under Docker Desktop


def mount_of(path: Path) -> Mount | None:
    """None where the system keeps no mount table."""
    if not MOUNT_TABLE.exists():
        return None
    resolved = os.path.realpath(path)
    found = None
    for line in os.fsdecode(MOUNT_TABLE.read_bytes()).split("\n")[:-1]:
        mount, _, system = line.partition(" - ")
        device, root, point = (_unescaped(field) for field in mount.split(" ")[2:5])
        is_above = f"{resolved}/".startswith(point.rstrip("/") + "/")
        if is_above and (found is None or len(point) >= len(str(found.point))):
            share = _DESKTOP_SHARE.search(system)
            above = "" if not share or root.startswith(f"{share[0]}/") else share[0]
            found = Mount(Path(point), system.split(" ")[0], device, above + root)
    return found


def is_windows_path(path: str) -> bool:
    return bool(re.match(r"[A-Za-z]:[/\\]|\\\\", path))


def joined(folder: str, *names: str) -> str:
    """By the rules of the host, which need not be the system that we run on."""
    rules = ntpath if is_windows_path(folder) else posixpath
    return str(rules.normpath(rules.join(folder, *names)))


def as_mounted(typed: str) -> str:
    """A path from .env. Compose resolves `~` and relative paths for a mount, but hands the variable on as typed."""
    path = _with_home(typed)
    if path and not path.startswith(("/", "~")) and not is_windows_path(path) and (folder := checkout()):
        return joined(folder, os.environ.get("HOST_RELATIVE_TO", "."), path)
    return path


def on_host(path: Path) -> Path:
    for mount, name in _VARIABLE_BY_MOUNT.items():
        if path.is_relative_to(mount) and (folder := os.environ.get(name)):
            return Path(joined(as_mounted(folder), *path.relative_to(mount).parts))
    return path


def checkout() -> str | None:
    """Where compose.yml is. Compose has no variable for that: it only passes on the folder that it was run in."""
    run_in = os.environ.get("HOST_CHECKOUT") or None
    config = mount_of(_CONFIG_MOUNT)
    if config is None or config.point != _CONFIG_MOUNT or not config.root.endswith("/config"):
        return run_in
    inside = posixpath.dirname(config.root)
    if run_in and run_in.endswith(inside):
        return run_in
    # A folder whose name on the host we know shows how paths inside that file system translate.
    for point, name in _VARIABLE_BY_MOUNT.items():
        mount, known = mount_of(Path(point)), _with_home(os.environ.get(name, ""))
        if mount and mount.device == config.device and (found := _translated(inside, mount.root, known)):
            return found
    return run_in if run_in and run_in != "/" and inside.endswith(run_in) else joined(inside)


def _translated(path: str, example: str, example_on_host: str) -> str | None:
    if not (is_windows_path(example_on_host) or example_on_host.startswith("/")):
        return None
    below = posixpath.relpath(example, posixpath.commonpath([path, example]))
    if not joined(example_on_host).replace("\\", "/").endswith(f"/{below}"):
        return None  # a symbolic link is in the way
    return joined(example_on_host, posixpath.relpath(path, example))


def _with_home(typed: str) -> str:
    home = os.environ.get("HOST_HOME")
    return joined(home, typed[2:]) if home and re.match(r"~($|[/\\])", typed) else typed


def _unescaped(field: str) -> str:
    return re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), field)
