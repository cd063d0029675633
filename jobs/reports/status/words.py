"""The status in words."""

from typing import Any

from jobs.backup.state import BackupState
from jobs.reports.changes import describe_changes
from jobs.reports.status.night import Night
from jobs.reports.status.overview import Overview
from jobs.reports.status.troubles import troubles
from jobs.reports.summary import local_time, one_line
from jobs.settings.schema import Settings
from jobs.wording.catalogue import explain, say
from jobs.wording.problems import counted, describe_problem, job_name

_RUNS_SHOWN = 10


def describe_result(language: str, result: str | None, reason: str | None) -> str:
    return say(language, f"result.{result or 'never'}") + (f": {explain(language, reason)}" if reason else "")


def describe_diary(diary: dict[str, Any], settings: Settings, language: str) -> list[str]:
    lines = [say(language, "status.diary", **diary["counts"])]
    lines += [say(language, f"warning.{code}") for code in diary["warnings"]]
    if diary["unrecognised"]:
        names = ", ".join(map(one_line, diary["unrecognised"]))
        lines.append(say(language, "status.unrecognised", count=diary["unrecognised_count"], names=names))
    if diary["verdict"]:
        when, why = local_time(settings, diary["checked"]), one_line(str(diary["reason"] or ""), 200)
        lines.append(
            say(language, "status.verdict", verdict=one_line(str(diary["verdict"])), when=when, why=why)
        )
    else:
        lines.append(say(language, "status.no_verdict"))
    if diary["set_aside"]:
        lines.append(say(language, "status.set_aside", name=diary["set_aside"]))
    if relation := diary["relation"]:
        key = "status.relation" if relation["confirmed"] else "status.past_relation"
        lines.append(
            say(language, key, label=one_line(str(relation["label"])), since=relation["since"] or "—")
        )
    return [
        *lines,
        say(language, "status.reminding" if diary["reminding"] else "status.quiet", count=diary["changed"]),
    ]


def describe_job(state: dict[str, Any], settings: Settings, language: str) -> str:
    """How a job's last run went, and whether it is being tried again."""
    result = describe_result(language, state["result"], state["reason"])
    if not state["retry"]:
        return result
    return say(language, "status.retrying", result=result, when=local_time(settings, state["retry"]))


def describe_backups(state: BackupState, settings: Settings, language: str) -> list[str]:
    if state.folder is None:
        return [say(language, "status.backups_off")]
    if good := state.last_good:
        made, checked = local_time(settings, good.made), local_time(settings, state.last_success)
        lines = [say(language, "status.last_backup", when=made, size=_size(good.size), path=good.path)]
        if state.last_success and checked > made:
            lines.append(say(language, "status.backup_current", when=checked))
    else:
        lines = [say(language, "status.no_backup", path=state.folder)]
    if state.failing_since:
        since = local_time(settings, state.failing_since)
        lines.append(say(language, "status.backups_failing", when=since, reason=state.reason))
    return lines


def _size(size: int) -> str:
    return f"{size / 1e6:.1f} MB" if size >= 1e6 else f"{size / 1e3:.0f} kB"


def describe_overview(found: Overview, settings: Settings, language: str) -> list[str]:
    """What is wrong comes first. Where nothing is, health comes after what the person gains."""
    broken = [trouble.text for trouble in troubles(found, language)]
    notices = [describe_problem(notice, language) for notice in found.health.notices]
    health = [say(language, "status.health", state=say(language, f"health.{found.health.state}"))]
    health += [f"  {text}" for text in broken + notices]
    gains = _describe_gains(found, language)
    return [*(health + gains if broken else gains + health), *_describe_parts(found, settings, language)]


def _describe_gains(found: Overview, language: str) -> list[str]:
    lines = describe_changes(found.week, language) if found.store else []
    if found.brief:
        lines.append(say(language, "note.brief_built", **found.brief.model_dump()))
    if found.needs:
        lines.append(say(language, "status.needs"))
        lines += [f"  {say(language, f'needs.{code}', count=count)}" for code, count in found.needs.items()]
    return lines


def _describe_parts(found: Overview, settings: Settings, language: str) -> list[str]:
    lines = []
    if found.store or found.night.runs:
        lines += _describe_night(found.night, settings, language)
    if found.diary:
        # Its warnings are among those of health.
        lines += describe_diary(found.diary | {"warnings": []}, settings, language)
    if found.access:
        lines.append(say(language, f"status.access_{found.access.name}", reason=found.access.reason))
    if found.store:
        lines.append(say(language, "status.store", **found.store))
        if found.store["secrets"]:
            lines.append(say(language, "status.secrets", count=found.store["secrets"]))
        if found.store["copied"]:
            lines.append(say(language, "status.last_copy", when=local_time(settings, found.store["copied"])))
        lines.append(say(language, "status.persona", name=one_line(found.store["persona"] or "none")))
    lines += describe_backups(found.backups, settings, language)
    for job, state in found.jobs.items():
        times = {name: local_time(settings, state[name]) for name in ("last", "next")}
        result = describe_job(state, settings, language)
        lines.append(say(language, "status.job", job=job_name(language, job), result=result, **times))
    return lines


def _describe_night(night: Night, settings: Settings, language: str) -> list[str]:
    lines = [say(language, "status.night", counts=counted(language, night.counts))]
    for run in night.runs[:_RUNS_SHOWN]:
        facts = {"when": local_time(settings, run.started), "counts": counted(language, run.counts)}
        key = "status.night_run_undone" if run.undone else "status.night_run"
        lines.append("  " + say(language, key, job=job_name(language, run.job), run=run.id, **facts))
    if len(night.runs) > _RUNS_SHOWN:
        lines.append("  " + say(language, "run.more", count=len(night.runs) - _RUNS_SHOWN))
    return lines
