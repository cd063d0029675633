"""The diary's part of the status."""

from typing import Any

from jobs.core.clock import from_ms, to_iso
from jobs.diary.state import last_damaged
from jobs.diary.texts import relation_since
from jobs.diary.watch import DiaryWatch
from jobs.engine.keeper import Keeper

UNRECOGNISED_SHOWN = 50


def diary_status(keeper: Keeper, watch: DiaryWatch) -> dict[str, Any]:
    view = watch.check()
    state = view.state
    relation = {"label": state.relation.get("label") or "—", "since": relation_since(state, keeper.settings)}
    return {
        "counts": view.diary.counts,
        "unrecognised": view.diary.unrecognised[:UNRECOGNISED_SHOWN],
        "unrecognised_count": len(view.diary.unrecognised),
        "verdict": state.verdict or None,
        "set_aside": None if state.verdict else last_damaged(keeper.settings),
        "reason": state.values.get("reason"),
        "checked": to_iso(from_ms(state.checked_ms)) if state.checked_ms else None,
        "relation": relation | {"confirmed": state.confirmed} if state.relation else None,
        "reminding": bool(view.changed),
        "changed": len(view.changed),
        "reminder": view.reminder,
        "warnings": view.diary.warnings,
    }
