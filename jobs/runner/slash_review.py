"""The answer to `/triage-review`. It lands in a conversation, so it holds neither a secret nor the page's token."""

from jobs.confidential.entries import may_leave_machine
from jobs.engine.keeper import Keeper
from jobs.reports.status.words import local_time
from jobs.reports.summary import one_line
from jobs.review.backlog import backlog
from jobs.triage.planning.cases import Case
from jobs.web.token import ALL_ADDRESSES, url_host
from jobs.wording.catalogue import explain, say

CASES_SHOWN = 5
ENTRIES_SHOWN = 4


def describe_review(keeper: Keeper) -> list[str]:
    settings, language = keeper.settings, keeper.settings.language
    found = backlog(keeper, CASES_SHOWN, everything=False)
    if not found.total:
        return [say(language, "run.review_empty")]
    lines = [say(language, "slash.review_count", count=found.total)]
    for number, case in enumerate(found.cases, 1):
        marker = say(language, "review.in_prompt") if case.in_prompt else ""
        lines += [f"{number}. {explain(language, case.reason)}{marker}", *_entries(keeper, case)]
    if not settings.http_port:
        return [*lines, say(language, "slash.review_by_command")]
    host = "127.0.0.1" if settings.http_host in ALL_ADDRESSES else url_host(settings.http_host)
    return [*lines, say(language, "slash.review_page", address=f"http://{host}:{settings.http_port}/review")]


def _entries(keeper: Keeper, case: Case) -> list[str]:
    lines = []
    for memory in case.entries[-ENTRIES_SHOWN:]:
        day = local_time(keeper.settings, case.saved(memory)).partition(" ")[0]
        # What may not go to a model is not quoted either, since a mask could miss part of it.
        text = (
            one_line(memory.content, 80)
            if may_leave_machine(memory)
            else say(keeper.settings.language, "slash.withheld")
        )
        lines.append(f"   {day}  {memory.id[:8]}  {text}")
    if (earlier := len(case.entries) - ENTRIES_SHOWN) > 0:
        lines.append("   " + say(keeper.settings.language, "run.more", count=earlier))
    return lines
