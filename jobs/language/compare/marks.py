"""The words and figures on which the meaning of two like texts turns."""

import re
from functools import cache

from jobs.language.keywords import Keywords
from jobs.language.text import items, word_file

FIGURE = re.compile(
    r"-?\d+(?:[.,:/-]\d+)*|[零〇二两三四五六七八九十百千万亿半]+|(?<=[第周期])[一日天]|一(?=[月号日点年天周次])"
)


@cache
def marks() -> Keywords:
    words = word_file("comparing")
    subjects = items(words["contrasts"]) + items(word_file("lasting")["family"])
    lists = {
        "negation": items(words["negation"]),
        "qualifier": items(words["qualifiers"]),
        "subject": subjects,
        "pointer": items(words["pointers"]),
        "unmarked": items(words["unmarked"]),
    }
    return Keywords(lists)


@cache
def frames() -> Keywords:
    words = word_file("comparing")
    return Keywords({name: items(words[name]) for name in ("stand_ins", "scenes", "turns", "neither")})
