"""`diary check`, `init`, `rename`, `verdict` and `import`."""

from typing import BinaryIO

import click

from jobs.cli.keeper_console import KeeperConsole
from jobs.core.errors import KeeperError, UsageError
from jobs.diary.rename import apply_renames, plan_renames
from jobs.diary.setup import add_first_files
from jobs.diary.state import MAX_STATE_BYTES
from jobs.diary.texts import host_path
from jobs.diary.watch import DiaryWatch
from jobs.reports.status.diary import diary_status
from jobs.reports.status.words import describe_diary
from jobs.reports.summary import harmless, one_line

_DOUBTS = ("name_taken", "ambiguous_date", "wrong_weekday")


@KeeperConsole.command("check")
def check_command(console: KeeperConsole) -> None:
    """Look at the diary now, and show the reminder."""
    diary = diary_status(console.keeper, DiaryWatch(console.keeper))
    reminder = ["", harmless(diary["reminder"])] if diary["reminder"] else []
    console.show(diary, describe_diary(diary, console.keeper.settings, console.language) + reminder)


@KeeperConsole.command("init")
def init_command(console: KeeperConsole) -> None:
    """Create a first entry and the who-page. It never overwrites."""
    created = add_first_files(console.keeper)
    paths = [host_path(console.keeper.settings, name) for name in created]
    console.show(
        {"created": created},
        [console.say("diary.created", name=path) for path in paths]
        or [console.say("diary.nothing_to_create")],
    )


@KeeperConsole.command("rename")
@click.option("--apply", "applying", is_flag=True, help="Back the files up, then rename them.")
def rename_command(console: KeeperConsole, applying: bool) -> None:
    """Preview proper names for files such as 2026-11-3.md."""
    plan, backup = apply_renames(console.keeper) if applying else (plan_renames(console.keeper), None)
    lines = [f"{one_line(old, 200)} -> {one_line(new, 200)}" for old, new in plan.renames.items()]
    lines += [
        console.say("diary.left_alone", name=one_line(name, 200), reason=reason)
        for name, reason in plan.refused.items()
    ]
    key = "diary.renamed" if backup else "diary.rename_preview" if plan.renames else "diary.nothing_to_rename"
    lines.append(console.say(key, count=len(plan.renames), backup=backup))
    console.show({"renames": plan.renames, "refused": plan.refused, "backup": backup}, lines)
    if applying and (count := sum(why in _DOUBTS for why in plan.refused.values())):
        if console.as_json:  # the document has said so already
            raise SystemExit(1)
        raise KeeperError("rename_refused", count=count)


@KeeperConsole.command("verdict")
@click.argument("verdict")
@click.argument("reason")
@click.option("--label", help="With `yes`, the name of the relation that it confirms.")
def verdict_command(console: KeeperConsole, verdict: str, reason: str, label: str | None) -> None:
    """Record a verdict (yes, not-yet, broken or unsure) on the diary as it is now."""
    try:
        view = DiaryWatch(console.keeper).record_verdict(verdict, reason, label)
    except KeeperError as error:
        raise UsageError(error.code, **error.values) if error.code.startswith("verdict_") else error from None
    console.show(view.state.values, [console.say("diary.recorded")])


@KeeperConsole.command("import")
@click.argument("file", type=click.File("rb"))
@click.option("--replace", is_flag=True, help="Set the present state.json aside first.")
def import_command(console: KeeperConsole, file: BinaryIO, replace: bool) -> None:
    """Take over the old diary plugin's state.json. `-` reads standard input."""
    view = DiaryWatch(console.keeper).import_state(file.read(MAX_STATE_BYTES + 1), replace)
    console.show(view.state.values, [console.say("diary.imported")])


diary_command = click.Group(
    "diary",
    [check_command, init_command, rename_command, verdict_command, import_command],
    help="Work with the diary.",
)
