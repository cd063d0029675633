"""What is broken, each thing once, with its cause and its fix."""

from dataclasses import dataclass

from jobs.core.health import Problem
from jobs.reports.status.overview import Overview
from jobs.wording.catalogue import say, setting_place
from jobs.wording.problems import describe_error, describe_problem, job_name

_FAILURES = ("job_failing", "run_failed")
_PARTS = {"store_vanished": "store", "brief_missing": "brief"}
_MODEL_SETTINGS = {
    "model_bad_key": "llmApiKey", "model_timeout": "llmTimeoutMs",
    "model_rejected": "llmModel", "model_missing": "llmModel",
    "model_server_error": "llmBaseUrl", "model_unreachable": "llmBaseUrl", "model_bad_url": "llmBaseUrl",
}  # fmt: skip


@dataclass(frozen=True)
class Trouble:
    text: str
    part: str = ""  # what can be tried again: a job's name, or "model"
    by_hand: bool = False  # a person's own run failed, which the runner does not repeat


def troubles(found: Overview, language: str) -> list[Trouble]:
    """A missing store fails every job that needs it, and is still one trouble."""
    listed = [Trouble(describe_error(error, language), part) for part, error in found.errors.items()]
    explained = {error.code for error in found.errors.values()}
    for problem in found.health.failures + found.health.warnings:
        if problem["code"] == "model_down":
            listed.append(_model(problem, language))
        elif problem["code"] not in _FAILURES:
            listed.append(Trouble(describe_problem(problem, language), _PARTS.get(problem["code"], "")))
        elif problem.get("reason") not in explained:
            listed.append(_failure(found, problem, language))
    return list({trouble.text: trouble for trouble in listed}.values())


def _model(problem: Problem, language: str) -> Trouble:
    text = describe_problem(problem, language)
    if key := _MODEL_SETTINGS.get(problem["reason"]):
        text = say(language, "status.with_setting", problem=text, place=setting_place(language, key))
    return Trouble(text, "model")


def _failure(found: Overview, problem: Problem, language: str) -> Trouble:
    job, by_hand = problem.get("job", ""), problem["code"] == "run_failed"
    run = found.failed_runs.get(job)
    if run and run.reason == problem.get("reason") and "error" in run.detail:
        text = say(
            language, "status.failed", job=job_name(language, job), error=run.detail["error"][language]
        )
        return Trouble(text, job, by_hand)
    return Trouble(describe_problem(problem, language), job, by_hand)
