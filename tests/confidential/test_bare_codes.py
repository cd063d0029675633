import pytest

from jobs.confidential.finding import MASK, without_bare_codes


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("用户对青霉素过敏，窗口报 3382917 就行", "3382917"),
        ("She uses otter4417 on the old laptop.", "otter4417"),
    ],
)
def test_a_code_that_nothing_explains_is_masked_and_the_fact_stays(text, code):
    assert without_bare_codes(text) == text.replace(code, MASK)


@pytest.mark.parametrize(
    "text",
    [
        "每天 3 次，每次 250 mg，从 2026-03-04 起",
        "She teaches CHEM101 and takes flight 2731.",
        "邮编是 200031",
        "房租 5230 元",
    ],
)
def test_doses_dates_sums_and_public_numbers_stay(text):
    assert without_bare_codes(text) == text
