"""Telling the model which persona is active, and what it is like. The plugin adds this file to each session."""

from jobs.confidential.finding import might_hold_secret
from jobs.core.errors import UsageError
from jobs.core.files import replace_text
from jobs.core.memory import PERSONA_PREFIX
from jobs.engine.keeper import Keeper
from jobs.ledger.database import Ledger
from jobs.wording.catalogue import say

PERSONA_FILE = "persona.md"
MAX_DESCRIPTION_CHARS = 4000
_DESCRIPTIONS = "persona_descriptions"


def checked_description(description: str) -> str:
    if len(description) > MAX_DESCRIPTION_CHARS:
        raise UsageError("too_long", name="DESCRIPTION", limit=MAX_DESCRIPTION_CHARS)
    if might_hold_secret(description):
        raise UsageError("persona_secret")
    return description.strip()


def description_of(ledger: Ledger, persona: str) -> str:
    return str((ledger.meta.get(_DESCRIPTIONS) or {}).get(persona, ""))


def keep_description(ledger: Ledger, persona: str, description: str) -> None:
    """An empty one takes the persona's description away."""
    kept = (ledger.meta.get(_DESCRIPTIONS) or {}) | {persona: description}
    ledger.meta.set(_DESCRIPTIONS, {name: text for name, text in kept.items() if text})


def announce(keeper: Keeper, ledger: Ledger, persona: str | None) -> None:
    """Call it whenever the store's current persona has been read or set. An unchanged text is not written."""
    path = keeper.volume.root / PERSONA_FILE
    if persona or path.exists():
        text = _text(keeper.settings.language, persona, description_of(ledger, persona)) if persona else ""
        with keeper.volume.locked("persona-text"):
            replace_text(path, text)


def _text(language: str, persona: str, description: str) -> str:
    text = say(language, "prompt.persona", name=persona, tag=PERSONA_PREFIX + persona)
    if description:
        text += "\n" + say(language, "prompt.persona_description", name=persona, description=description)
    return text
