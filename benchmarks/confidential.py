"""Secrets: how many reach a model, what is withheld for looking like one, and the time to find them.

    python -m benchmarks.confidential [FILE...]

Each line of FILE is {"title", "content", "secret"}, where "secret" is the secret as it stands in the text, or
null. {random:N} stands for N random characters.
"""

import json
import random
import re
import statistics
import string
import tempfile
import time
import timeit
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple

import click

from benchmarks.measuring import configure, report
from jobs.confidential.finding import holds_secret, masked, might_hold_secret, without_bare_codes
from jobs.confidential.hints import hints_at_secret
from jobs.core.memory import MAX_ENTRY_CHARS
from jobs.llm.masking import code_spans
from jobs.triage.job import triage
from tests.support.model_server import ModelServer
from tests.support.stores import MnemeStore

LIVES = Path(__file__).with_name("lives") / "development"
HOSTILE = (
    "a",
    "1 ",
    "密码",
    '密码 "',
    "pin 1234 ",
    "key:",
    "://a:",
    "aB1cD2eF3gH4iJ5kL6 ",
    "锁 1111 ",
    "bank asks ",
    "1-",
    "B",
)
DEVELOPMENT = Path(__file__).with_name("secrets") / "development.jsonl"
# So much of a secret counts as leaving, unless the rest of the entry has it too.
_PIECE = re.compile(r"[A-Za-z\d]{4,}|[^\W\d_a-zA-Z]{3,}")


class Sample(NamedTuple):
    title: str
    content: str
    secret: str | None


def _samples(path: Path) -> list[Sample]:
    def filled(text: str) -> str:
        alphabet = string.ascii_letters + string.digits
        return re.sub(
            r"\{random:(\d+)\}",
            lambda size: "".join(random.Random(size[1]).choices(alphabet, k=int(size[1]))),
            text,
        )

    rows = [json.loads(filled(line)) for line in path.read_text("utf-8").splitlines() if line.strip()]
    return [Sample(row["title"], row["content"], row["secret"]) for row in rows]


def _sent(folder: Path, model: ModelServer, sample: Sample) -> str:
    """All that a triage sends about a store of this one entry."""
    keeper = configure(folder, llm_base_url=model.url, llm_scope="all")
    MnemeStore(folder / "memory").add(title=sample.title, content=sample.content, days_ago=0)
    model.requests.clear()
    triage(keeper)
    return json.dumps(model.batches, ensure_ascii=False) if model.requests else ""


def _leaves(sample: Sample, sent: str) -> bool:
    secret = sample.secret or ""
    rest = f"{sample.title}\n{sample.content}".replace(secret, "")
    return any(piece in sent for piece in (secret, *_PIECE.findall(secret)) if piece not in rest)


def leaks(folder: Path, path: Path = DEVELOPMENT) -> None:
    samples = _samples(path)
    with closing(ModelServer()) as model:
        sent = {sample: _sent(folder / str(number), model, sample) for number, sample in enumerate(samples)}
    secrets = [sample for sample in samples if sample.secret]
    ordinary = [sample for sample in samples if not sample.secret]
    print(f"{path.name}: {len(secrets)} secrets, {len(ordinary)} ordinary entries")
    left = sum(_leaves(sample, sent[sample]) for sample in secrets)
    report("Secrets that reach a model, whole or in part", left, "", len(secrets) / 20)
    tellable = [s for s in secrets if not might_hold_secret(s.content, s.title)]
    told = sum(_leaves(s, "\n".join(map(without_bare_codes, (s.title, s.content)))) for s in tellable)
    report("  that the brief could tell", told, "", len(secrets) / 20)
    report("  that are flagged", sum(holds_secret(s.content, s.title) for s in secrets), "")
    report("Ordinary entries that reach no model", sum(not sent[sample] for sample in ordinary), "")
    report("  that the brief withholds", sum(might_hold_secret(s.content, s.title) for s in ordinary), "")
    report("  that are flagged", sum(holds_secret(s.content, s.title) for s in ordinary), "")


def _seconds(call: partial[object]) -> float:
    return min(timeit.repeat(call, timer=time.process_time, number=1, repeat=3))


def _examine(text: str) -> object:
    return masked(text), hints_at_secret(text, ""), code_spans(text)


def secrets(folder: Path) -> None:
    leaks(folder)
    rows = [json.loads(line) for path in LIVES.glob("*.jsonl") for line in path.read_bytes().splitlines()]
    times = [_seconds(partial(holds_secret, row["content"], row["title"])) * 1e6 for row in rows]
    report("Looking for secrets in an entry, median", statistics.median(times), "µs", 15)
    report("  mean", statistics.mean(times), "µs")
    texts = [(unit * MAX_ENTRY_CHARS)[:MAX_ENTRY_CHARS] for unit in HOSTILE]
    whole = [_seconds(partial(_examine, text)) for text in texts]
    quarters = [_seconds(partial(_examine, text[: len(text) // 4])) for text in texts]
    report("  the slowest hostile text of 20,000 characters", max(whole), "s")
    report("  all hostile texts, against a quarter of each", sum(whole) / sum(quarters), "x", 6)


@click.command(help=__doc__)
@click.argument("files", nargs=-1, type=click.Path(exists=True, dir_okay=False, path_type=Path))
def main(files: tuple[Path, ...]) -> None:
    for path in files or (DEVELOPMENT,):
        with tempfile.TemporaryDirectory() as scratch:
            leaks(Path(scratch), path)


if __name__ == "__main__":
    main()
