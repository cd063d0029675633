import tempfile
from pathlib import Path

import click

from benchmarks import (
    backup,
    confidential,
    footprint,
    pages,
    quality,
    recall,
    removing,
    safety,
    search,
    through_plugin,
    triage,
)

PARTS = {
    "quality": quality.scores,
    "lives": quality.lives,
    "recall": recall.needs_met,
    "recall-speed": recall.speed,
    "triage": triage.at_scale,
    "repeated": triage.repeated,
    "incremental": triage.incremental,
    "long": triage.long_entries,
    "lock": triage.lock_times,
    "plugin": through_plugin.through_plugin,
    "safety": safety.safety_net,
    "secrets": confidential.secrets,
    "removing": removing.erasing_and_vanishing,
    "backup": backup.against_tar,
    "search": search.among_many,
    "diary": footprint.diary,
    "idle": footprint.idle,
    "pages": pages.pages,
}


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option(
    "--store",
    type=click.Path(exists=True, path_type=Path),
    help="Time triage on copies of this memory folder.",
)
def main(parts: tuple[str, ...], store: Path | None) -> None:
    """Measure dsh-keeper against its goals. With no PARTS, all of them."""
    for part in parts or ([] if store else PARTS):
        with tempfile.TemporaryDirectory() as scratch:
            PARTS[part](Path(scratch))
    if store:
        with tempfile.TemporaryDirectory() as scratch:
            triage.against_baseline(Path(scratch), store)


main()
