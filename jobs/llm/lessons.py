"""What one model has taught us, kept between runs. Another model starts afresh."""

from dataclasses import asdict, dataclass, field

from jobs.core.clock import to_ms
from jobs.engine.keeper import Keeper
from jobs.ledger.database import Ledger
from jobs.llm.limits import model_id
from jobs.settings.schema import DAY_MS

# Servers get upgraded and reconfigured under the same address.
RELEARN_AFTER_MS = 7 * DAY_MS


@dataclass
class Lessons:
    model: str
    since_ms: int
    without: list[str] = field(default_factory=list)
    window: int | None = None
    by_ollama: bool = False
    failed_alone: list[str] = field(default_factory=list)  # questions that have one more try
    refused: list[str] = field(default_factory=list)  # parked until the model changes
    unanswerable: list[str] = field(default_factory=list)  # parked until all this is relearnt

    @classmethod
    def load(cls, keeper: Keeper, ledger: Ledger) -> "Lessons":
        fresh = cls(model_id(keeper), to_ms(keeper.clock()))
        if not (saved := ledger.meta.get("model_lessons")):
            return fresh
        lessons = cls(**saved)
        if lessons.model != fresh.model:
            ledger.answers.drop(lessons.refused)
        elif abs(fresh.since_ms - lessons.since_ms) > RELEARN_AFTER_MS:
            fresh.refused = list(ledger.answers.to(lessons.refused))
        else:
            return lessons
        ledger.answers.drop(lessons.unanswerable)
        fresh.save(ledger)
        return fresh

    def save(self, ledger: Ledger) -> None:
        ledger.meta.set("model_lessons", asdict(self))


def release_parked(keeper: Keeper, ledger: Ledger) -> bool:
    """Let another model be asked what the last one refused. True if there was anything."""
    saved = ledger.meta.get("model_lessons") or {}
    parked = [*saved.get("refused", ()), *saved.get("unanswerable", ())]
    before = ledger.answers.to(parked)
    Lessons.load(keeper, ledger)
    return ledger.answers.to(parked) != before
