"""The ids of erased entries, and nothing else of them, so that restoring a backup can erase them again."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from jobs.core.encoding import to_text
from jobs.core.files import replace_text
from jobs.engine.keeper import Keeper
from jobs.ledger.database import Ledger
from jobs.ledger.erasing import Erasing

RECORD_FILE = "erased-ids.txt"


def ids_recorded_in(folder: Path) -> set[str]:
    try:
        text = to_text((folder / RECORD_FILE).read_bytes())
    except FileNotFoundError:
        return set()
    return {line.strip() for line in text.removeprefix("\ufeff").split("\n")} - {""}


def record_in(folder: Path, ids: Iterable[str]) -> None:
    known = ids_recorded_in(folder)
    if added := set(ids) - known:
        replace_text(folder / RECORD_FILE, "".join(f"{key}\n" for key in sorted(known | added)))


def note_erased(keeper: Keeper, ledger: Ledger) -> None:
    """Before the ledger's decisions expire, and beside the backups too: the volume may be what is lost."""
    record_in(keeper.volume.root, Erasing(ledger.db).erased_ids())
    shelf = keeper.settings.backup_dir
    with suppress(OSError):  # the backup job reports a folder that cannot be used
        if shelf and any(shelf.glob("*.tar.gz")):
            record_in(shelf, ids_recorded_in(keeper.volume.root))
