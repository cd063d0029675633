"""The `brief` job: it writes the file from which the plugin tells the brief and looks up recall."""

import time
import zlib
from collections.abc import Iterator
from dataclasses import dataclass

from jobs.brief.index import FORMAT, GROUPS, Contents, Rules, Summary, index_path, read_summary, write_index
from jobs.brief.items import gather_items
from jobs.brief.recall import SCORING
from jobs.brief.telling import brief_of, left_out
from jobs.brief.vocabulary import tables
from jobs.core.errors import KeeperError
from jobs.core.health import Problem
from jobs.core.host import on_host
from jobs.engine.keeper import Keeper
from jobs.engine.run import Run, Trigger, log_failure, start_run
from jobs.ledger.database import Ledger
from jobs.settings.schema import Settings
from jobs.wording.catalogue import say

# Held from reading the store to writing the file, so that an older reading cannot land last.
LOCK = "brief"
# The plugin leaves this file while it cannot check entries against the store, and so tells none.
UNTOLD_FILE = "brief.untold"
# With `recallEntries` at 6, recall for one message stays under 1,000 characters. A lower setting leaves as much room.
_RECALL_CHARS_PER_ENTRY = 165
_USUAL_RECALL_ENTRIES = 6
_TEXTS = ("brief", "news", "recall", "withdrawn", *GROUPS)


@dataclass(frozen=True)
class _Draft:
    summary: Summary
    body: bytes


def build_brief(keeper: Keeper, trigger: Trigger = "manual", dry_run: bool = False) -> Run:
    with keeper.volume.locked(LOCK), start_run(keeper, "brief", trigger, dry_run) as run:
        _finish(run, _draft(keeper, run.ledger, keep=not dry_run))
    return run


def refresh_brief(keeper: Keeper) -> None:
    """Bring the file up to date. If it is so already, no run is logged."""
    with keeper.volume.locked(LOCK), keeper.ledger() as ledger:
        began = time.monotonic()
        draft, written = _draft(keeper, ledger, keep=True), read_summary(keeper.volume)
        if written != draft.summary.model_copy(update={"built_at": written and written.built_at}):
            with start_run(keeper, "brief", "activity") as run:
                run.began = began
                _finish(run, draft)


def is_outdated(keeper: Keeper, ledger: Ledger) -> bool:
    """Whether a build would change the file. This writes nothing."""
    written = read_summary(keeper.volume)
    return written is None or written.checksum != _draft(keeper, ledger, keep=False).summary.checksum


def follow_with_brief(run: Run) -> None:
    """After a person's change. That change stands even if the brief fails, so the failure is only logged."""
    if not run.dry_run:
        try:
            refresh_brief(run.keeper)
        except (KeeperError, OSError) as error:
            log_failure(run.keeper, "brief", error)


def brief_warnings(keeper: Keeper, ledger: Ledger) -> Iterator[Problem]:
    if not (keeper.settings.wants_store and is_on(keeper.settings)):
        return
    was_built = index_path(keeper.volume).exists() or ledger.runs.latest("brief", successful=True)
    if was_built and read_summary(keeper.volume) is None:
        yield {"code": "brief_missing"}
    if (keeper.volume.root / UNTOLD_FILE).exists():
        yield {"code": "brief_untold"}


def is_on(settings: Settings) -> bool:
    return bool(settings.brief_chars or settings.recall_entries)


def _draft(keeper: Keeper, ledger: Ledger, keep: bool) -> _Draft:
    rules = _rules(keeper.settings)  # first: what is loaded amid the entries would pin their memory
    # The plugin checks each row before it tells it, so an old copy of the store will do.
    with keeper.store(stale_ok=True) as store:
        gathered = gather_items(keeper, store, ledger, keep)
    contents = Contents(rules, gathered.items)
    brief, body = brief_of(contents), contents.encoded()
    summary = Summary(
        format=FORMAT,
        built_at=keeper.now(),
        checksum=zlib.crc32(body),
        entries=gathered.entries,
        withheld=gathered.withheld,
        brief_entries=len({item.id for item in brief.items}),
        brief_chars=len(brief.text),
        left_out=len({item.id for item in left_out(contents, brief)}),
    )
    return _Draft(summary, body)


def _rules(settings: Settings) -> Rules:
    return Rules(
        store=str(on_host(settings.memory_dir.absolute())),
        brief_chars=settings.brief_chars,
        recall_entries=settings.recall_entries,
        recall_chars=max(settings.recall_entries, _USUAL_RECALL_ENTRIES) * _RECALL_CHARS_PER_ENTRY,
        texts={name: say(settings.language, f"told.{name}") for name in _TEXTS},
        scoring=SCORING,
        vocabulary=tables(),
    )


def _finish(run: Run, draft: _Draft) -> None:
    if not run.dry_run:
        write_index(run.keeper.volume, draft.summary, draft.body)
    sizes = draft.summary.model_dump(exclude={"format", "built_at", "checksum"})
    run.emit("brief.built", dry_run=run.dry_run, **sizes)
    run.note("brief_built", **sizes)
