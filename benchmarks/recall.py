"""The brief and recall: whether the agent is told what a message needs, and what that costs in time.

The texts are those of `prompt --message`. What mneme adds by itself is not counted.
"""

import json
import random
import sqlite3
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path
from statistics import mean, median

import click

from benchmarks.life import LIVES, TODAY, Row, read_life, save_life
from benchmarks.measuring import configure, report
from benchmarks.stores import Writer, make_store
from jobs.brief.index import Index, read_index
from jobs.brief.job import build_brief, refresh_brief
from jobs.brief.recall import terms_of
from jobs.brief.telling import brief_of, recall_of
from jobs.engine.keeper import Keeper
from jobs.triage.job import triage
from tests.support.plugin import node
from tests.support.stores import MnemeStore

MESSAGES = Path(__file__).with_name("messages")
# So much of an entry must be told, for its fact to count.
OPENING_CHARS = 80
PREFERENCES_PER_TOPIC = 10
TIMED_MESSAGES = 200


def needs_met(
    scratch: Path, messages: Path = MESSAGES / "development", lives: Path | None = None, **settings
) -> None:
    """Each life is triaged twice, as over two nights, and then told with a full brief and with a short one."""
    goals = {6000: 0.95, 1500: 0.85} if settings else {6000: 0.80, 1500: None}
    for path in sorted(messages.glob("*.jsonl")):
        folder, rows = scratch / path.stem, read_life((lives or LIVES / messages.name) / path.name)
        keeper, store = _on_the_day(configure(folder, **settings)), MnemeStore(folder / "memory", "0.6")
        save_life(rows, store)
        for _ in range(2):
            triage(keeper)
        asked = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
        for chars, goal in goals.items():
            index = _built(_on_the_day(configure(folder, brief_chars=chars, **settings)))
            figures = score_messages(index, store, rows, asked)
            limits = {"secrets told": 0, "old facts without the new": 1, "characters recalled": 1000}
            report(
                f"{path.stem}, brief of {chars}: needs met", figures.pop("needs met"), "", goal, at_least=True
            )
            for name, figure in figures.items():
                report(f"  {name}", figure, "", limits.get(name))


def score_messages(index: Index, store: MnemeStore, rows: list[Row], asked: list[dict]) -> dict[str, float]:
    visible = store.sql("SELECT id, content FROM memories WHERE NOT archived")
    openings = {row["id"]: _squeezed(row["content"])[:OPENING_CHARS] for row in visible}
    brief, recalled = brief_of(index).text, [recall_of(index, line["message"]).text for line in asked]
    met, misleading = Counter(), 0
    for line, recall in zip(asked, recalled, strict=True):
        text = _squeezed(brief + recall)
        told = [row for row in rows if row.id in openings and openings[row.id] in text]
        missing = set(line["needs"]) - {row.fact for row in told if row.state == "live"}
        misleading += any(row.by in missing for row in told)
        met[line["kind"]] += bool(line["needs"]) and not missing
    needing = Counter(line["kind"] for line in asked if line["needs"])
    sizes = [(bool(line["needs"]), len(recall)) for line, recall in zip(asked, recalled, strict=True)]
    return {
        "needs met": met.total() / needing.total(),
        **{f"of those {kind}": met[kind] / count for kind, count in sorted(needing.items())},
        "old facts without the new": misleading,
        "secrets told": sum(row.secret in brief + "".join(recalled) for row in rows if row.secret),
        "characters recalled": mean(size for is_needed, size in sizes if is_needed),
        "the same, where none is needed": mean([size for is_needed, size in sizes if not is_needed] or [0]),
    }


def prefeval(scratch: Path, folder: Path, **settings) -> None:
    """The first preferences of each topic go into one store, untitled. Each one's question should bring it up."""
    topics = sorted(folder.rglob("explicit_preference/*.json"))
    if not topics:
        raise click.UsageError(f"{folder} holds no explicit_preference/*.json")
    cases = [case for path in topics for case in json.loads(path.read_text("utf-8"))[:PREFERENCES_PER_TOPIC]]
    random.Random(1).shuffle(cases)
    keeper, store = configure(scratch, **settings), MnemeStore(scratch / "memory", "0.6")
    for number, case in enumerate(cases):
        store.add({"title": "", "content": case["preference"]}, days_ago=1 + number / 4)
    triage(keeper)
    index = _built(keeper)
    brief, recalled = brief_of(index).text, [recall_of(index, case["question"]).text for case in cases]
    met = [
        _squeezed(c["preference"]) in _squeezed(brief + text) for c, text in zip(cases, recalled, strict=True)
    ]
    report(f"PrefEval, {len(cases)} preferences in one store: told", mean(met), "", 0.55, at_least=True)
    report("  characters recalled", mean(map(len, recalled)), "", 1000)


def speed(scratch: Path, sizes: tuple[int, ...] = (3000, 10_000)) -> None:
    writer = Writer(seed=1)
    messages = [writer.body("zh" if number % 10 < 7 else "en", 40) for number in range(TIMED_MESSAGES)]
    for size in sizes:
        folder = scratch / str(size)
        keeper, store = configure(folder), make_store(folder / "memory", size)
        first_triage, first_brief = _cpu_seconds(triage, keeper), _cpu_seconds(build_brief, keeper)
        repeats = []
        for entry in Writer(seed=2).entries(3):
            store.add(entry)
            repeats.append(_cpu_seconds(refresh_brief, keeper))
        report(f"{size} entries: first brief, CPU", first_brief, "s")
        report("  the brief after one new entry, CPU", median(repeats), "s")
        report("  that, as a share of the first brief", median(repeats) / first_brief, "", 0.1)
        report("  that, as a share of the first triage", median(repeats) / first_triage, "", 0.1)
        script = Path(__file__).with_suffix(".mjs")
        timed = json.loads(
            subprocess.check_output([node(), script, keeper.volume.root], input=json.dumps(messages).encode())
        )
        fts5 = _fts5_lookup_ms(read_index(keeper.volume), messages)
        report("  FTS5's BM25, one lookup", fts5, "ms")
        report("  the plugin, one lookup", timed["lookupMs"], "ms", fts5)
        report("  the plugin, all that it does in a turn", timed["turnMs"], "ms")
        report("  loading the index", timed["loadMs"], "ms")
        report("  longest stall of the event loop", timed["stallMs"], "ms", 50)


def _fts5_lookup_ms(index: Index, messages: list[str]) -> float:
    """On the same words and terms, in memory, and without the time that it takes to find the terms."""
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("""CREATE VIRTUAL TABLE items USING fts5(words, tokenize="unicode61 tokenchars '#~|_'")""")
        db.executemany("INSERT INTO items VALUES (?)", [(item.words,) for item in index.items])
        db.execute("INSERT INTO items (items) VALUES ('optimize')")
        times = []
        for query in (" OR ".join(f'"{term}"' for term in terms_of(message)) for message in messages):
            began = time.perf_counter()
            db.execute("SELECT rowid FROM items(?) ORDER BY bm25(items) LIMIT 6", [query]).fetchall()
            times.append(time.perf_counter() - began)
    return median(times) * 1000


def _on_the_day(keeper: Keeper) -> Keeper:
    keeper.clock = lambda: TODAY
    return keeper


def _built(keeper: Keeper) -> Index:
    build_brief(keeper)
    return read_index(keeper.volume)


def _cpu_seconds(job, keeper: Keeper) -> float:
    began = time.process_time()
    job(keeper)
    return time.process_time() - began


def _squeezed(text: str) -> str:
    return "".join(text.split())


_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command()
@click.option("--messages", type=_FOLDER, default=MESSAGES / "development", help="A folder of messages.")
@click.option(
    "--lives", type=_FOLDER, help="Their lives, if not in the folder of the same name under lives/."
)
@click.option(
    "--prefeval", "prefeval_folder", type=_FOLDER, help="Score on this checkout of PrefEval instead."
)
@click.option("--model-url", help="An OpenAI-style endpoint that reads each entry. Its key is MODEL_API_KEY.")
@click.option("--model", help="The model's name there.")
@click.option("--key", envvar="MODEL_API_KEY", hidden=True)
def main(messages, lives, prefeval_folder, model_url, model, key) -> None:
    """Score the brief and recall. `python -m benchmarks recall-speed` times them."""
    named = {
        "llm_base_url": model_url,
        "llm_model": model,
        "llm_api_key": key,
        "llm_scope": "all",
        "llm_timeout_ms": 600_000,
    }
    settings = {name: value for name, value in named.items() if value} if model_url else {}
    with tempfile.TemporaryDirectory() as scratch:
        if prefeval_folder:
            prefeval(Path(scratch), prefeval_folder, **settings)
        else:
            needs_met(Path(scratch), messages, lives, **settings)


if __name__ == "__main__":
    main()
