"""The checks on the store and its mirror."""

from collections.abc import Iterator
from functools import partial

from jobs.confidential.entries import has_secret
from jobs.core.errors import KeeperError
from jobs.engine.holds import purge_hold, warnings
from jobs.engine.keeper import Keeper
from jobs.ledger.reading import read_ledger
from jobs.mneme.injection import breaking_turns
from jobs.mneme.location import UNSAFE_MOUNTS, mount_type
from jobs.mneme.mirror.folder import Mirror
from jobs.mneme.references import References
from jobs.mneme.rows import REQUIRED_COLUMNS
from jobs.mneme.store import Store
from jobs.reports.doctor.notes import Note, listing, note, problem_note
from jobs.reports.status.warnings import store_warnings
from jobs.reports.summary import local_time
from jobs.settings.mneme_folder import has_store, other_stores
from jobs.wording.problems import describe_error


def check(keeper: Keeper) -> Iterator[Note]:
    for other in other_stores(keeper.settings.memory_dir):
        # Someone who named the folder has chosen between them.
        is_chosen = keeper.configuration.sources["memoryDir"] != "default" and has_store(
            keeper.settings.memory_dir
        )
        yield note(
            "ok" if is_chosen else "warning", "other_store", other=other, path=keeper.settings.memory_dir
        )
    if not keeper.settings.wants_store:
        yield note("ok", "store_off")
        return
    if keeper.configuration.sources["memoryDir"] == "default" and not keeper.settings.memory_dir.exists():
        yield note("error", "no_store")
        return
    way = keeper.access.way()
    yield note("ok", f"status.access_{way.name}", reason=way.reason)
    try:
        with keeper.store(stale_ok=True) as store:
            if store.stale:
                yield note("ok", "status.last_copy", when=local_time(keeper.settings, store.copied_at))
            if way.name == "direct":
                yield _mount(store)
            yield from _schema(store)
            yield from _entries(store)
            with read_ledger(keeper.volume) as ledger:
                yield from _mirror(store, Mirror(store, ledger.decisions.past_text))
                # The store may show another volume's changes before any job here has noticed them.
                hold = purge_hold(keeper, store, ledger)
                if hold and {"code": hold.code} not in warnings(keeper, ledger):
                    yield Note("error", partial(describe_error, hold))
    except KeeperError as error:
        if error.code != "dsh_closed":
            raise
        yield note("warning", "store_unseen")


def _mount(store: Store) -> Note:
    kind = mount_type(store.path)
    if kind in UNSAFE_MOUNTS:
        return note("warning", "mount_overridden", kind=kind)
    return note("ok", "mount", kind=kind or "local")


def _schema(store: Store) -> Iterator[Note]:
    optional = [name for name in store.columns if name not in REQUIRED_COLUMNS]
    yield note("ok", "schema", path=store.path, columns=", ".join(optional) or "—")
    yield from listing("warning", "unknown_tables", References(store).unknown_tables())


def _entries(store: Store) -> Iterator[Note]:
    reading = store.visible()
    yield from listing("warning", "malformed", list(reading.malformed))
    yield from listing("warning", "secrets", [memory.id for memory in reading.memories if has_secret(memory)])
    yield from listing("error", "braces", breaking_turns(store))


def _mirror(store: Store, mirror: Mirror) -> Iterator[Note]:
    if mirror.dialect:
        yield note("ok", "mirror", family=mirror.dialect.family, language_code=mirror.dialect.language)
    elif not mirror.left_to_mneme:
        yield note("ok", "mirror_none")
    # Saving a memory is the wrong advice for an unread file: it would overwrite the edit.
    yield from listing(
        "warning", "mirror_left", [name for name in mirror.left_to_mneme if name not in mirror.unread]
    )
    if not mirror.unread:
        yield from listing("warning", "mirror_disputed", sorted(mirror.disputed))
    for problem in store_warnings(store, mirror):
        if problem["code"] != "braces":  # those are listed by id
            yield problem_note("warning", problem)
