"""Within a group of entries that may merge: which do, and which pairs need a second opinion."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice

from jobs.core.memory import Memory
from jobs.language.compare.differences import obstacle, says_all
from jobs.language.compare.titles import names_another_subject, names_its_subject
from jobs.language.gist import Gist
from jobs.triage.search.index import BUCKET_SIZE, look_alikes, resemblance

# An entry is tried against this many survivors that hold its body, besides any with its own title.
MAX_SURVIVORS_TRIED = 50
_CROWD_TITLES = 8
# A longer entry is tried only against the shortest that holds it: each try costs in proportion to its length.
_LONG_CHARS = 500

Pair = tuple[Gist, Gist]
IsApart = Callable[[str, str], bool]  # a person said that these two are distinct
MayAbsorb = Callable[[Gist, Gist], bool]  # survivor, member


def audience(memory: Memory) -> tuple[object, ...]:
    """Who sees an entry. Entries are related only when this is equal."""
    return memory.personas, memory.agent_scope, memory.workspace_scope, memory.sensitivity


def reaches_as_far(holder: Memory, memory: Memory) -> bool:
    """A copy that only another persona or scope can see is no copy, and nor is one that mneme regenerates."""
    personas = not holder.personas or bool(memory.personas and memory.personas <= holder.personas)
    scopes = (holder.agent_scope, memory.agent_scope), (holder.workspace_scope, memory.workspace_scope)
    lasts = holder.type != "summary" or memory.type == "summary"
    return personas and lasts and all(theirs in (None, ours) for theirs, ours in scopes)


def merge_group(memory: Memory) -> tuple[object, ...]:
    """Entries merge by rule only when all of this is equal."""
    return memory.type, *audience(memory)


def survivor_rank(gist: Gist) -> tuple[object, ...]:
    """The fullest entry comes first."""
    memory = gist.memory
    return -len(gist.key), -len(gist.title_key), -memory.importance, memory.created_at, memory.id


class Duplicates:
    def __init__(
        self,
        gists: Iterable[Gist],
        containers: Mapping[str, list[str]],
        is_apart: IsApart,
        may_absorb: MayAbsorb,
        titles_absorbed: Mapping[str, int] | None = None,
    ) -> None:
        """`titles_absorbed` counts, for each entry, the titles that earlier runs merged into it."""
        self._titles_absorbed = titles_absorbed or {}
        self._gists = sorted((gist for gist in gists if gist.key), key=survivor_rank)
        self._containers = containers
        self._is_apart, self._may_absorb = is_apart, may_absorb
        self.refused: list[Pair] = []

    def merges(self) -> list[tuple[Gist, list[Gist]]]:
        """Survivors with their members. Each member matches the survivor itself, so there are no chains."""
        survivors: dict[str, list[Gist]] = defaultdict(list)
        titled: dict[tuple[str, str], list[Gist]] = defaultdict(list)
        members: dict[Gist, list[Gist]] = defaultdict(list)
        repeats = Counter(gist.key for gist in self._gists)
        involved = {*self._containers, *chain.from_iterable(self._containers.values())}
        for gist in self._gists:
            if repeats[gist.key] == 1 and gist.key not in involved:
                continue
            wholes = self._containers.get(gist.key, ())
            if len(gist.key) > _LONG_CHARS:
                wholes = sorted(filter(survivors.get, wholes), key=len)[:1]
            keys = [gist.key, *wholes]
            same_title = chain.from_iterable(titled.get((key, gist.title_key), ()) for key in keys)
            any_title = islice(
                chain.from_iterable(survivors.get(key, ()) for key in keys), MAX_SURVIVORS_TRIED
            )
            tried = list(dict.fromkeys(chain(same_title, any_title)))
            if survivor := next(
                (survivor for survivor in tried if self._accepts(survivor, members.get(survivor, ()), gist)),
                None,
            ):
                members[survivor].append(gist)
            else:
                self.refused += [(survivor, gist) for survivor in tried[:BUCKET_SIZE]]
                survivors[gist.key].append(gist)
                titled[gist.key, gist.title_key].append(gist)
        return [*members.items(), *filter(None, (self._crowd(rest, members) for rest in survivors.values()))]

    def doubtful(self, min_dice: float, known: Iterable[Pair]) -> Iterator[Pair]:
        """After `merges` has found none: each entry with its likeliest twin, the fuller one first."""
        best: dict[Gist, tuple[float, str, Gist]] = {}
        for pair in {*self.refused, *look_alikes(self._gists), *known}:
            fuller, other = sorted(pair, key=survivor_rank)
            score = resemblance(fuller, other, min_dice)
            if score and not self._is_apart(fuller.memory.id, other.memory.id):
                best[other] = max(
                    best.get(other, (0.0, "", fuller)), (score, fuller.memory.id, fuller), key=lambda b: b[:2]
                )
        return ((best[gist][2], gist) for gist in self._gists if gist in best)

    def _crowd(
        self, survivors: list[Gist], members: Mapping[Gist, list[Gist]]
    ) -> tuple[Gist, list[Gist]] | None:
        """Where one body has merged under many titles, the titles that are left over it are labels too."""
        if len(survivors) < 2:
            return None
        absorbed = sum(
            self._titles_absorbed.get(survivor.memory.id, 0)
            + len({gist.title_key for gist in members.get(survivor, ())})
            for survivor in survivors
        )
        plain = (
            [gist for gist in survivors if not names_another_subject(gist)]
            if absorbed >= _CROWD_TITLES
            else []
        )
        if not 1 < len(plain) <= absorbed or not names_its_subject(plain):
            return None
        first, *others = plain
        joining: list[Gist] = []
        for gist in others:
            is_apart = any(self._is_apart(gist.memory.id, other.memory.id) for other in (first, *joining))
            if (
                not is_apart
                and obstacle(first, gist) in (None, "differs_title")
                and self._may_absorb(first, gist)
            ):
                joining.append(gist)
        return (first, joining) if joining else None

    def _accepts(self, survivor: Gist, members: Sequence[Gist], gist: Gist) -> bool:
        if any(
            self._is_apart(gist.memory.id, other.memory.id)
            for other in (survivor, *members[-MAX_SURVIVORS_TRIED:])
        ):
            return False
        return says_all(survivor, gist) and self._may_absorb(survivor, gist)
