"""An entry's title, once its text has changed."""

from jobs.confidential.finding import MASK, masked_entry
from jobs.core.memory import Memory
from jobs.language.matching import terms_of

_MADE_TITLE_CHARS = 40


def title_for(memory: Memory, text: str) -> str:
    """A title such as "Lives in Leeds" would go on telling what the new text has taken out."""
    if terms_of(memory.title).isdisjoint(terms_of(memory.content) - terms_of(text)):
        return memory.title
    # Only up to a secret: a cut through it could leave a part that no longer looks like one.
    line = " ".join(masked_entry(memory.title, text)[1].partition(MASK)[0].split())
    if len(line) > _MADE_TITLE_CHARS:
        return line[: _MADE_TITLE_CHARS - 1].rstrip() + "…"
    return line or memory.title
