"""The steps of an erasure. Each can be run again, so a crash at any point is put right by starting over."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from jobs.brief.index import index_path, remove_index
from jobs.brief.job import LOCK as BRIEF_LOCK
from jobs.brief.job import refresh_brief
from jobs.confidential.finding import masked_entry
from jobs.core.errors import KeeperError
from jobs.core.memory import Decision, digest
from jobs.engine.apply import Applier, writing
from jobs.engine.keeper import Keeper
from jobs.engine.run import Trigger, start_run
from jobs.engine.vanishing import notice_vanished
from jobs.erase import unfinished, volume_files
from jobs.erase.record import note_erased
from jobs.erase.redacting import Redaction
from jobs.erase.survey import SHORT_ID, Holder, Records, all_versions, identify, survey
from jobs.erase.traces import Version
from jobs.erase.unfinished import Pending
from jobs.ledger.erasing import Erasing
from jobs.mneme import erasing
from jobs.mneme.mirror.cut import cut_entry, mirror_files

# These hold entries' text outside the store's lane, and would write it down again afterwards.
_JOBS_TO_WAIT_FOR = ("triage", "persona-tagging", "persona-rewrite", "backup")


@dataclass
class Erasure:
    """What an erasure will do, or has done. Its title and content are masked."""

    id: str
    title: str = ""
    content: str = ""
    fingerprint: str = ""
    holders: list[Holder] = field(default_factory=list)
    tables: list[str] = field(default_factory=list)  # of the store, with the entry or its text
    files: list[Path] = field(default_factory=list)  # likewise
    remaining: list[Path] = field(default_factory=list)  # files that still hold the text
    damaged: list[Path] = field(default_factory=list)  # files in which fragments may be left
    finished: bool = False  # the store's free pages and WAL are clear too


def preview(keeper: Keeper, memory_id: str) -> Erasure:
    notice_vanished(keeper)
    with start_run(keeper, "erase", dry_run=True) as run, writing(run) as applier:
        key = identify(applier, memory_id)
        erasure, redaction, _ = _describe(applier, key)
        volume = keeper.volume
        erasure.tables = erasing.tables_holding(applier.store, redaction)
        needles = [key.encode(), *redaction.traces.as_bytes(redaction.held_by_any)]
        copies = [*volume_files.snapshots(volume), *volume_files.own_databases(volume), index_path(volume)]
        erasure.files = [
            *(
                path
                for path in mirror_files(applier.store.path.parent)
                if volume_files.holds_bytes(path, needles)
            ),
            *([volume.ledger] if Erasing(run.ledger.db).holds(redaction) else []),
            *(path for path in copies if volume_files.holds_bytes(path, needles)),
            *(path for path in volume_files.logs(volume) if volume_files.cleaned_log(path, redaction)),
            *volume_files.messages_holding(volume, redaction),
        ]
        erasure.remaining = volume_files.others_beside_store(applier.store.path, volume, redaction)
    return erasure


def erase(keeper: Keeper, memory_id: str, previewed: str | None = None) -> Erasure:
    """With `previewed`, a preview's fingerprint, it erases the entry only if it still reads as it was shown."""
    with _erasing(keeper, "manual") as applier:
        key = identify(applier, memory_id)
        erasure = _remove_text(applier, key, previewed)
    erasure.finished = _clear_free_pages(keeper)
    if not erasure.finished:
        keeper.log.emit("erase.waiting", "warning", job="erase", memory=key)
    return erasure


def resume(keeper: Keeper, memory_id: str) -> Erasure | None:
    """If this entry's erasure only waits for the store to be closed, try to finish it. DSH need not run."""
    waiting = [key for key, pending in unfinished.load_all(keeper).items() if pending.versions is None]
    named = [key for key in waiting if memory_id in (key, key[:SHORT_ID])]
    if len(named) != 1 or keeper.access.is_open_elsewhere():
        return None
    finish_erasures(keeper)
    return Erasure(named[0], finished=named[0] not in unfinished.load_all(keeper))


def finish_erasures(keeper: Keeper) -> None:
    """Carry on with what a crash or an open store left. With nothing pending, this only lists one folder."""
    if not (waiting := unfinished.load_all(keeper)):
        return
    if not keeper.access.waits_for_dsh():
        # Once DSH has closed, look again: a run of mneme's that was under way may have recorded the entry.
        alone = not keeper.access.is_open_elsewhere()
        if due := [key for key, pending in waiting.items() if alone or pending.versions is not None]:
            with _erasing(keeper, "schedule") as applier:
                for key in due:
                    _remove_text(applier, key)
    _clear_free_pages(keeper)


@contextmanager
def _erasing(keeper: Keeper, trigger: Trigger) -> Iterator[Applier]:
    had_brief = index_path(keeper.volume).exists()
    with start_run(keeper, "erase", trigger) as run, ExitStack() as held:
        for job in _JOBS_TO_WAIT_FOR:
            held.enter_context(keeper.volume.locked(f"job-{job}"))
        held.enter_context(keeper.volume.locked(BRIEF_LOCK))
        yield held.enter_context(writing(run))
    with suppress(KeeperError):  # it is logged, and status shows that the brief is missing
        if had_brief:
            refresh_brief(keeper)


def _describe(applier: Applier, key: str) -> tuple[Erasure, Redaction, list[Version]]:
    records = Records.of(applier)
    versions = all_versions(records, key, unfinished.noted_versions(applier.run.keeper, key))
    title, content = versions[0] if versions else ("", "")
    redaction, holders = survey(records, key, versions)
    return (
        Erasure(key, *masked_entry(title, content), digest(key, title, content), holders),
        redaction,
        versions,
    )


def _remove_text(applier: Applier, key: str, previewed: str | None = None) -> Erasure:
    run, volume = applier.run, applier.run.keeper.volume
    erasure, redaction, versions = _describe(applier, key)
    if previewed not in (None, erasure.fingerprint):
        raise KeeperError("erase_changed", id=key)
    unfinished.save(run.keeper, Pending(key, versions))
    # The ledger first: with the entry's decisions gone, no undo can bring it back after a crash.
    run.ledger.erase([key])
    remove_index(volume)
    Erasing(run.ledger.db).erase(redaction)
    # Our copies before the store, or the entry would seem to have vanished from it.
    erasure.damaged = volume_files.clean_databases(volume, redaction)
    erasing.erase_from_store(applier.store, redaction)
    erasure.remaining = _clean_mirror(applier, redaction)
    volume_files.clean_logs(volume, redaction)
    for path in volume_files.messages_holding(volume, redaction):
        path.unlink(missing_ok=True)
    if not run.ledger.decisions.search(memory=key, action="erase", limit=1):
        applier.apply([Decision(key, "erase", "user", "erased")])
    note_erased(run.keeper, run.ledger)
    unfinished.save(run.keeper, Pending(key, None))
    erasure.remaining += volume_files.others_beside_store(applier.store.path, volume, redaction)
    erasure.remaining += volume_files.others_in_volume(volume, redaction)
    return erasure


def _clean_mirror(applier: Applier, redaction: Redaction) -> list[Path]:
    """Returns the files that still hold the text."""
    applier.run.ledger.meta.set("mirror_stale", True)
    applier.refresh_mirror()
    folder = applier.store.path.parent
    for path in mirror_files(folder):
        cut_entry(path, redaction.memory)
    needles = redaction.traces.as_bytes(redaction.held_by_any)
    needles += [needle.decode().encode(codec) for needle in needles for codec in ("utf-16-le", "gb18030")]
    return [path for path in mirror_files(folder) if volume_files.holds_bytes(path, needles)]


def _clear_free_pages(keeper: Keeper) -> bool:
    with keeper.volume.locked("store"):
        ready = [key for key, pending in unfinished.load_all(keeper).items() if pending.versions is None]
        if ready and not keeper.access.compact():
            return False
        if ready:
            volume_files.compact_snapshots(
                keeper.volume, min(unfinished.written_ns(keeper, key) for key in ready)
            )
        for key in ready:
            unfinished.remove(keeper, key)
            keeper.log.emit("erase.finished", job="erase", memory=key)
    return True
