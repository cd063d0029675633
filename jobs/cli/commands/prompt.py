"""`prompt`: what a new session is told."""

from collections.abc import Iterator
from contextlib import nullcontext, suppress
from dataclasses import asdict
from textwrap import indent

import click

from jobs.brief.job import refresh_brief
from jobs.cli.keeper_console import KeeperConsole
from jobs.core.errors import KeeperError
from jobs.diary.watch import DiaryWatch
from jobs.reports.prompt import Prompt, gather_prompt
from jobs.reports.summary import harmless, local_time, one_line


@KeeperConsole.command("prompt")
@click.option("--message", default="", help="Show what a new session that opens with this is told.")
def prompt_command(console: KeeperConsole, message: str) -> None:
    """Show what the agent is told in a new session. Secrets are masked."""
    keeper = console.keeper
    if keeper.settings.diary_dir:
        with suppress(KeeperError):  # the reminder then says that the diary is unavailable
            DiaryWatch(keeper).check()
    if keeper.settings.wants_store:
        refresh_brief(keeper)
    with keeper.store(stale_ok=True) if keeper.settings.wants_store else nullcontext() as store:
        prompt = gather_prompt(store, keeper.volume, message)
    if store:
        console.warn_if_stale(store)
    lines = list(_describe_texts(console, prompt))
    if store and message and all(text.name != "recall" for text in prompt.texts):
        lines.append("\n  " + console.say("prompt_text.no_recall"))
    if store:
        lines += ["", *_describe_entries(console, prompt)]
    console.show(asdict(prompt) | {"entry_chars": prompt.entry_chars, "text_chars": prompt.text_chars}, lines)


def _describe_texts(console: KeeperConsole, prompt: Prompt) -> Iterator[str]:
    yield console.say("prompt_text.total" if prompt.texts else "prompt_text.none", chars=prompt.text_chars)
    for text in prompt.texts:
        yield "\n  " + console.say(f"prompt_text.{text.name}", chars=text.chars)
        yield indent(harmless(text.text), "    ")


def _describe_entries(console: KeeperConsole, prompt: Prompt) -> Iterator[str]:
    if prompt.entries_seen_at is None:
        yield console.say("prompt_text.mneme_unknown")
        return
    when = local_time(console.keeper.settings, prompt.entries_seen_at)
    yield console.say("prompt_text.mneme", when=when, count=len(prompt.entries))
    for entry in prompt.entries:
        yield f"  {one_line(entry.id[:8])}  {one_line(entry.title)}"
