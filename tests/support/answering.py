"""Giving one answer in review."""

from jobs.review.settling import settle_all
from jobs.triage.planning.cases import ReviewAnswer


def settle(keeper, verb, *ids):
    """For `merge` and `supersede`, the last id is the entry that stays."""
    if verb in ("merge", "supersede"):
        return settle_all(keeper, [ReviewAnswer(verb, ids[:-1], ids[-1])])
    return settle_all(keeper, [ReviewAnswer(verb, ids)])
