"""masks.json: where the store's secrets are, so that the plugin can mask them in mneme's own text.

It holds ids and positions, and no word of any entry. plugin/masks.js reads the values from the store.
"""

from array import array

from jobs.confidential.finding import likely_spans
from jobs.confidential.words import labels_in
from jobs.core.encoding import to_text
from jobs.core.files import replace_json
from jobs.engine.keeper import Keeper
from jobs.mneme.store import Store

# Hidden rows too: mneme's tools can list them, and they may come back while the runner is away.
_ROWS = "SELECT id, title, content, updated_at FROM memories"
_INJECTED_SETTINGS = ("profile", "rules")
# The labels that always name a secret. By them the plugin guesses, in a row that we have yet to check.
_LABEL_GROUPS = ("password", "code", "key", "phrase", "identity_number", "card_number")


class Masks:
    def __init__(self, keeper: Keeper) -> None:
        self._keeper = keeper
        # Hashes, so that a save costs the check of one entry. In one block: scattered, they would pin a pass's garbage.
        self._clean_texts = array("q")

    def publish(self, store: Store) -> None:
        now, checked_up_to = self._keeper.now(), ""
        entries, clean, was_clean = [], array("q"), set(self._clean_texts)
        for row in store.rows(_ROWS):
            key, title, content, version = map(_as_text, row.values())
            # A row dated in the future must not vouch for those that are saved before then.
            if checked_up_to < version <= now:
                checked_up_to = version
            mark, spans = hash((title, content)), {}
            if mark not in was_clean:
                spans = {"title": likely_spans(title), "content": likely_spans(content, title)}
            if any(spans.values()):
                entries.append({"id": key, "version": version, "spans": spans})
            else:
                clean.append(mark)
        self._clean_texts = clean
        masks = {
            "checkedUpTo": checked_up_to,
            "entries": entries,
            "settings": {
                name: found for name in _INJECTED_SETTINGS if (found := likely_spans(store.setting(name)))
            },
            "labels": labels_in(_LABEL_GROUPS),
        }
        replace_json(self._keeper.volume.masks, masks, indent=None)


def _as_text(value: object) -> str:
    """mneme injects a malformed row too."""
    return to_text(value) if isinstance(value, bytes) else str(value)
