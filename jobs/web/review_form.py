"""A review answer as a form carries it, and as a confirmation words it."""

import json
from collections.abc import Iterable, Mapping, Sequence

from flask import abort
from pydantic import TypeAdapter, ValidationError

from jobs.engine.run import Run
from jobs.language.parts import entry_id
from jobs.review.settling import was_applied
from jobs.triage.planning.cases import ReviewAnswer
from jobs.web.context import entry_names, words

_TITLES_NAMED = 8
_FORM = TypeAdapter(tuple[str, tuple[str, ...], str, str | None])


def to_form(answer: ReviewAnswer) -> str:
    return json.dumps([answer.verb, list(answer.ids), answer.into, answer.shown])


def from_form(text: str) -> ReviewAnswer:
    try:
        return ReviewAnswer(*_FORM.validate_json(text))
    except ValidationError:
        abort(400)


def named(ids: Iterable[str]) -> str:
    """These entries' titles, masked and quoted."""
    ids = list(dict.fromkeys(ids))
    return _listed(ids, entry_names(ids[:_TITLES_NAMED]))


def sentences(run: Run, answers: Sequence[ReviewAnswer]) -> list[str]:
    """One for each answer that the run carried out, naming its entries."""
    applied = [answer for answer in answers if was_applied(run, answer)]
    names = entry_names({entry_id(key) for answer in applied for key in answer.named})
    return [_sentence(answer, names) for answer in applied]


def _sentence(answer: ReviewAnswer, names: Mapping[str, str]) -> str:
    if answer.names_parts:
        key = "page.did_keep_parts" if answer.verb == "distinct" else "page.did_trim"
        return words(key, entry=_listed([entry_id(answer.ids[0])], names), count=len(answer.ids))
    return words(
        f"page.did_{answer.verb}", entries=_listed(answer.ids, names), into=_listed([answer.into], names)
    )


def _listed(ids: Sequence[str], names: Mapping[str, str]) -> str:
    known = [names[key] for key in ids if key in names]
    return words("page.list_separator").join(known) + ("…" if len(known) < len(ids) else "")
