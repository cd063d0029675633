"""Logistic regression, at the size where plain Python is quick enough."""

import json
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from math import exp
from pathlib import Path

from jobs.language.classify.features import SIGN_VALUE, Features

# Whether a dated text is an errand and nothing more.
ERRANDS_FILE = Path(__file__).with_name("errands.json")
BIAS = "the bias"
# Far above any sum of weights.
_BASE = 1 << 20


class Model:
    """A feature has a weight, in hundredths, for each class after the first, against the first."""

    def __init__(self, weights: Mapping[str, Sequence[int]]) -> None:
        self._bias = weights[BIAS]
        # A feature's weights are the digits of one number, so that one addition serves every class.
        self._packed = {
            name: sum(weight * _BASE**place for place, weight in enumerate(row))
            for name, row in weights.items()
        }

    def chances(self, seen: Features) -> list[float]:
        value = seen.word_value
        totals = zip(self._bias, self._sum(seen.words), self._sum(seen.signs), strict=True)
        odds = [
            1.0,
            *[exp((bias + words * value + signs * SIGN_VALUE) / 100) for bias, words, signs in totals],
        ]
        whole = sum(odds)
        return [each / whole for each in odds]

    def _sum(self, names: Iterable[str]) -> list[int]:
        rest, totals = sum(filter(None, map(self._packed.get, names))), []
        for _ in self._bias:
            rest, digit = divmod(rest + _BASE // 2, _BASE)
            totals.append(digit - _BASE // 2)
        return totals


@cache
def load_model(path: Path) -> Model:
    return Model(json.loads(path.read_bytes()))
