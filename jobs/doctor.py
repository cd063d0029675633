"""Looking for what is wrong with an installation. Each finding comes with its fix, and nothing is changed."""

import os
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from jobs.clock import from_ms, to_ms
from jobs.diary.layers import Diary, scan_folder
from jobs.diary.texts import host_path
from jobs.errors import KeeperError, as_keeper_error
from jobs.health import judge, read_status
from jobs.host import on_host
from jobs.keeper import Keeper
from jobs.mneme.location import UNSAFE_MOUNTS, mount_type
from jobs.mneme.mirror import Mirror
from jobs.mneme.rows import REQUIRED_COLUMNS
from jobs.settings.sources import in_image, variable
from jobs.status import local_time
from jobs.wording import say

IDS_SHOWN = 10
Level = Literal["ok", "warning", "error"]


@dataclass(frozen=True)
class Finding:
    check: str
    level: Level
    message: str


_Note = tuple[Level, str]


def _note(level: Level, key: str, **values: object) -> _Note:
    return level, say("en", f"doctor.{key}", **values)


def examine(keeper: Keeper, try_model: bool = False) -> list[Finding]:
    checks: dict[str, Callable[[Keeper], Iterator[_Note]]] = {
        "volume": _volume, "ownership": _ownership, "runner": _runner, "zone": _zone, "diary": _diary,
        "store": _store, "plugin": _plugin, "model": _try_model if try_model else _model,
    }  # fmt: skip
    findings = []
    for name, check in checks.items():
        try:
            for level, message in check(keeper):
                findings.append(Finding(name, level, message))
        except (KeeperError, OSError) as error:
            findings.append(Finding(name, "error", str(as_keeper_error(error))))
    return findings


def _volume(keeper: Keeper) -> Iterator[_Note]:
    with keeper.ledger() as ledger:
        ledger.verify()
    if not os.access(keeper.volume.root, os.W_OK):
        raise KeeperError("volume_unwritable", path=keeper.volume.root, cause="no permission")
    if keeper.volume.ledger_lost.exists():
        raise KeeperError("ledger_lost")
    yield _note("ok", "volume", path=keeper.volume.root)


def _ownership(keeper: Keeper) -> Iterator[_Note]:
    settings = keeper.settings
    if sys.platform == "win32":
        return
    paths = [keeper.volume.root, *filter(None, [settings.diary_dir]), settings.memory_dir]
    paths += [
        *settings.memory_dir.glob("memory.db*"),
        *settings.memory_dir.glob("*.md"),
        *keeper.volume.root.glob("*"),
    ]
    owners = {path.stat().st_uid: path for path in reversed(paths) if path.exists()}
    if len(owners) > 1:
        yield _note(
            "error",
            "owners_differ",
            owners=", ".join(f"{on_host(path)} (uid {uid})" for uid, path in owners.items()),
        )
    else:
        yield _note("ok", "owner", uid=next(iter(owners), os.geteuid()))


def _runner(keeper: Keeper) -> Iterator[_Note]:
    problems = judge(read_status(keeper.volume), to_ms(keeper.clock())).describe("en")
    yield from (("warning", problem) for problem in problems)
    if not problems:
        yield _note("ok", "runner")


def _zone(keeper: Keeper) -> Iterator[_Note]:
    guessed = in_image() and not variable("TZ")
    now = local_time(keeper.settings, keeper.clock())
    yield _note(
        "warning" if guessed else "ok",
        "zone_unset" if guessed else "zone",
        zone=keeper.settings.zone,
        now=now,
    )


def _diary(keeper: Keeper) -> Iterator[_Note]:
    settings = keeper.settings
    if settings.diary_dir is None:
        yield _note("ok", "diary_off")
        return
    if not settings.diary_dir.is_dir():
        raise KeeperError("diary_dir_missing", path=host_path(settings))
    diary = Diary.of(scan_folder(settings.diary_dir))
    yield _note(
        "ok" if diary.names else "warning",
        "diary" if diary.names else "diary_empty",
        path=host_path(settings),
        count=len(diary.names),
    )
    if diary.unrecognised:
        yield _note("warning", "diary_unrecognised", count=len(diary.unrecognised))


def _store(keeper: Keeper) -> Iterator[_Note]:
    if not keeper.settings.wants_store:
        yield _note("ok", "store_off")
        return
    with keeper.store() as store, keeper.ledger() as ledger:
        kind = mount_type(store.path)
        unsafe = kind in UNSAFE_MOUNTS
        yield _note(
            "warning" if unsafe else "ok", "mount_overridden" if unsafe else "mount", kind=kind or "local"
        )
        optional = [name for name in store.columns if name not in REQUIRED_COLUMNS]
        yield _note("ok", "schema", path=store.path, columns=", ".join(optional) or "none")
        mirror = Mirror(store, ledger.decisions.past_text)
        if mirror.dialect:
            yield _note("ok", "mirror", family=mirror.dialect.family, language_code=mirror.dialect.language)
        elif not mirror.left_to_mneme:
            yield _note("ok", "mirror_none")
        problems = {
            "mirror_left": mirror.left_to_mneme,
            "mirror_disputed": sorted(mirror.disputed),
            "malformed": list(store.visible().malformed),
            "braces": store.with_template_braces(),
        }
    for key, items in problems.items():
        if items:
            yield _note(
                "error" if key == "braces" else "warning",
                key,
                count=len(items),
                items=", ".join(items[:IDS_SHOWN]),
            )


def _plugin(keeper: Keeper) -> Iterator[_Note]:
    if seen := read_status(keeper.volume).get("pluginSeenMs"):
        yield _note("ok", "plugin", when=local_time(keeper.settings, from_ms(seen)))
    else:
        yield _note("warning", "plugin_unseen")


def _model(keeper: Keeper) -> Iterator[_Note]:
    yield _note("ok", "model_untried" if keeper.settings.has_model else "model_off")


def _try_model(keeper: Keeper) -> Iterator[_Note]:
    from jobs.llm.asking import prompt
    from jobs.llm.endpoint import ModelFailure, complete

    if not keeper.settings.has_model:
        raise KeeperError("no_model")
    try:
        complete(keeper.settings, prompt("triage"), {"items": []})
    except ModelFailure as failure:
        yield _note("error", "model_failed", reason=failure.reason)
    else:
        yield _note("ok", "model")
