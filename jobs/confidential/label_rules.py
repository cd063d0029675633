"""For each group of labels, whether a value near one is its secret."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

from jobs.confidential.secret import Kind
from jobs.confidential.values import count_classes, has_random_case, is_hash, looks_chosen, looks_random
from jobs.confidential.words import pattern, word_set

_DESCRIBES = re.compile(r"[a-z-]+(?:ed|ing|ly|ble|ive|less|ful|ous|ent|al|ion)")


class Tie(Enum):
    """How a value is tied to the label."""

    ADJACENT = auto()  # PIN 4821
    STATED = auto()  # the PIN is 4821
    LINKED = auto()  # the PIN of the blue card is 4821
    LOOSE = auto()  # the PIN was replaced with 4821
    NEAR = auto()  # anywhere else within reach


class Assessment(Enum):
    SECRET = auto()
    SUSPECT = auto()
    HARMLESS = auto()


@dataclass(frozen=True, slots=True)
class Value:
    text: str
    start: int
    tie: Tie
    lead: str  # the label, and a few words before it
    gap: str = ""  # what stands between the label and the value
    quoted: bool = False
    ends_clause: bool = True

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def digits(self) -> int:
        return sum(map(str.isnumeric, self.text))

    @property
    def is_number(self) -> bool:
        return re.sub(r"[ #*-]", "", self.text).isnumeric()

    @property
    def is_direct(self) -> bool:
        return self.tie in (Tie.ADJACENT, Tie.STATED)


def _secret_if(certain: object) -> Assessment:
    return Assessment.SECRET if certain else Assessment.SUSPECT


def _suspect_if(possible: object) -> Assessment:
    return Assessment.SUSPECT if possible else Assessment.HARMLESS


def _password(value: Value) -> Assessment:
    text = value.text
    if len(text) < 4 or text.lower() in word_set("description"):
        return Assessment.HARMLESS
    if value.is_number:
        return _code(value)
    if not (value.digits or (count_classes(text) >= 2 and re.search(r"[!@#$%^&*+]", text))):
        return _password_of_letters(value)
    if value.tie in (Tie.NEAR, Tie.LOOSE):
        return _secret_if(len(text) >= 8 and count_classes(text) >= 3 and " " not in text)
    return _secret_if(value.is_direct or len(text) >= 6)


def _password_of_letters(value: Value) -> Assessment:
    text = value.text
    if value.tie in (Tie.NEAR, Tie.LOOSE):
        return _suspect_if(
            value.quoted or looks_random(text) or (value.tie is Tie.LOOSE and value.ends_clause)
        )
    if value.quoted or has_random_case(text):
        return Assessment.SECRET
    if not value.ends_clause:
        return Assessment.HARMLESS
    # In a Chinese sentence, a Latin word is no description.
    in_chinese = not value.lead[-1].isascii()
    if len(text) < 6 or (_DESCRIBES.fullmatch(text) and not in_chinese):
        return _suspect_if(value.tie is not Tie.ADJACENT or in_chinese)
    if value.tie is Tie.ADJACENT:
        return _secret_if(in_chinese and "\n" not in value.gap)
    return _secret_if(value.tie is Tie.STATED or re.search(r"\w[-_.]\w+[-_.]\w", text))


def _code(value: Value) -> Assessment:
    if not 3 <= value.digits <= 20 or len(value.text) > 2 * value.digits + 1:
        return Assessment.HARMLESS
    if value.tie is Tie.LOOSE and value.lead.endswith(("pin", "Pin")):  # the verb
        return Assessment.SUSPECT
    return _secret_if(value.is_direct or (value.tie is not Tie.NEAR and value.digits >= 4))


def _lock(value: Value) -> Assessment:
    if not (value.is_number and 4 <= value.digits <= 10):
        return Assessment.HARMLESS
    if pattern(r"<code>\s*\Z").search(value.gap):
        return Assessment.SECRET
    names_a_code = pattern("<code>").search(value.lead + value.gap)
    return _suspect_if(names_a_code) if value.tie is Tie.NEAR else _secret_if(names_a_code)


def _login(value: Value) -> Assessment:
    text = value.text
    if len(text) < 6 or not text.isascii() or " " in text or re.fullmatch(r"[A-Z]+\d+", text):
        return Assessment.HARMLESS
    if looks_chosen(text):
        return Assessment.SECRET
    follows_name = re.search(r"[!-~] ?/ ?\Z", value.gap) or re.fullmatch(r"[\w.@-]+[/:][^/]{6,}", text)
    if follows_name and value.digits:
        return _secret_if(count_classes(text) >= 2)
    return _suspect_if(value.digits and (count_classes(text) >= 3 or value.tie is Tie.LOOSE))


def _key(value: Value) -> Assessment:
    if len(value.text) < 8 or not value.text.isascii():
        return Assessment.HARMLESS
    if looks_random(value.text):
        return _secret_if(value.tie not in (Tie.NEAR, Tie.LOOSE) or not is_hash(value.text))
    if value.digits < 2:
        return _suspect_if(value.is_direct and value.ends_clause)
    return _secret_if(value.is_direct or (value.tie is Tie.LINKED and len(value.text) >= 20))


def _loose_key(value: Value) -> Assessment:
    text = value.text
    if len(text) < 16 or " " in text or not text.isascii():
        return Assessment.HARMLESS
    if not looks_random(text):
        return _suspect_if(value.digits and value.tie is not Tie.NEAR)
    return _secret_if(value.is_direct or not is_hash(text) or (value.tie is Tie.LINKED and len(text) == 32))


def _identity_number(value: Value) -> Assessment:
    if value.digits < 6 or not re.fullmatch(r"[A-Za-z]{0,5}[A-Z\d ()-]{5,24}x?", value.text):
        return Assessment.HARMLESS
    return _secret_if(value.tie is not Tie.NEAR or re.fullmatch(r"[^,，。]{0,12}", value.gap))


def _card_number(value: Value) -> Assessment:
    if value.digits < 8 or not re.fullmatch(r"[A-Z\d][A-Z\d -]{7,40}", value.text):
        return Assessment.HARMLESS
    return _secret_if(value.tie is not Tie.NEAR or value.digits >= 14)


def _talk(value: Value) -> Assessment:
    return _suspect_if(
        value.digits and len(value.text) >= 6 and (value.is_direct or count_classes(value.text) >= 3)
    )


RULES: dict[str, tuple[Kind, Callable[[Value], Assessment]]] = {
    "password": ("password", _password),
    "code": ("password", _code),
    "lock": ("password", _lock),
    "login": ("password", _login),
    "key": ("token", _key),
    "loose_key": ("token", _loose_key),
    "phrase": ("private_key", _key),
    "identity_number": ("identity_number", _identity_number),
    "card_number": ("card_number", _card_number),
    "talk": ("password", _talk),
}
