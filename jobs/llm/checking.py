"""Trying the model for `doctor`. It sends no memory, and records nothing."""

from jobs.engine.keeper import Keeper
from jobs.llm.client import Client
from jobs.llm.failures import ModelFailure


def check_model(keeper: Keeper) -> str | None:
    """The reason why the model cannot be asked, if there is one."""
    client = Client(keeper)
    try:
        client.check({})
    except ModelFailure as failure:
        return client.reason_for(failure)
    return None
