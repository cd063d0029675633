import pytest

from jobs.language.sentences import opens_with, sentences
from jobs.language.text import fold

TEXTS = [
    ["The vet is Dr. Lind.", "She is kind!", "Is she?"],
    ["Use v1.5, e.g. for Next.js.", "Flat No. 4 is theirs;", "it is small."],
    ["He said no.", "Then he left."],
    ["他说“好。”就走了。", "真的吗？！", "真的；", "用 uv！", "装好了"],
    ["See example.com/?q=1 first."],
]


@pytest.mark.parametrize("expected", TEXTS)
def test_a_text_is_cut_at_the_same_places_whether_or_not_it_is_folded(expected):
    text = (" " if expected[0].isascii() else "").join(expected)
    assert sentences(text) == expected
    assert sentences(fold(text)) == list(map(fold, expected))


def test_an_initial_ends_no_sentence_and_a_line_does():
    assert sentences("Reads J. R. Hale\r\n\r\nand others") == ["Reads J. R. Hale", "and others"]


@pytest.mark.parametrize(
    ("text", "start", "opens"),
    [
        ("Sees Dr. Lind.", "Sees Dr.", False),
        ("Takes 1.5 mg.", "Takes 1.", False),
        ("Runs. Swims.", "Runs.", True),
        ("跑步。游泳。", "跑步。", True),
        ("跑步\n游泳", "跑步", True),
    ],
)
def test_a_text_opens_only_with_whole_sentences(text, start, opens):
    assert opens_with(text, start) == opens
