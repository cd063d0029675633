"""DSH's slash commands: parse, call one job, and answer in the user's language."""

import re

from jobs.brief.job import follow_with_brief
from jobs.core.errors import KeeperError, UsageError
from jobs.engine.keeper import Keeper
from jobs.engine.run import Run
from jobs.persona.rewrite import rewrite_persona
from jobs.persona.switch import list_personas, use_persona
from jobs.purge.job import purge
from jobs.reports.changes import WEEK_DAYS, describe_changes, recent_changes
from jobs.reports.status.overview import overview
from jobs.reports.status.words import describe_overview
from jobs.reports.summary import describe, describe_personas
from jobs.runner.slash_model import choose_model
from jobs.runner.slash_review import review
from jobs.triage.job import triage
from jobs.undo.job import undo
from jobs.wording.catalogue import say

LINES_SHOWN = 20
CHANGES_SHOWN = 3  # of each kind
_DRY_RUN = re.compile(r"(?:^|\s)--dry-run(?=\s|$)")
# A mistyped flag must not turn a preview into the real thing.
_OTHER_FLAG = re.compile(r"(?:^|\s)(?:--|[-—–－]+dry)")
_NAME_THEN_REST = re.compile(r"""(?:["“「](.+?)["”」]|'(.+?)'|(\S+))\s*(.*)""", re.DOTALL)


def run_command(keeper: Keeper, command: str, raw_input: str) -> str:
    match command:
        case "triage-review":
            lines = review(keeper, raw_input.strip())
        case "triage-model":
            lines = choose_model(keeper, raw_input.strip())
        case "triage-changes":
            lines = _changes(keeper, raw_input.strip())
        case _:
            lines = _with_flags(keeper, command, raw_input)
    return "\n".join(lines)


def _changes(keeper: Keeper, text: str) -> list[str]:
    if text and not (re.fullmatch(r"\d{1,4}", text) and int(text)):
        raise UsageError("slash_days")
    days = int(text or WEEK_DAYS)
    with keeper.store(stale_ok=True) as store, keeper.ledger() as ledger:
        changes = recent_changes(keeper, store, ledger, days, CHANGES_SHOWN)
    return describe_changes(changes, keeper.settings.language, days)


def _with_flags(keeper: Keeper, command: str, raw_input: str) -> list[str]:
    language = keeper.settings.language
    dry_run = bool(_DRY_RUN.search(raw_input))
    text = _DRY_RUN.sub("", raw_input).strip()
    if _OTHER_FLAG.search(text) or (text and command in ("triage-run", "triage-purge", "triage-status")):
        raise UsageError("slash_arguments", command=command, text=text)
    if command == "triage-status":
        return describe_overview(overview(keeper), keeper.settings, language)
    if command == "triage-persona" and not text:
        with keeper.store() as store:
            return describe_personas(list_personas(store), language)
    run = _run_job(keeper, command, text, dry_run)
    follow_with_brief(run)
    at_terminal, here = (say(language, f"{place}.undo_hint", run=run.id) for place in ("run", "chat"))
    return [here if line == at_terminal else line for line in describe(run, language, LINES_SHOWN)]


def _run_job(keeper: Keeper, command: str, text: str, dry_run: bool) -> Run:
    named = _NAME_THEN_REST.fullmatch(text)
    name, rest = (named[1] or named[2] or named[3], named[4]) if named else ("", "")
    match command:
        case "triage-run":
            return triage(keeper, dry_run=dry_run)
        case "triage-purge":
            return purge(keeper, dry_run=dry_run)
        case "triage-undo":
            with keeper.ledger() as ledger:
                target = text or ledger.runs.last_undoable()
            if not target:
                raise KeeperError("no_run_to_undo")
            return undo(keeper, target, dry_run)
        case "triage-persona":
            return use_persona(keeper, text if rest else name, dry_run)
        case "triage-repersona":
            return rewrite_persona(keeper, name, rest, dry_run)
    raise UsageError("request_unreadable")
