"""Starting a diary. It only ever adds files."""

import re
from contextlib import suppress
from pathlib import Path

from jobs.core.errors import KeeperError, UsageError
from jobs.core.files import PRIVATE_FOLDER
from jobs.diary.layers import WHO_PAGE, Diary, file_of
from jobs.diary.scanning import scan_folder
from jobs.diary.texts import host_path, render
from jobs.engine.keeper import Keeper
from jobs.settings.schema import Settings

DATE_PLACEHOLDER = "{{date}}"


def diary_folder(settings: Settings) -> Path:
    if settings.diary_dir is None:
        raise UsageError("diary_off")
    return settings.diary_dir


def add_first_files(keeper: Keeper, first_day: bool = True, who_page: bool = True) -> list[str]:
    """Create a first entry and the who-page where the diary has none, and return their names."""
    texts = _first_texts(keeper, first_day, who_page)
    folder = diary_folder(keeper.settings)
    folder.mkdir(PRIVATE_FOLDER, exist_ok=True)
    created = []
    for name, text in texts.items():
        with suppress(FileExistsError), (folder / name).open("x", encoding="utf-8", newline="\n") as file:
            file.write(text + "\n")
            created.append(name)
    if created:
        keeper.log.emit("diary.created", job="diary", count=len(created))
    return created


def missing_first_files(keeper: Keeper) -> list[str]:
    """What `add_first_files` would create. It refuses the same folders, and touches nothing."""
    return list(_first_texts(keeper, first_day=True, who_page=True))


def _first_texts(keeper: Keeper, first_day: bool, who_page: bool) -> dict[str, str]:
    settings = keeper.settings
    folder, on_host = diary_folder(settings), host_path(settings)
    if folder.resolve() == folder.resolve().parent or re.fullmatch(r"([A-Za-z]:)?[/\\]?", on_host):
        raise KeeperError("diary_is_root", path=on_host)
    if not folder.parent.is_dir():
        raise KeeperError("diary_dir_missing", path=on_host)
    diary = Diary.of(scan_folder(folder) if folder.exists() else [])
    # An entry that we named by a custom initFileName does not make the folder a stranger's.
    own_name = re.escape(settings.init_file_name).replace(re.escape(DATE_PLACEHOLDER), r"\d{4}-\d\d-\d\d")
    strangers = [name for name in diary.unrecognised if not re.fullmatch(own_name, file_of(name))]
    if strangers and not diary.names:
        raise KeeperError("diary_foreign", path=on_host, count=len(strangers))
    today = keeper.clock().astimezone(settings.zone).date().isoformat()
    texts = {}
    if first_day and len(diary.names) == len(diary.layers["who"]) and strangers == diary.unrecognised:
        template = settings.diary_template or render(settings, "first_day", date=today)
        name = settings.init_file_name.replace(DATE_PLACEHOLDER, today)
        if "init_file_name" not in settings.model_fields_set:
            name = diary.spelled(name)
        texts[name] = template.replace(DATE_PLACEHOLDER, today)
    if who_page and not diary.layers["who"]:
        texts[diary.spelled(WHO_PAGE)] = render(settings, "who_page")
    return texts
