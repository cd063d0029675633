"""The copy of the plugin that DSH loads. The package's own path changes with the version of Python."""

from pathlib import Path

from jobs.core.files import PRIVATE_FOLDER, replace_bytes


def packaged_folder() -> Path:
    """In a wheel it is inside the package, and in a checkout beside it."""
    package = Path(__file__).parents[1]
    return package / "plugin" if (package / "plugin").is_dir() else package.parent / "plugin"


def copy_folder(data_dir: Path) -> Path:
    return data_dir / "dsh-plugin"


def is_copy_current(data_dir: Path) -> bool:
    return _files(copy_folder(data_dir)) == _files(packaged_folder())


def write_copy(data_dir: Path) -> None:
    folder = copy_folder(data_dir)
    present, wanted = _files(folder), _files(packaged_folder())
    for name, data in wanted.items():
        if present.get(name) != data:
            (folder / name).parent.mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
            replace_bytes(folder / name, data)
    for name in present.keys() - wanted.keys():
        (folder / name).unlink(missing_ok=True)


def has_copy(data_dir: Path) -> bool:
    """False in the image, which has no plugin to compare with."""
    return copy_folder(data_dir).is_dir() and packaged_folder().is_dir()


def _files(folder: Path) -> dict[Path, bytes]:
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
