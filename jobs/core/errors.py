"""Failures that a person can act on. The code is for logs; the wording names cause and remedy."""

import sqlite3

from jobs.wording.catalogue import catalogue, say


class KeeperError(Exception):
    exit_code = 1

    def __init__(self, code: str, /, **values: object) -> None:
        super().__init__(code)
        self.code = code
        self.values = values
        self.logged = False
        # The id of a run that failed part-way, and how many changes of each action it had made.
        self.changes: tuple[str, dict[str, int]] | None = None

    def describe(self, language: str) -> str:
        values = {
            name: _sqlite_cause(language, value) if isinstance(value, sqlite3.Error) else value
            for name, value in self.values.items()
        }
        text = say(language, f"error.{self.code}", **values)
        if self.changes is None:
            return text
        run, counts = self.changes
        made = (f"{say(language, f'action.{action}')} {count}" for action, count in counts.items())
        return say(
            language,
            "run.failed_after",
            error=text,
            run=run,
            counts=say(language, "run.separator").join(made),
        )

    def __str__(self) -> str:
        return self.describe("en")


class UsageError(KeeperError):
    """Bad settings or arguments: trying again cannot help."""

    exit_code = 2


def _sqlite_cause(language: str, error: sqlite3.Error) -> str:
    """From the error's code alone, since SQLite's message can quote a memory."""
    name = getattr(error, "sqlite_errorname", type(error).__name__)
    return catalogue(language).get("cause." + "_".join(name.split("_")[:2]), name)


def as_keeper_error(error: Exception) -> KeeperError:
    if isinstance(error, KeeperError):
        return error
    if isinstance(error, OSError):
        return KeeperError(
            "file_error", path=error.filename or "", cause=error.strerror or type(error).__name__
        )
    # An unforeseen exception's message may quote a memory, so only its type travels.
    return KeeperError("internal", kind=type(error).__name__)
