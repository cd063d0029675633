"""`review`."""

import sys

import click

from jobs.cli.keeper_console import KeeperConsole
from jobs.cli.reviewing import ask_about, drawn
from jobs.confidential.entries import masked_memory
from jobs.ledger.queue import KINDS
from jobs.review.backlog import backlog
from jobs.review.settling import settle_all
from jobs.triage.planning.cases import Case, ReviewAnswer

_GROUP_FLAGS = ("--merge", "--supersede", "--distinct")


class _TakingGroups(click.Command):
    """click gives an option a fixed number of values, so the ids after a group's flag are joined into one."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        words: list[str] = []
        for word in args:
            flag, _, first_id = word.partition("=")
            if flag in _GROUP_FLAGS and first_id:
                words += flag, first_id
            elif len(words) > 1 and words[-2] in _GROUP_FLAGS and not word.startswith("-"):
                words[-1] += f" {word}"
            else:
                words.append(word)
        return super().parse_args(ctx, words)


@KeeperConsole.command("review", _TakingGroups)
@click.option("--keep", metavar="ID", multiple=True, help="Leave this entry where it is.")
@click.option("--move", metavar="ID", multiple=True, help="Make this entry a project memory.")
@click.option("--archive", metavar="ID", multiple=True, help="Archive this entry.")
@click.option("--forget", metavar="ID", multiple=True, help="Hide this entry from the agent.")
@click.option(
    "--merge", metavar="ID... INTO_ID", multiple=True, help="The same fact: merge them into the last."
)
@click.option("--supersede", metavar="OLD_ID... NEW_ID", multiple=True, help="The last replaces the others.")
@click.option("--distinct", metavar="ID ID...", multiple=True, help="These are all true, and no duplicates.")
@click.option("--list", "list_only", is_flag=True, help="List the cases, and ask nothing.")
@click.option("--all", "everything", is_flag=True, help="Also take entries that are merely unclear.")
@click.option("--kind", type=click.Choice(KINDS), help="Only cases of this kind.")
def review_command(
    console: KeeperConsole,
    list_only: bool,
    everything: bool,
    kind: str | None,
    **answers: tuple[str, ...],
) -> None:
    """List what triage left open, and settle it. Several answers can be given at once."""
    given = []
    for verb, values in answers.items():
        for ids in (value.split() for value in values):
            into = ids.pop() if verb in ("merge", "supersede") and ids else ""
            given.append(ReviewAnswer(verb, tuple(ids), into))
    if given:
        console.show_run(settle_all(console.worker, given))
        return
    found = backlog(console.keeper, kind=kind or "", everything=everything)
    if found.cases and sys.stdin.isatty() and sys.stdout.isatty() and not (list_only or console.as_json):
        ask_about(console, found.cases)
        return
    lines = [] if console.as_json else [drawn(console, case) for case in found.cases]
    lines.append(console.say("run.review_flags" if found.cases else "run.review_empty", count=found.total))
    if found.kinds["unclear"] and not (everything or kind):
        lines.append(console.say("review.unclear_left", count=found.kinds["unclear"]))
    console.show(list(map(_as_json, found.cases)), lines)


def _as_json(case: Case) -> dict[str, object]:
    fields = "id", "type", "title", "content", "importance", "tags"
    entries = [
        {name: getattr(masked_memory(memory), name) for name in fields} | {"saved": case.saved(memory)}
        for memory in case.members
    ]
    answer = case.suggestion
    return {
        "reason": case.reason,
        "kind": case.kind,
        "in_prompt": case.in_prompt,
        "entries": entries,
        "suggestion": answer and {"answer": answer.verb, "ids": answer.ids, "into": answer.into or None},
    }
