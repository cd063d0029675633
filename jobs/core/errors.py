"""Failures that a person can act on. The code is for logs; the wording names cause and remedy."""


class KeeperError(Exception):
    exit_code = 1

    def __init__(self, code: str, /, **values: object) -> None:
        super().__init__(code)
        self.code = code
        self.values = values
        self.logged = False
        # The id of a run that failed part-way, and how many changes of each action it had made.
        self.changes: tuple[str, dict[str, int]] | None = None


class UsageError(KeeperError):
    """Bad settings or arguments: trying again cannot help."""

    exit_code = 2


def as_keeper_error(error: Exception) -> KeeperError:
    if isinstance(error, KeeperError):
        return error
    if isinstance(error, OSError):
        return KeeperError(
            "file_error", path=error.filename or "", cause=error.strerror or type(error).__name__
        )
    # An unforeseen exception's message may quote a memory, so only its type travels.
    return KeeperError("internal", kind=type(error).__name__)
