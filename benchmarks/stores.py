"""A seeded synthetic store: Zipf-distributed words, 70% Chinese, with about 5% near-duplicates."""

import random
import string
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from typing import Any

from tests.support.stores import MnemeStore

# The commonest words are real ones, so that the routing rules have work to do.
REAL_WORDS = {
    "zh": "用户 项目 希望 喜欢 改用 服务 回答 今天 不要 数据库 习惯 页面 部署 孩子 每次 论文 的 是 在 和".split(),  # noqa: SIM905
    "en": "the user prefers project will use app for not always reply today database a with deploy".split(),  # noqa: SIM905
}
EMBEDDING = "[" + ",".join(["0.012345"] * 256) + "]"


class Writer:
    def __init__(self, seed: int) -> None:
        rng = self._rng = random.Random(seed)
        characters = [chr(code) for code in rng.sample(range(0x4E00, 0x9FA5), 3500)]
        weights = list(accumulate(1 / (rank + 5) for rank in range(len(characters))))
        coined = {
            "zh": [
                "".join(rng.choices(characters, cum_weights=weights, k=rng.randint(2, 3)))
                for _ in range(12_000)
            ],
            "en": ["".join(rng.choices(string.ascii_lowercase, k=rng.randint(3, 9))) for _ in range(12_000)],
        }
        self._words = {language: REAL_WORDS[language] + words for language, words in coined.items()}
        self._weights = {
            language: list(accumulate(1 / (rank + 3) for rank in range(len(words))))
            for language, words in self._words.items()
        }

    def phrase(self, language: str, words: int) -> str:
        chosen = self._rng.choices(self._words[language], cum_weights=self._weights[language], k=words)
        return ("" if language == "zh" else " ").join(chosen)

    def body(self, language: str, chars: float) -> str:
        text = ""
        while len(text) < chars:
            text += self.phrase(language, self._rng.randint(3, 9)) + self._rng.choice(
                "，。" if language == "zh" else [", ", ". "]
            )
        return text.rstrip("，。,. ") + ("。" if language == "zh" else ".")

    def entries(self, count: int) -> Iterator[dict[str, Any]]:
        rng = self._rng
        originals: list[tuple[str, dict[str, Any]]] = []
        for _ in range(count):
            if originals and rng.random() < 0.05:
                language, entry = rng.choice(originals)
                variants = [
                    {"content": entry["content"].replace("，", ",").upper()},
                    {"content": f"{entry['content']} {self.body(language, 10)}"},
                    {"content": entry["content"][:20] + self.phrase(language, 1) + entry["content"][22:]},
                    {"title": self.phrase(language, 4)},
                ]
                yield entry | rng.choice(variants)
            else:
                language = "zh" if rng.random() < 0.7 else "en"
                entry = {
                    "type": rng.choices(["preference", "project", "decision", "history"], [35, 25, 25, 15])[
                        0
                    ],
                    "title": self.phrase(language, rng.randint(3, 6)),
                    "content": self.body(language, rng.triangular(30, 390, 50)),
                    "importance": rng.choices([1, 2, 3, 4, 5], [4, 14, 42, 28, 12])[0],
                    "embedding": EMBEDDING,
                }
                originals.append((language, entry))
                yield entry


def make_store(folder: Path, count: int, **same: str) -> MnemeStore:
    store = MnemeStore(folder, "0.6")
    store.add_all(entry | same for entry in Writer(seed=1).entries(count))
    return store
