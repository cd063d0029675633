"""The review queue. It is stored as single entries and links between two, and shown as groups."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

SECRET = "secret"
# Waiting for the model, and nothing for a person to settle.
UNREAD = "unread"
ASKS_TO_FORGET = "asks_to_forget"
# These are stored as one entry, and shown as the group of its dated parts.
PARTS = ("part_outdated", "held_trim", "parts_differ")
# In the order of their effect on what the agent believes.
REASONS_BY_KIND = {
    "secret": (SECRET,),
    "forget": (ASKS_TO_FORGET,),
    "conflict": (
        "maybe_replaced", "held_supersede", "partly_replaced", "differs_negation", "newer_changes", "older_adds",
        "differs_number", "differs_value", "differs_condition", *PARTS,
    ),
    "duplicate": ("maybe_same", "held_merge", "differs_wording", "differs_title", "template_braces"),
    "stale": ("vital_expired", "maybe_expired", "maybe_passing", "held_archive", "held_move"),
}  # fmt: skip
KINDS = (*REASONS_BY_KIND, "unclear")
PRESSING = tuple(reason for reasons in REASONS_BY_KIND.values() for reason in reasons)
ENTRIES_PER_CASE = 8

_KIND_BY_REASON = {reason: kind for kind, reasons in REASONS_BY_KIND.items() for reason in reasons}
_Link = TypeVar("_Link")
_End = TypeVar("_End", bound=Hashable)


def kind_of(reason: str) -> str:
    return _KIND_BY_REASON.get(reason, "unclear")


def bounded_groups(
    links: Iterable[_Link], ends: Callable[[_Link], tuple[_End, _End]], fits: Callable[[Sequence[_End]], bool]
) -> list[list[_Link]]:
    """Join links into groups, earlier links first, for as long as a group's ends still `fit`.

    Every link is in one group, so an end may be in several.
    """
    done: list[list[_Link]] = []
    waiting = list(links)
    while waiting:
        group_of: dict[_End, tuple[list[_End], list[_Link]]] = {}
        left_over = []
        for link in waiting:
            first, second = (group_of.get(end) or ([end], []) for end in ends(link))
            if first is second:
                first[1].append(link)
            elif not (first[1] or second[1]) or fits(first[0] + second[0]):
                joined = first[0] + second[0], [*first[1], *second[1], link]
                group_of |= dict.fromkeys(joined[0], joined)
            else:
                left_over.append(link)
        done += {id(group): group[1] for group in group_of.values()}.values()
        waiting = left_over
    return done
