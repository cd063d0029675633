"""What needs a person who never opens the page. plugin/weekly-notice.js words it, and keeps it seldom."""

from jobs.backup.state import failures_since_success
from jobs.engine.keeper import Keeper
from jobs.ledger.database import Ledger
from jobs.ledger.queue import REASONS_BY_KIND


def topics(keeper: Keeper, ledger: Ledger) -> list[str]:
    settings = keeper.settings
    has_chosen = settings.has_model or keeper.configuration.sources["llmProvider"] != "default"
    is_due = {
        "secret": ledger.seen.count_cases(REASONS_BY_KIND["secret"]),
        "conflict": ledger.seen.count_cases(REASONS_BY_KIND["conflict"]),
        "backup": settings.backup_dir and failures_since_success(ledger),
        "model": settings.wants_store and settings.enabled and settings.llm_fallback and not has_chosen,
    }
    return [topic for topic, due in is_due.items() if due]
