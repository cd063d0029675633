"""A finished run, in words. The terminal, slash commands and the page all show these lines."""

import re
from datetime import datetime

from jobs.confidential.entries import masked_title
from jobs.confidential.finding import masked
from jobs.core.clock import from_iso
from jobs.engine.run import Run
from jobs.persona.switch import Personas
from jobs.settings.schema import Settings
from jobs.wording.catalogue import explain, say
from jobs.wording.problems import counted

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def harmless(text: str) -> str:
    """A memory must not be able to drive the terminal that shows it."""
    return _CONTROLS.sub("\ufffd", text.replace("\r\n", "\n"))


def one_line(text: str, width: int = 60) -> str:
    line = harmless(" ".join(text.split()))
    return line if len(line) <= width else line[: width - 1] + "…"


def local_time(settings: Settings, moment: datetime | str | None) -> str:
    moment = from_iso(moment) if isinstance(moment, str) else moment
    return f"{moment.astimezone(settings.zone):%Y-%m-%d %H:%M}" if moment else "—"


def headline(run: Run, language: str) -> list[str]:
    key = "run.previewed" if run.dry_run else "run.done"
    lines = [say(language, key, job=say(language, f"job.{run.job}"), counts=counted(language, run.counts))]
    if run.skipped:
        lines.append(say(language, "run.skipped", count=len(run.skipped)))
        if run.job == "persona":
            lines.append(say(language, "run.persona_incomplete"))
    return lines + [say(language, key, **values) for key, values in run.notes]


def describe(run: Run, language: str, limit: int | None = None) -> list[str]:
    """Each change and skip, up to `limit` of each, then the totals."""
    lines = []
    # What a rule or the model leaves as it is would drown out the rest.
    shown = [d for d in run.decisions if d.action not in ("keep", "defer") or d.by == "user"]
    shown.sort(key=lambda decision: decision.reason != "expired_important")
    for decision in shown[:limit]:
        action, reason = (
            say(language, f"action.{decision.action}"),
            explain(language, decision.reason, decision.action),
        )
        lines.append(f"{action}  {decision.memory[:8]}  {one_line(masked_title(decision))}  ({reason})")
    if limit is not None and len(shown) > limit:
        lines.append(say(language, "run.more", count=len(shown) - limit))
    for memory, reason in list(run.skipped.items())[:limit]:
        named = f"{one_line(memory)}  {one_line(masked(run.skipped_titles.get(memory, '')))}"
        lines.append(say(language, "run.skipped_one", id=named.rstrip(), reason=reason))
    lines += headline(run, language)
    if "defer" in run.counts and not run.dry_run:
        lines.append(say(language, "run.review_hint"))
    if not run.dry_run and any(decision.writes and decision.reason != "unpurged" for decision in shown):
        lines.append(say(language, "run.undo_hint", run=run.id))
    return lines


def describe_personas(personas: Personas, language: str) -> list[str]:
    lines = [say(language, "status.persona", name=one_line(personas.current or "none"))]
    return lines + [
        f"{'*' if name == personas.current else ' '} {one_line(name)}  {count}"
        for name, count in personas.counts.items()
    ]
