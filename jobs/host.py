"""The container's mount points, named as the user knows them."""

import os
from pathlib import Path

_VARIABLE_BY_MOUNT = {"/memory": "HOST_MEMORY_DIR", "/data": "HOST_DATA_DIR"}


def on_host(path: Path) -> Path:
    for mount, name in _VARIABLE_BY_MOUNT.items():
        if path.is_relative_to(mount) and (folder := os.environ.get(name)):
            return Path(folder, path.relative_to(mount))
    return path
