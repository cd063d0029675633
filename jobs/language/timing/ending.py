"""Whether a dated text is over once its days are. The word lists and the classifier must agree on that."""

import re
from collections.abc import Set
from datetime import date
from functools import cache, cached_property

from jobs.language.classify.features import Features, text_features
from jobs.language.classify.kinds import chances
from jobs.language.classify.linear import ERRANDS_FILE, load_model
from jobs.language.gist import Gist
from jobs.language.keywords import Keywords
from jobs.language.sentences import sentences
from jobs.language.signs import signs_in, signs_of
from jobs.language.text import items, length, word_file
from jobs.language.timing.calendar import Kind, days_of, last_day
from jobs.language.timing.mentions import CLOCK, MARK, find_mentions

# The classifier's chance that the text is an errand and nothing more: where its kind is recognised, and where it is
# only a thing to do at some time, which a person is asked about.
ENOUGH_WHEN_RECOGNISED = 0.4
ENOUGH_TO_ASK = 0.7
# The same, to archive it although the word lists cannot vouch for every clause.
ENOUGH_TO_VOUCH = 0.85
ENOUGH_FOR_ANOTHER_SENTENCE = 0.93
# The other classifier has a veto: this is the most that it may give to the entry's lasting.
MOST_LASTING = 0.45
# The same for one clause with an hour or a clinic in it: a meeting reads a little like work, and a check-up like health.
MOST_LASTING_IF_BARE = 0.7
# In Chinese characters. A longer text has room for something lasting.
CERTAIN_LENGTH = 64
FOLLOW_UP_LENGTH = 12
# What is planned further ahead is seldom a small thing, and a date with no year may then be last year's.
CERTAIN_DAYS_AHEAD = 60

_ONE_PARTICULAR_TIME = (Kind.DATE, Kind.DAY, Kind.SPAN)
_STATE = frozenset({"interruption", "ailment"})
_ONE_OFF = _STATE | {"errand", "booked", "todo"}
_NEVER_ENDS = frozenset({"milestone", "habit", "exempt", "recurring", "changing", "past", "distant"})
_OUTLASTS_A_STATED_END = _NEVER_ENDS - {"habit", "changing"}
_OUTLASTS = frozenset({"health", "safety", "taste", "describing"})
_OUTLASTS_IN_AN_ASIDE = frozenset({"identity", "maybe"})
_CLAUSE_END = re.compile(r"[,:()—](?!\d)| (?:and|but|because|since|which) ")
_RANGE = re.compile(rf"{MARK} ?(?:to|until|till|through|[到至~–-]) ?{MARK}")
# "Until Friday", "for the rest of the month", 到周日为止, 月底前都: it holds up to a day, and no longer.
_UP_TO_A_DAY = re.compile(
    rf"\b(?:(?:until|till|til) (?:\w+ ){{0,4}}?|for the ){MARK}"
    rf"|\b(?:through|thru|(?:rest|remainder) of) (?:the (?:end of )?)?{MARK}"
    rf"|{MARK}(?:[^,。]{{0,4}}为止|[之以]?前(?:都|一直|暂|先|不|没|住)|剩下|余下|都[要得])"
    rf"|到 ?{MARK}(?:都|一直)|(?:直|一直.{{1,4}}|持续|[住待忙停休])到 ?{MARK}"
)
# The same words, where the day is when something happens: "won't open until May", "comes through on Friday".
_NOT_BEFORE_A_DAY = re.compile(
    r"(?:n't|\bnot|\bcannot) (?!\w+ing\b)[^,.]*\b(?:until|till|til)\b"
    rf"|\b(?:com|go|fall|get)\w* through|{MARK}[^,。]{{0,4}}才"
)
# A title that states something, and an aside that says what someone is.
_STATEMENT = re.compile(r"\w (?:is|are) \w|.[是叫姓].")
# What an appointment is for may outlast it: "a call to accept the offer".
_PURPOSE = re.compile(rf"(?:{MARK}|appointment|meeting|call|[ap]m|\d) to (?!the |an? )[a-z]+ [a-z]")
_APPOSITION = re.compile(r" ?an? ")
_YEARS = re.compile(r"(?<!\d)(?:\d\d?|[一两三四五六七八九十几]) ?年|\byears?\b")
# A phone or account number, an address or a link.
_WORTH_LOOKING_UP = re.compile(r"\d{6}|\d{3,4}[ -]\d{3,4}(?!-)|\w@\w|://")


@cache
def _cue_words() -> Keywords:
    return Keywords({name: items(text) for name, text in word_file("timing").items()})


@cache
def _recurring() -> Keywords:
    """Every entry is searched for these, and few have one."""
    return Keywords({"recurring": items(word_file("timing")["recurring"])})


def _cues_in(folded: str) -> Set[str]:
    return _cue_words().find(folded).keys()


def _tells_of_an_errand(folded: str) -> bool:
    return bool(_cues_in(folded) & _ONE_OFF or CLOCK.search(folded))


def _is_follow_up(sentence: str) -> bool:
    cues = _cues_in(sentence)
    return bool(cues & {"todo", "meanwhile"}) and length(sentence) <= FOLLOW_UP_LENGTH


class DatedText:
    """One saving of an entry, and the days that it names."""

    def __init__(self, gist: Gist, saved_on: date) -> None:
        self._gist, self._saved_on = gist, saved_on
        title = gist.title.replace("\n", " ")
        self.mentions, self._marked = find_mentions(f"{title}\n{gist.body}", saved_on)
        self.recurs = bool(_recurring().find(self._marked)) and "recurring" in self._cues

    @cached_property
    def _cues(self) -> Set[str]:
        return _cues_in(self._marked)

    @cached_property
    def _states_its_end(self) -> bool:
        return bool(_UP_TO_A_DAY.search(self._marked)) and not _NOT_BEFORE_A_DAY.search(self._marked)

    @property
    def _is_said_of_a_span(self) -> bool:
        """A span such as "this week" may bound a state or only date an event: enough to ask, and not to archive."""
        has_a_length = self._days(Kind.LENGTH) and self._days(*_ONE_PARTICULAR_TIME)
        return bool(
            any(mention.under_way for mention in self.mentions) or has_a_length or _RANGE.search(self._marked)
        )

    @property
    def _is_a_state(self) -> bool:
        return bool(self._cues & _STATE) or self._states_its_end

    def possible_end(self) -> date | None:
        """The last day named, unless a word shows that the text outlasts it."""
        last = last_day(self.mentions, self._saved_on, is_state=self._is_a_state)
        if last is None or last < self._saved_on:
            return None
        never = _OUTLASTS_A_STATED_END if self._states_its_end else _NEVER_ENDS
        if (self._cues | signs_of(self._gist)) & never or _YEARS.search(self._marked):
            return None
        return last if "starting" not in self._cues or self._says_how_long() else None

    def end(self) -> date | None:
        last = self.possible_end()
        if last is None or self._is_only_an_ailment() or self._states_its_end:
            return last
        if self._is_recognised(last) or self._is_said_of_a_span:
            return last if self._chance >= ENOUGH_WHEN_RECOGNISED else None
        is_a_plan = self._days(*_ONE_PARTICULAR_TIME) and _tells_of_an_errand(self._marked)
        return last if is_a_plan and self._chance >= ENOUGH_TO_ASK else None

    def is_certain(self, end: date) -> bool:
        if self._may_hold_more() or not self._days_are_clear(end):
            return False
        if self._is_only_an_ailment():
            return True
        if not self._is_recognised(end) or self._chance < ENOUGH_WHEN_RECOGNISED:
            return False
        kind = chances(self._gist)
        is_bare = len(self._clauses) == 1 and (
            "clinical" in signs_of(self._gist) or CLOCK.search(self._marked)
        )
        if kind.personal + kind.project > (MOST_LASTING_IF_BARE if is_bare else MOST_LASTING):
            return False
        return not self._has_unexplained_clause or self._chance >= ENOUGH_TO_VOUCH

    def features(self) -> Features:
        signs = {*signs_in(self._marked), *self._cues, *(mention.kind.name for mention in self.mentions)}
        for day in self._days(Kind.DAY, Kind.SPAN):
            signs.add("ahead" if day > self._saved_on else "behind" if day < self._saved_on else "same day")
        if CLOCK.search(self._marked):
            signs.add("clock")
        if self._states_its_end:
            signs.add("stated end")
        if self._has_unexplained_clause:
            signs.add("unexplained clause")
        return text_features(self._marked, signs)

    @cached_property
    def _chance(self) -> float:
        return load_model(ERRANDS_FILE).chances(self.features())[1]

    @cached_property
    def _sentences(self) -> list[str]:
        return [sentence.rstrip("。.!?;") for sentence in sentences(self._marked.partition("\n")[2])]

    @cached_property
    def _clauses(self) -> list[str]:
        return [clause for sentence in self._sentences for clause in _CLAUSE_END.split(sentence)]

    @cached_property
    def _asides(self) -> list[str]:
        """The clauses that name no day."""
        return [clause for clause in self._clauses if MARK not in clause and clause.strip()]

    @cached_property
    def _has_unexplained_clause(self) -> bool:
        return not all(_tells_of_an_errand(aside) or "meanwhile" in _cues_in(aside) for aside in self._asides)

    @cached_property
    def _is_ill(self) -> bool:
        """A clause ends with the ailment. Elsewhere it may be a topic, or "a cold shower"."""
        ailments = tuple(_cue_words().find(self._marked).get("ailment", ()))
        return any(clause.rstrip(f" 了{MARK}").endswith(ailments) for clause in self._clauses)

    def _is_recognised(self, end: date) -> bool:
        """As an errand, an appointment or a passing state."""
        # Life events are told with "today" too, so there it takes an hour as well.
        is_bounded = self._states_its_end or self._is_said_of_a_span
        if end == self._saved_on and not (is_bounded or CLOCK.search(self._marked)):
            return False
        return self._is_a_state or "errand" in self._cues

    def _is_only_an_ailment(self) -> bool:
        return self._is_ill and not self._has_unexplained_clause

    def _days(self, *kinds: Kind) -> list[date]:
        return days_of(self.mentions, *kinds)

    def _says_how_long(self) -> bool:
        return bool(_RANGE.search(self._marked) or (self._is_a_state and len(set(self.mentions)) > 1))

    def _days_are_clear(self, end: date) -> bool:
        if (end - self._saved_on).days > CERTAIN_DAYS_AHEAD or end in self._days(Kind.ROUGH):
            return False
        if any(day < self._saved_on for day in self._days(Kind.DATE)):
            return False
        if self._is_ill:
            return True
        if self._days(Kind.LATELY):
            return False
        return bool(self._days(*_ONE_PARTICULAR_TIME)) or "booked" in self._cues

    def _may_hold_more(self) -> bool:
        gist = self._gist
        if length(gist.body) > CERTAIN_LENGTH or _WORTH_LOOKING_UP.search(gist.body):
            return True
        if (self._cues | signs_of(gist)) & (_OUTLASTS | _NEVER_ENDS) or _PURPOSE.search(self._marked):
            return True
        is_all_dated = all(MARK in sentence or _is_follow_up(sentence) for sentence in self._sentences)
        if not is_all_dated and self._chance < ENOUGH_FOR_ANOTHER_SENTENCE:
            return True
        if _STATEMENT.search(gist.title) and not _tells_of_an_errand(gist.title):
            return True
        return any(
            signs_in(aside) & _OUTLASTS_IN_AN_ASIDE or _APPOSITION.match(aside) for aside in self._asides
        )
