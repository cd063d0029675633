"""Running every check. One that fails does not stop the others."""

from dataclasses import dataclass

from jobs.core.errors import KeeperError, as_keeper_error
from jobs.engine.keeper import Keeper
from jobs.reports.doctor import brief, installation, model, store
from jobs.reports.doctor.notes import Check, Level
from jobs.wording.problems import describe_error


@dataclass(frozen=True)
class Finding:
    check: str
    level: Level
    message: str


def examine(keeper: Keeper, try_model: bool = False, language: str = "en") -> list[Finding]:
    checks: dict[str, Check] = {
        "volume": installation.volume,
        "ownership": installation.ownership,
        "runner": installation.runner,
        "zone": installation.zone,
        "diary": installation.diary,
        "store": store.check,
        "brief": brief.check,
        "backup": installation.backup,
        "plugin": installation.plugin,
        "model": model.trial if try_model else model.configuration,
    }
    findings = []
    for name, check in checks.items():
        try:
            for level, words in check(keeper):
                findings.append(Finding(name, level, words(language)))
        except (KeeperError, OSError) as error:
            findings.append(Finding(name, "error", describe_error(as_keeper_error(error), language)))
    return findings
