"""Errors and health problems, in words."""

import sqlite3

from jobs.core.errors import KeeperError
from jobs.core.health import Health, Problem
from jobs.wording.catalogue import catalogue, say


def describe_error(error: KeeperError, language: str) -> str:
    values = {
        name: _sqlite_cause(language, value) if isinstance(value, sqlite3.Error) else value
        for name, value in error.values.items()
    }
    if "cause_key" in values:
        values["cause"] = say(language, str(values["cause_key"]), **values)
    text = say(language, f"error.{error.code}", **values)
    if error.changes is None:
        return text
    run, counts = error.changes
    return say(language, "run.failed_after", error=text, run=run, counts=counted(language, counts))


def counted(language: str, counts: dict[str, int]) -> str:
    parts = [f"{say(language, f'action.{action}')} {count}" for action, count in counts.items()]
    return say(language, "run.separator").join(parts) or say(language, "run.nothing")


def describe_health(health: Health, language: str) -> list[str]:
    return [describe_problem(found, language) for found in health.failures + health.warnings + health.notices]


def describe_problem(problem: Problem, language: str) -> str:
    job = {"job": job_name(language, problem["job"])} if "job" in problem else {}
    try:
        return say(language, f"warning.{problem['code']}", **problem | job)
    except KeyError:  # a runner of another release wrote it
        return problem["code"]


def job_name(language: str, job: str) -> str:
    """A job of another release stands for itself."""
    return catalogue(language).get(f"job.{job}", job)


def _sqlite_cause(language: str, error: sqlite3.Error) -> str:
    """From the error's code alone, since SQLite's message can quote a memory."""
    name = getattr(error, "sqlite_errorname", type(error).__name__)
    return catalogue(language).get("cause." + "_".join(name.split("_")[:2]), name)
