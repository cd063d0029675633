"""What the model is told: reminder.md and memory.md. The wording is in templates/."""

from collections.abc import Collection
from datetime import date, datetime, timedelta
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from jobs.confidential.finding import masked
from jobs.core.clock import from_ms
from jobs.core.host import joined
from jobs.diary.changes import Changes
from jobs.diary.layers import LAYERS, WHO_PAGE, Diary, name_for, period_start
from jobs.diary.layout import layout_of
from jobs.diary.state import State
from jobs.settings.schema import Settings
from jobs.wording.catalogue import say

WINDOWS = {"year": 1, "month": 3, "week": 4}
RECENT_DAYS = 7
MAX_OTHER_CHANGES = 20
MAX_WHO_PAGE_BYTES = 256 * 1024
EVENING_HOUR, NOON_HOUR = 18, 12
_NAME_PATTERNS = {
    "day": "YYYY-MM-DD-日记.md",
    "week": "YYYY-Www-周记.md",
    "month": "YYYY-MM-月记.md",
    "year": "YYYY-年记.md",
}


@cache
def _templates() -> Environment:
    loader = FileSystemLoader(Path(__file__).with_name("templates"))
    return Environment(loader=loader, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)


def render(settings: Settings, name: str, **values: object) -> str:
    """Values are never rendered again, so braces in a user's text stay text."""
    template = _templates().get_template(f"{settings.language}/{name}.md")
    return template.render(
        settings=settings, path=lambda name="": host_path(settings, name), **values
    ).strip()


def host_path(settings: Settings, name: str = "") -> str:
    return joined(settings.diary_dir_on_host or str(settings.diary_dir), name)


def recent_days(diary: Diary, today: date) -> list[str]:
    return [entry.name for entry in diary.layers["day"] if 0 <= (today - entry.start).days < RECENT_DAYS]


def reading_list(diary: Diary, today: date) -> dict[str, list[str]]:
    begun = {layer: [entry for entry in diary.layers[layer] if entry.start <= today] for layer in LAYERS}
    listed = {"who": [entry.name for entry in diary.layers["who"]]}
    for layer, count in (WINDOWS | {"day": 1}).items():
        periods = sorted({entry.start for entry in begun[layer]})[-count:]
        listed[layer] = [entry.name for entry in begun[layer] if entry.start in periods]
    return listed | {"day": recent_days(diary, today) or listed["day"]}


def nudges(diary: Diary, now: datetime) -> list[tuple[str, str]]:
    """What is missing and due: a kind, and the file name to give it."""
    today = now.date()
    yesterday, tomorrow = today - timedelta(1), today + timedelta(1)
    due = [("today", "day", today)] if now.hour >= EVENING_HOUR else []
    # A diary that was begun today has not missed yesterday.
    if now.hour < NOON_HOUR and any(entry.start < today for entry in diary.layers["day"][:1]):
        due.append(("yesterday", "day", yesterday))
    due += [
        (layer, layer, today)
        for layer in ("week", "month", "year")
        if period_start(layer, tomorrow) == tomorrow
    ]
    return [
        (kind, layout_of(diary, layer, today).folder(day) + diary.spelled(name_for(layer, day)))
        for kind, layer, day in due
        if not diary.has(layer, day)
    ]


def guide(settings: Settings, diary: Diary | None = None, today: date = date.max) -> str:
    """How to keep the diary, in the layout and the script that it has."""
    if isinstance(settings.diary_guide, str):
        return settings.diary_guide
    if not settings.diary_guide:
        return ""
    diary = diary or Diary.of([])
    names = {
        layer: layout_of(diary, layer, today).pattern + diary.spelled(pattern)
        for layer, pattern in _NAME_PATTERNS.items()
    }
    return render(settings, "guide", who=_who_page_name(diary), **names)


def _who_page_name(diary: Diary) -> str:
    return next((entry.name for entry in diary.layers["who"]), diary.spelled(WHO_PAGE))


def reminder_text(settings: Settings, diary: Diary, changes: Changes, state: State, now: datetime) -> str:
    parts = [_judgement(settings, diary, changes, state, now)] if changes.pending else []
    if due := nudges(diary, now):
        parts.append(render(settings, "nudges", nudges=due))
    if parts and not settings.memory_setup:  # with memorySetup, memory.md carries it on every turn
        parts.append(guide(settings, diary, now.date()))
    if changes.pending:
        # The plugin takes this line off, and hands the revision back with the verdict.
        parts.append(f"<!-- keeper-reminder {changes.revision} {','.join(state.allowed_verdicts)} -->")
    return _paragraphs(parts)


def memory_text(settings: Settings, diary: Diary, today: date) -> str:
    parts = []
    if settings.memory_injection:
        pages = [_who_page(settings, diary, entry.name) for entry in diary.layers["who"]]
        parts.append(
            render(
                settings,
                "memory",
                pages=pages,
                days=recent_days(diary, today),
                who_page=_who_page_name(diary),
            )
        )
    if settings.memory_setup:
        parts.append(guide(settings, diary, today))
    return _paragraphs(parts)


def _paragraphs(parts: Collection[str]) -> str:
    return "".join(f"{part}\n\n" for part in parts if part)[:-1]


def _judgement(settings: Settings, diary: Diary, changes: Changes, state: State, now: datetime) -> str:
    layers = reading_list(diary, now.date())
    listed = {name for names in layers.values() for name in names}
    others = sorted(
        changes.pending.keys() - listed, key=lambda name: (changes.pending[name], name), reverse=True
    )
    questions = settings.questions
    if questions is None:
        questions = tuple(say(settings.language, "diary.questions", person="{person}").split("\n"))
    question = settings.question or say(settings.language, "diary.question")
    return render(
        settings,
        "reminder",
        layers=layers,
        changed=changes.pending,
        offloaded=diary.offloaded,
        changed_at=f"{from_ms(max(time for time, _ in changes.pending.values())).astimezone(now.tzinfo):%Y-%m-%d %H:%M:%S}",
        others=others[:MAX_OTHER_CHANGES],
        more=max(0, len(others) - MAX_OTHER_CHANGES),
        who_page=_who_page_name(diary),
        questions=[text.replace("{person}", settings.person) for text in questions],
        question=question.replace("{person}", settings.person),
        label=state.relation.get("label"),
        since=relation_since(state, settings),
        confirmed=state.confirmed,
    )


def relation_since(state: State, settings: Settings) -> str:
    try:
        return from_ms(state.since_ms).astimezone(settings.zone).date().isoformat() if state.since_ms else ""
    except (ValueError, OverflowError):
        return ""


def _who_page(settings: Settings, diary: Diary, name: str) -> dict[str, str]:
    assert settings.diary_dir, "the diary job is off"
    if name in diary.offloaded:
        return {"name": name, "problem": "offloaded"}
    path = settings.diary_dir / name
    try:
        if path.stat().st_size > MAX_WHO_PAGE_BYTES:
            return {"name": name, "problem": "too_large"}
        text = path.read_text("utf-8-sig").strip()
    except UnicodeDecodeError:
        return {"name": name, "problem": "not_utf8"}
    except OSError:
        return {"name": name, "problem": "unreadable"}
    shown = masked(text)
    return {"name": name, "problem": "" if shown == text else "masked", "text": shown}
