"""`/triage-model`: choosing DSH's model or none, and saying what a model is sent."""

from jobs.core.errors import UsageError
from jobs.engine.keeper import Keeper
from jobs.settings.load import save
from jobs.settings.schema import Settings
from jobs.wording.catalogue import say


def choose_model(keeper: Keeper, text: str) -> list[str]:
    """With no text, it changes nothing."""
    choice = text.lower()
    if choice not in ("", "dsh", "none"):
        raise UsageError("slash_model")
    if choice and (edits := _edits(keeper, choice)):
        keeper.configuration = save(keeper.volume, edits)
        keeper.log.emit("settings.saved", keys=sorted(edits))
    settings, state = keeper.settings, _state(keeper.settings)
    keys = [f"chat.model_is_{state}"]
    if choice != "none":
        keys += ["note.model_sends", "chat.model_limit"]
    keys.append("chat.model_turn_off" if state == "dsh" else "chat.model_turn_on")
    return [say(settings.language, key, requests=settings.llm_daily_requests) for key in keys]


def _edits(keeper: Keeper, choice: str) -> dict[str, object]:
    settings, edits = keeper.settings, dict[str, object]()
    provider = "dsh" if choice == "dsh" else "endpoint"
    # Even the default is saved, since a person who has said no is not offered the model again.
    if settings.llm_provider != provider or keeper.configuration.sources["llmProvider"] == "default":
        edits["llmProvider"] = provider
    if choice == "dsh" and not settings.llm_fallback:
        edits["llmFallback"] = None
    # Otherwise "none" would hand the memories to the person's own endpoint.
    if choice == "none" and settings.has_endpoint and settings.llm_fallback:
        edits["llmFallback"] = False
    return edits


def _state(settings: Settings) -> str:
    if settings.triage_asks_model:
        return settings.llm_provider
    return "for_personas" if settings.has_model else "none"
