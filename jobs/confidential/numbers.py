"""Identity and card numbers that their own form gives away."""

import re
from collections.abc import Iterator

from jobs.confidential.secret import Secret
from jobs.confidential.values import is_called_something_else

_NUMBER = re.compile(
    r"(?<![A-Za-z\d_./-])(?:"
    # A pupil's number, among others, is the resident number behind one letter.
    r"(?P<resident>[A-Z]?[1-8]\d{5} ?(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d ?\d{3}[\dXx])"
    r"|(?P<card>\d{13,19}|\d{4}(?:[ -]\d{4}){3}(?:[ -]?\d{3})?|\d{4}[ -]\d{6}[ -]\d{5})"
    r"|(?P<iban>[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){2,7}(?: ?[A-Z\d]{1,3})?)"
    r"|(?P<national>\d{3}-\d\d-\d{4}|[A-Z][1289]\d{8})"
    r")(?![A-Za-z\d_]|-\w)",
    re.ASCII,
)
_ISSUER = re.compile(r"(?:4\d|5[1-5]|2[2-7]|35|6[025])\d{14}|3[47]\d{13}|62\d{15,17}")


def find_numbers(text: str) -> Iterator[Secret]:
    for match in _NUMBER.finditer(text):
        if is_called_something_else(text, match.start()):
            continue
        # Imported late: it takes 20 ms, and most stores never need it.
        from stdnum import iban, luhn
        from stdnum.cn import ric

        number = re.sub("[ -]", "", match[0]).upper()
        if match.lastgroup == "resident":
            yield Secret("identity_number", *match.span(), ric.calc_check_digit(number[-18:]) == number[-1])
        elif match.lastgroup == "card":
            is_card = _ISSUER.fullmatch(number) and (" " in match[0] or luhn.is_valid(number))
            yield Secret("card_number", *match.span(), bool(is_card))
        elif match.lastgroup == "national":
            yield Secret("identity_number", *match.span(), certain=False)
        elif iban.is_valid(number):
            yield Secret("card_number", *match.span())
