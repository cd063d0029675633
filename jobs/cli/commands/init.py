"""`init`: find, ask, show the plan, carry it out, and check the result."""

import time
from contextlib import suppress
from dataclasses import asdict

import click

from jobs.brief.index import read_index
from jobs.brief.job import refresh_brief
from jobs.brief.telling import brief_of
from jobs.cli.commands.doctor import describe_findings
from jobs.cli.console import dry_run_option
from jobs.cli.init_questions import Interview
from jobs.cli.keeper_console import KeeperConsole
from jobs.core.errors import KeeperError, UsageError
from jobs.core.install import in_image
from jobs.core.log import Log
from jobs.engine.keeper import Keeper
from jobs.reports.doctor.examination import examine
from jobs.settings.load import load
from jobs.settings.mneme_folder import has_store
from jobs.setup.dsh_plugins import home_patch
from jobs.setup.plan import Plan, make_plan
from jobs.wording.problems import describe_error

BRIEF_LINES_SHOWN = 12
_START_SECONDS = 20
_SERVICE_STEPS = ("login", "restart")


@KeeperConsole.command("init")
@click.option(
    "--yes", "takes_defaults", is_flag=True, help="Ask nothing, and take each default. It chooses no model."
)
@click.option("--diary", metavar="FOLDER", help="The diary folder. It is made if need be.")
@click.option("--model", type=click.Choice(["dsh", "none"]), help="Whether DSH's own model may help.")
@click.option("--backup", metavar="FOLDER", help="The folder for nightly backups. It is made if need be.")
@click.option("--login/--no-login", default=None, help="Whether to start the runner now, and at each login.")
@dry_run_option
def init_command(
    console: KeeperConsole,
    takes_defaults: bool,
    diary: str | None,
    model: str | None,
    backup: str | None,
    login: bool | None,
    dry_run: bool,
) -> None:
    """Set a native install up. It shows what it will do first, and can be run again."""
    if in_image():
        raise UsageError("init_in_image")
    if console.as_json and not (takes_defaults or dry_run):
        raise UsageError("init_unanswered")
    interview = Interview(console, Keeper(load(), Log()), takes_defaults or dry_run)
    interview.store()
    interview.old_plugins()
    interview.language()
    interview.folder("diaryDir", diary)
    interview.model(model)
    interview.folder("backupDir", backup)
    service = interview.service(login)
    plan = make_plan(interview.keeper.configuration, interview.wanted, service, interview.runner_is_up())

    _show_plan(interview, plan)
    report = {"steps": [{"step": step.code, **step.facts} for step in plan.steps], "dry_run": dry_run}
    if dry_run or (plan.steps and not interview.agrees("init.ask_go", True)):
        console.show(report, [*_row_by_hand(console, plan), console.say("init.nothing_changed")])
        return
    failures = _carry_out(interview, plan)
    findings = examine(console.keeper, language=console.language)
    index = read_index(console.keeper.volume)
    brief = brief_of(index).text if index else ""
    interview.print(["", console.say("init.doctor"), *describe_findings(console, findings), ""])
    if brief:
        interview.print([console.say("init.brief"), "", *_first_lines(brief), ""])
    failures += _row_by_hand(console, plan)
    report |= {"failures": failures, "doctor": [asdict(finding) for finding in findings], "brief": brief}
    console.show(report, [*failures, *_last_words(interview, plan)])
    if failures:
        raise SystemExit(1)


def _show_plan(interview: Interview, plan: Plan) -> None:
    say = interview.console.say
    for key, facts in plan.remarks:
        interview.tell(key, **facts)
    steps = ["  - " + say(f"init.step_{step.code}", **step.facts) for step in plan.steps]
    interview.print(["", say("init.plan" if steps else "init.nothing_to_do"), *steps])
    if plan.has("row_added", "row_in_new_file") and interview.keeper.settings.brief_chars:
        interview.tell("init.what_follows")


def _carry_out(interview: Interview, plan: Plan) -> list[str]:
    """Returns what went wrong with the service. The runner comes last, so that the brief need not wait for it."""
    console = interview.console
    interview.keeper.volume.prepare()
    for step in plan.steps:
        if step.code not in _SERVICE_STEPS:
            step.take()
    if has_store(console.keeper.settings.memory_dir):
        with suppress(KeeperError):  # the checks that follow say why
            refresh_brief(console.keeper)
    try:
        for step in plan.steps:
            if step.code in _SERVICE_STEPS:
                step.take()
                _wait_for_runner(interview)
    except KeeperError as error:
        return [describe_error(error, console.language)]
    return []


def _wait_for_runner(interview: Interview) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while not interview.runner_is_up():
        if time.monotonic() > deadline:
            raise KeeperError("login_silent")
        time.sleep(0.2)


def _first_lines(brief: str) -> list[str]:
    lines = brief.splitlines()
    return [f"    {line}" for line in lines[:BRIEF_LINES_SHOWN] + ["…"] * (len(lines) > BRIEF_LINES_SHOWN)]


def _row_by_hand(console: KeeperConsole, plan: Plan) -> list[str]:
    if plan.row_by_hand is None:
        return []
    error, lines = plan.row_by_hand
    problem = describe_error(error, console.language)
    return [console.say("init.row_by_hand", problem=problem, path=home_patch(), lines=lines)]


def _last_words(interview: Interview, plan: Plan) -> list[str]:
    keys = []
    if not interview.runner_is_up():
        keys.append("init.start_runner")
    elif plan.has("settings_file", "settings_saved") and not plan.has(*_SERVICE_STEPS):
        keys.append("init.restart_runner")
    needs_restart = plan.row_by_hand or plan.has("plugin_copy", "row_added", "row_in_new_file", "row_updated")
    keys.append("init.restart_dsh" if needs_restart else "init.done")
    return [interview.console.say(key) for key in keys]
