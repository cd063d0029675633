"""The checks on the model."""

from collections.abc import Iterator

from jobs.core.errors import KeeperError
from jobs.engine.keeper import Keeper
from jobs.llm.client import Client
from jobs.llm.failures import ModelFailure
from jobs.reports.doctor.notes import Note, note


def configuration(keeper: Keeper) -> Iterator[Note]:
    yield note("ok", "model_untried" if keeper.settings.has_model else "note.model_offer")


def trial(keeper: Keeper) -> Iterator[Note]:
    if not keeper.settings.has_model:
        raise KeeperError("no_model")
    if reason := check_model(keeper):
        yield note("warning" if reason == "model_waiting" else "error", "model_failed", reason=reason)
    else:
        yield note("ok", "model")


def check_model(keeper: Keeper) -> str | None:
    """The reason why the model cannot be asked, if there is one."""
    client = Client(keeper)
    try:
        client.check({})
    except ModelFailure as failure:
        return client.reason_for(failure)
    return None
