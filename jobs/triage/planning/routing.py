"""Where one preference or decision belongs. A wrong archive costs far more than a miss, so doubt defers."""

from collections.abc import Callable, Set
from typing import Literal, NamedTuple

from jobs.language.classify.kinds import Chances, chances
from jobs.language.classify.small_talk import (
    BRIEF_LENGTH,
    LASTING,
    chance_needed,
    is_brief,
    tells_of_one_time,
)
from jobs.language.classify.work import ENOUGH, odds_needed
from jobs.language.gist import Gist
from jobs.language.keywords import Keywords
from jobs.language.signs import signs_of
from jobs.settings.schema import Settings

LOW_IMPORTANCE = 2
# The classifier's chance of small talk at which a person is asked.
LIKELY_PASSING = 0.6

RouteAction = Literal["keep", "move", "archive", "defer"]


class Route(NamedTuple):
    action: RouteAction
    reason: str


class Router:
    def __init__(self, settings: Settings, classify: Callable[[Gist], Chances] = chances) -> None:
        self._settings = settings
        self._classify = classify
        # Apart from the built-in lists, so that no longer word of ours can mask the user's.
        self._has_exempt = _finder(*(settings.exempt_keywords or ()), *settings.extra_exempt_keywords)
        self._has_project = _finder(*(settings.project_keywords or ()), *settings.extra_project_keywords)

    def has_exempt_keyword(self, gist: Gist) -> bool:
        """One of the user's own."""
        return self._has_exempt(gist)

    def has_project_keyword(self, gist: Gist) -> bool:
        """One of the user's own."""
        return self._has_project(gist)

    def guard(self, gist: Gist) -> str | None:
        """Why the entry must stay in the prompt, whatever a classifier or a model makes of it."""
        if self.has_exempt_keyword(gist):
            return "exempt_keyword"
        signs = signs_of(gist)
        if "exempt" in signs and "scoped" not in signs and self._settings.exempt_keywords is None:
            return "global"
        if signs.isdisjoint(("health", "safety", "clinical")):
            return None
        reason = "safety" if "safety" in signs and "health" not in signs else "health"
        if "person" in signs or (reason in signs and (gist.memory.type == "preference" or "family" in signs)):
            return reason
        # With nobody named, it may be a bug's symptom or a clinic's website.
        return None if self._reads_as_project(gist, ENOUGH) else reason

    def route(self, gist: Gist) -> Route:
        if guard := self.guard(gist):
            return Route("keep", guard)
        memory, signs = gist.memory, signs_of(gist)
        lasting = next((name for name in LASTING if name in signs), None)
        if self._is_project(gist, signs, lasting):
            return Route("move", "project")
        if lasting:
            return Route("keep", lasting)
        if memory.personas:
            return Route("keep", "persona")
        low = memory.type == "preference" and memory.importance <= LOW_IMPORTANCE
        if not (low and self._settings.archive_low_importance):
            return Route("keep", "habit") if "habit" in signs else Route("defer", "unclear")
        if self._agree_on_passing(gist, any_importance=False):
            return Route("archive", "passing")
        return Route("defer", "maybe_lasting")

    def is_passing(self, gist: Gist) -> bool:
        """It reads as small talk on one occasion. That is enough to ask a person, and not to archive."""
        if not is_brief(gist, 2 * BRIEF_LENGTH) or not tells_of_one_time(gist):
            return False
        return self._classify(gist).passing >= LIKELY_PASSING

    def is_surely_passing(self, gist: Gist) -> bool:
        """Small talk so plain that, once it is old, its importance and type do not matter."""
        return self._agree_on_passing(gist, any_importance=True) and not self.guard(gist)

    def _is_project(self, gist: Gist, signs: Set[str], lasting: str | None) -> bool:
        personal = lasting and "person" in signs
        if self._has_project(gist):
            return not personal
        if self._settings.project_keywords is not None:
            return False
        if "this_project" in signs and not personal:
            return not self.is_passing(gist)
        odds = odds_needed(gist)
        return odds is not None and self._reads_as_project(gist, odds)

    def _reads_as_project(self, gist: Gist, odds: float) -> bool:
        chance = self._classify(gist).project
        return chance >= odds * (1 - chance)

    def _agree_on_passing(self, gist: Gist, any_importance: bool) -> bool:
        needed = chance_needed(gist, any_importance)
        return needed is not None and self._classify(gist).passing >= needed


def _finder(*words: str) -> Callable[[Gist], bool]:
    keywords = Keywords({"own": words})
    return lambda gist: bool(words and keywords.find(f"{gist.title}\n{gist.body}"))
