"""The way to the store: opening it ourselves, or asking the DSH plugin."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from jobs.core.errors import KeeperError
from jobs.core.files import PRIVATE_FILE, signature
from jobs.core.volume import Volume
from jobs.mneme.access.choice import Way, choose, serves
from jobs.mneme.access.direct import content_token, run_alone
from jobs.mneme.access.plugin import PluginStore, open_last_copy
from jobs.mneme.access.report import FORMAT, Report, is_gone, note_silence, read_report
from jobs.mneme.location import STORE_FILE, checked_store_path, mount_type
from jobs.mneme.store import Store, open_store
from jobs.settings.schema import Settings


class Access:
    """As things stand now. Make a new one for each use, as `Keeper.access` does."""

    def __init__(self, settings: Settings, volume: Volume) -> None:
        self._settings, self._volume = settings, volume
        self._path = settings.memory_dir / STORE_FILE
        self._folder = volume.store_exchange
        self._report = read_report(self._folder)
        self._way = choose(settings, self._report)
        self._is_direct = self._way.name == "direct"

    def way(self) -> Way:
        return self._way

    @contextmanager
    def open(self, stale_ok: bool = False) -> Iterator[Store]:
        if self._is_direct:
            with open_store(self._path.parent, self._settings.allow_unsafe_mount) as store:
                yield store
        else:
            with closing(self._open_through_plugin(stale_ok)) as store:
                yield store

    def waits_for_dsh(self) -> bool:
        return not self._is_direct and (self._report is None or is_gone(self._folder, self._report))

    def change_token(self) -> object:
        """Stays equal while nothing that we read changes. None when it cannot tell."""
        if self._is_direct:
            return content_token(self._path, self._settings.allow_unsafe_mount)
        if self._report is None or self._report.closed:
            return None
        if is_gone(self._folder, self._report):
            note_silence(self._folder, self._report)
            return None
        return self._report.token

    def is_open_elsewhere(self) -> bool:
        """Whether DSH has the store open. Close your own `Store` first, since it would count too."""
        if self._is_direct:
            return self._path.is_file() and not self._run_alone()
        if self._report is None:
            return signature(self._path.with_name(f"{STORE_FILE}-shm")) is not None
        try:
            with self.open():
                return True
        except KeeperError as error:
            return error.code != "dsh_closed"

    def compact(self) -> bool:
        """Clear removed text from free pages and the WAL, unless DSH has the store open. True once that is done."""
        if self._is_direct:
            # These are from a time when the plugin was the way.
            for copy in (*self._folder.glob("*.copy"), *self._folder.glob("*.whole")):
                copy.unlink(missing_ok=True)
            return self._run_alone("VACUUM", "PRAGMA wal_checkpoint(TRUNCATE)")
        self._checked_report()
        if (self._folder / "compacted").exists():
            return True
        (self._folder / "compact").touch(PRIVATE_FILE)  # the plugin does it as DSH exits
        return False

    def _run_alone(self, *statements: str) -> bool:
        return run_alone(checked_store_path(self._path.parent, self._settings.allow_unsafe_mount), statements)

    def _open_through_plugin(self, stale_ok: bool) -> Store:
        report = self._checked_report()
        try:
            if is_gone(self._folder, report):
                raise KeeperError("dsh_closed")
            return PluginStore(self._path, self._folder)
        except KeeperError as error:
            if not (stale_ok and error.code == "dsh_closed"):
                raise
        return open_last_copy(self._path, self._folder)

    def _checked_report(self) -> Report:
        folder = self._path.parent
        if not folder.is_dir():
            raise KeeperError("memory_dir_missing", path=folder)
        if self._report is None:
            raise self._no_plugin()
        if self._report.format != FORMAT:
            raise KeeperError("plugin_outdated")
        if not serves(self._report, folder):
            raise KeeperError("plugin_other_store", path=folder, theirs=self._report.store.paths[0])
        return self._report

    def _no_plugin(self) -> KeeperError:
        if self._way.reason in ("shared_mount", "unknown_mount"):
            return KeeperError("unsafe_mount", path=self._path.parent, kind=mount_type(self._path))
        return KeeperError("plugin_missing", reason=self._way.reason)
