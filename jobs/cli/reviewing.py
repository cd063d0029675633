"""Review in a terminal: drawing a case, and asking for its answer."""

from collections.abc import Iterable

import click
from rich.console import Console as Terminal
from rich.table import Table
from rich.text import Text

from jobs.cli.keeper_console import KeeperConsole
from jobs.confidential.entries import masked_memory
from jobs.core.errors import KeeperError
from jobs.reports.summary import harmless, local_time
from jobs.review.offers import merged_preview
from jobs.review.phrases import in_words, lettered, typed_answers
from jobs.review.settling import settle_all
from jobs.triage.planning.cases import Case, ReviewAnswer
from jobs.wording.catalogue import catalogue, explain
from jobs.wording.problems import describe_error


def drawn(console: KeeperConsole, case: Case) -> str:
    heading = explain(console.language, case.reason) + (
        console.say("review.in_prompt") if case.in_prompt else ""
    )
    caption = case.suggestion and console.say(
        "review.suggested", answer=in_words(console.language, case, case.suggestion)
    )
    table = Table(
        title=Text(heading), caption=Text(caption or ""), title_justify="left", caption_justify="left",
        show_header=False, show_lines=True, expand=True,
    )  # fmt: skip
    table.add_column(overflow="fold", ratio=1)
    for letter, memory, saved in lettered(case):
        facts = console.say(
            "review.entry",
            day=local_time(console.keeper.settings, saved)[:10],
            type=catalogue(console.language).get(f"type.{memory.type}", memory.type),
            importance=memory.importance,
        )
        shown = masked_memory(memory)
        table.add_row(Text(harmless(f"{letter}  {memory.id}  {facts}\n{shown.title}\n{shown.content}")))
    terminal = Terminal()
    with terminal.capture() as captured:
        terminal.print(table)
    return captured.get()


def ask_about(console: KeeperConsole, cases: Iterable[Case]) -> None:
    for case in cases:
        click.echo(drawn(console, case))
        answers = typed_answers(case)
        for words, answer in answers.items():
            click.echo(f"  {words:14}{in_words(console.language, case, answer)}")
        typed = click.prompt(
            console.say("review.prompt"),
            "skip",
            type=click.Choice([*answers, "skip", "quit"]),
            show_choices=False,
        )
        if typed == "quit":
            return
        if typed != "skip" and _is_confirmed(console, case, answers[typed]):
            try:
                console.show_run(settle_all(console.keeper, [answers[typed]]))
            except KeeperError as error:  # an earlier answer may have settled this case too
                click.echo(describe_error(error, console.language))


def _is_confirmed(console: KeeperConsole, case: Case, answer: ReviewAnswer) -> bool:
    if answer.verb != "merge":
        return True
    merged = masked_memory(merged_preview(case, answer))
    click.echo(harmless(f"\n{merged.title}\n{merged.content}\n"))
    return click.confirm(console.say("review.confirm_merge"), default=True)
