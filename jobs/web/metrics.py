"""Prometheus metrics. Counters live in the ledger, so they survive restarts and count commands too."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import get_args

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from jobs.brief.index import read_summary
from jobs.core.clock import from_iso, to_ms
from jobs.core.errors import KeeperError
from jobs.core.health import assess_health
from jobs.core.memory import Action
from jobs.schedule import JOBS
from jobs.web.context import Live


def _family(name: str, text: str, labels: str, values: Mapping[str, float]) -> Metric:
    """`labels` and the keys of `values` are separated by spaces."""
    kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
    family = kind(f"keeper_{name}", text, labels=labels.split())
    for key, value in values.items():
        family.add_metric(key.split(), value)
    return family


class KeeperCollector(Collector):
    def __init__(self, running: Live) -> None:
        self._running, self._keeper = running, running.keeper

    def collect(self) -> Iterator[Metric]:
        # A part that cannot be read is left out; `keeper_health` says why.
        for part in self._runner, self._ledger, self._store, self._brief, self._diary:
            with suppress(KeeperError, OSError):
                yield from part()

    def _runner(self) -> Iterator[Metric]:
        status = self._running.status()
        health = assess_health(status, to_ms(self._keeper.clock()))
        states = {state: float(state == health.state) for state in ("healthy", "degraded", "unhealthy")}
        yield _family("health", "1 for the runner's present state.", "state", states)
        yield _family(
            "warning", "1 for each present warning.", "code", {w["code"]: 1 for w in status["warnings"]}
        )
        waiting = {job: 1 for job, state in status["jobs"].items() if state["result"] == "waiting"}
        yield _family("waiting", "1 for each job that waits for DSH.", "task", waiting)
        successes = {
            job: state["lastSuccessMs"] / 1000
            for job, state in status["jobs"].items()
            if state["lastSuccessMs"]
        }
        # Not `job`: Prometheus keeps that label for the scrape.
        yield _family("last_success_timestamp_seconds", "When each job last succeeded.", "task", successes)

    def _ledger(self) -> Iterator[Metric]:
        with self._keeper.ledger() as ledger:
            totals = ledger.meta.totals
            durations = {
                job.name: (run.duration_ms or 0) / 1000
                for job in JOBS
                if (run := ledger.runs.latest(job.name))
            }
            # A counter that starts at zero lets an alert see its first rise.
            runs = {f"{job.name} {result}": 0.0 for job in JOBS for result in ("ok", "failed")}
            families = [
                _family("runs_total", "Finished runs.", "task result", runs | totals("runs")),
                _family("run_seconds_total", "Time spent in runs.", "task", totals("run_seconds")),
                _family("last_run_duration_seconds", "How long the last run took.", "task", durations),
                _family(
                    "decisions_total",
                    "Decisions made.",
                    "action",
                    dict.fromkeys(get_args(Action), 0.0) | totals("decisions"),
                ),
                _family(
                    "review_backlog",
                    "Cases that wait for review.",
                    "",
                    {"": ledger.seen.backlog()},
                ),
                _family("secrets", "Visible entries that hold a secret.", "", {"": ledger.seen.secrets()}),
                _family(
                    "model_requests_total",
                    "Requests to the model.",
                    "result",
                    {"ok": 0.0, "failed": 0.0} | totals("model_requests"),
                ),
                _family(
                    "model_tokens_total",
                    "Tokens that the model reported.",
                    "kind",
                    {"prompt": 0.0, "completion": 0.0} | totals("model_tokens"),
                ),
            ]
        yield from families

    def _store(self) -> Iterator[Metric]:
        if self._keeper.settings.wants_store:
            with self._keeper.store(stale_ok=True) as store:
                counts = store.counts()
            yield _family("entries", "Entries in the store.", "state", counts)

    def _brief(self) -> Iterator[Metric]:
        if (summary := read_summary(self._keeper.volume)) and (built := from_iso(summary.built_at)):
            entries = {
                "in_brief": summary.brief_entries,
                "left_out": summary.left_out,
                "recallable": summary.entries,
                "withheld": summary.withheld,
            }
            yield _family("brief_entries", "Entries by how they are told.", "state", entries)
            yield _family("brief_characters", "The size of the brief.", "", {"": summary.brief_chars})
            yield _family("brief_built_timestamp_seconds", "When it was built.", "", {"": built.timestamp()})

    def _diary(self) -> Iterator[Metric]:
        if self._keeper.settings.diary_dir:
            pending = bool(self._running.watch.check().changed)
            yield _family("reminder_pending", "1 while a reminder waits for its verdict.", "", {"": pending})
