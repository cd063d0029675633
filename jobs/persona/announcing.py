"""Telling the model which persona is active. The plugin adds this file to each session."""

from jobs.core.files import replace_text
from jobs.core.memory import PERSONA_PREFIX
from jobs.engine.keeper import Keeper
from jobs.wording.catalogue import say

PERSONA_FILE = "persona.md"


def announce(keeper: Keeper, persona: str | None) -> None:
    """Call it whenever the store's current persona has been read or set. An unchanged text is not written."""
    path = keeper.volume.root / PERSONA_FILE
    if persona or path.exists():
        text = persona and say(
            keeper.settings.language, "prompt.persona", name=persona, tag=PERSONA_PREFIX + persona
        )
        with keeper.volume.locked("persona-text"):
            replace_text(path, text or "")
