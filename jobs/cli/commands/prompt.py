"""`prompt`: what the model is given on each turn."""

from collections.abc import Iterator
from contextlib import nullcontext, suppress
from dataclasses import asdict
from textwrap import indent

import click

from jobs.brief.job import refresh_brief
from jobs.cli.keeper_console import KeeperConsole
from jobs.core.errors import KeeperError
from jobs.diary.watch import DiaryWatch
from jobs.reports.prompt import Prompt, estimate_prompt, told_memories
from jobs.reports.status.words import local_time
from jobs.reports.summary import harmless, one_line


@KeeperConsole.command("prompt")
@click.option("--message", default="", help="Show what a new session that opens with this is told.")
def prompt_command(console: KeeperConsole, message: str) -> None:
    """Show what mneme would inject, and what dsh-keeper adds. Secrets are masked."""
    keeper = console.keeper
    if keeper.settings.diary_dir:
        with suppress(KeeperError):  # the reminder then says that the diary is unavailable
            DiaryWatch(keeper).check()
    with keeper.store(stale_ok=True) if keeper.settings.wants_store else nullcontext() as store:
        prompt = estimate_prompt(store, keeper.volume)
    if store:
        refresh_brief(keeper)
        prompt.texts[:0] = told_memories(keeper.volume, message)
    lines = list(_describe_entries(console, prompt)) if store else []
    if store and store.stale:
        lines.insert(0, console.say("prompt.from_copy", when=local_time(keeper.settings, store.copied_at)))
    sizes = {"entry_chars": prompt.entry_chars, "text_chars": prompt.text_chars}
    console.show(asdict(prompt) | sizes, [*lines, *_describe_texts(console, prompt)])


def _describe_entries(console: KeeperConsole, prompt: Prompt) -> Iterator[str]:

    yield console.say("prompt.entries", count=len(prompt.entries), chars=prompt.entry_chars)
    yield console.say("prompt.estimate")
    for entry in prompt.entries:
        yield f"\n  {one_line(entry.id[:8])}  {one_line(entry.type)} {entry.importance}  {one_line(entry.title)}"
        yield indent(harmless(entry.text), "    ")
    if prompt.preferences_left_out:
        yield "\n" + console.say("prompt.left_out", count=prompt.preferences_left_out)
    yield ""


def _describe_texts(console: KeeperConsole, prompt: Prompt) -> Iterator[str]:

    yield (
        console.say("prompt.texts", chars=prompt.text_chars)
        if prompt.texts
        else console.say("prompt.no_texts")
    )
    for text in prompt.texts:
        yield "\n  " + console.say(f"prompt_text.{text.name}", chars=text.chars)
        yield indent(harmless(text.text), "    ")
