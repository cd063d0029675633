"""The diary wizard: check the folder, put names right, or start a diary."""

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from jobs.core.errors import KeeperError
from jobs.diary.rename import apply_renames, plan_renames
from jobs.diary.setup import add_first_files, missing_first_files
from jobs.diary.texts import host_path
from jobs.web.context import live, words
from jobs.web.notices import Notice, tell

blueprint = Blueprint("setup", __name__)


@blueprint.get("/setup")
def show() -> ResponseReturnValue:
    keeper = live().keeper
    diary = plan = problem = None
    try:
        plan = plan_renames(keeper)
        diary = live().watch.check().diary
    except KeeperError as error:
        problem = error
    folder = host_path(keeper.settings) if keeper.settings.diary_dir else None
    missing, refusal = [], None
    try:
        missing = missing_first_files(keeper)
    except KeeperError as error:
        refusal = error
    return render_template(
        "setup.html", folder=folder, diary=diary, plan=plan, problem=problem, missing=missing, refusal=refusal
    )


@blueprint.post("/setup/rename")
def rename() -> ResponseReturnValue:
    plan, backup = apply_renames(live().keeper, request.form["plan"])
    return _done(
        [words("diary.renamed", count=len(plan.renames), backup=backup)]
        if backup
        else [words("diary.nothing_to_rename")]
    )


@blueprint.post("/setup/start")
def start() -> ResponseReturnValue:
    created = add_first_files(live().keeper)
    return _done(
        [words("diary.created", name=name) for name in created] or [words("diary.nothing_to_create")]
    )


def _done(messages: list[str]) -> ResponseReturnValue:
    tell(Notice(messages))
    live().changed()
    return redirect(url_for("setup.show"), 303)
