"""What every template can use."""

import secrets
from datetime import datetime, timedelta
from functools import partial

from jobs.confidential.entries import has_secret, masked_memory
from jobs.core.clock import from_iso
from jobs.reports.status.words import describe_result
from jobs.reports.summary import local_time, one_line
from jobs.web.context import here, live, words
from jobs.web.display.differences import folded
from jobs.web.last_change import notice_for_page
from jobs.wording.catalogue import catalogue, explain, say
from jobs.wording.problems import counted, describe_error, describe_problem


def template_values() -> dict[str, object]:
    settings = live().keeper.settings
    language = settings.language
    return {
        "settings": settings,
        "language": language,
        "t": partial(say, language),
        "why": partial(explain, language),
        "counted": partial(counted, language),
        "result": partial(describe_result, language),
        "type_name": lambda name: catalogue(language).get(f"type.{name}", name),
        "when": partial(local_time, settings),
        "day": lambda moment: local_time(settings, moment).partition(" ")[0],
        "age": _age,
        "one_line": one_line,
        "folded": folded,
        "masked_memory": masked_memory,
        "has_secret": has_secret,
        "describe_error": describe_error,
        "describe_problem": describe_problem,
        "notice": notice_for_page(),
        "once": secrets.token_urlsafe(12),
        "here": here(),
    }


def _age(moment: datetime | str) -> str:
    now = live().keeper.clock()
    age = max(now - ((from_iso(moment) if isinstance(moment, str) else moment) or now), timedelta())
    for unit in "days", "hours":
        if (count := age // timedelta(**{unit: 1})) >= 2:
            return words(f"page.age_{unit}", count=count)
    return words("page.age_minutes", count=age // timedelta(minutes=1))
