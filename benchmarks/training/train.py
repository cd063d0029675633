"""Train triage's classifiers on the model-labelled cases in this folder, and write their weights.

    uv run --group training python -m benchmarks.training.train

It also prints their cross-validated scores. Lives and scored cases are never trained on.
"""

import json
from collections import Counter
from datetime import date
from math import log
from pathlib import Path
from typing import NamedTuple

from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold

from jobs.core.memory import Memory
from jobs.language.classify.features import Features, entry_features
from jobs.language.classify.kinds import KINDS_FILE, Chances
from jobs.language.classify.linear import BIAS, ERRANDS_FILE, Model
from jobs.language.gist import Gist
from jobs.language.timing.ending import DatedText
from jobs.settings.schema import Settings
from jobs.triage.planning.routing import LOW_IMPORTANCE, Router

# In the order of Chances.
LABELS = ("keep", "project", "archive", "errand")
# No feature depends on which day it is.
SAVED_ON = date(2030, 1, 7)
INVERSE_PENALTY = 30
MIN_CASES_PER_FEATURE = 2
# In hundredths. Smaller weights seldom change a decision, and take time to load.
MIN_WEIGHT = 25
USUAL_RARITY = 4
FOLDS = 5

Example = tuple[Features, int]


class Case(NamedTuple):
    gist: Gist
    label: str
    source: str


def read_cases() -> list[Case]:
    cases = []
    for path in sorted(Path(__file__).parent.glob("*.jsonl")):
        for row in map(json.loads, path.read_text("utf-8").splitlines()):
            importance = row.get("importance", LOW_IMPORTANCE)
            memory = Memory("", row["type"], row["title"], row["content"], importance=importance)
            cases.append(Case(Gist(memory), row["expect"], path.stem))
    return cases


def fit(examples: list[Example]) -> dict[str, list[int]]:
    rows = [seen.values() for seen, _ in examples]
    counts = Counter(name for row in rows for name in row)
    names = {name for name, count in counts.items() if count >= MIN_CASES_PER_FEATURE}
    # A rare word says more than a common one. The factor ends up inside its weights.
    rarity = {name: 1 if " " in name else log(len(rows) / counts[name]) / USUAL_RARITY for name in names}
    vectorizer = DictVectorizer().fit([rarity])
    factors = vectorizer.transform([rarity]).toarray()
    regression = LogisticRegression(C=INVERSE_PENALTY, max_iter=1000)
    regression.fit(vectorizer.transform(rows).multiply(factors), [label for _, label in examples])
    columns = zip(vectorizer.feature_names_, (regression.coef_ * factors).T, strict=True)
    weights = {name: _against_first(list(column)) for name, column in columns}
    kept = {name: row for name, row in weights.items() if max(map(abs, row)) >= MIN_WEIGHT}
    return {BIAS: _against_first(list(regression.intercept_)), **kept}


def _against_first(column: list[float]) -> list[int]:
    # With two classes, scikit-learn has already done so.
    first, *others = column if len(column) > 1 else [0, *column]
    return [round(100 * (weight - first)) for weight in others]


def cross_validate(examples: list[Example]) -> list[list[float]]:
    """Each example's chances, by a model that has not seen it."""
    found = {}
    folds = StratifiedKFold(FOLDS, shuffle=True, random_state=0)
    for seen, unseen in folds.split(examples, [label for _, label in examples]):
        model = Model(fit([examples[index] for index in seen]))
        found |= {index: model.chances(examples[index][0]) for index in unseen}
    return [found[index] for index in range(len(examples))]


def write(path: Path, examples: list[Example]) -> None:
    weights = fit(examples)
    lines = (f"{json.dumps(name, ensure_ascii=False)}:{json.dumps(row)}" for name, row in weights.items())
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")
    print(f"{path.name}: {len(examples)} cases, {len(weights)} features, {path.stat().st_size} bytes")


def train_errands(cases: list[Case]) -> None:
    # Small talk is left out: it is no errand, and it does no harm if taken for one.
    texts = [(DatedText(case.gist, SAVED_ON), case.label) for case in cases if case.label != "archive"]
    examples = [(text.features(), int(label == "errand")) for text, label in texts if text.possible_end()]
    write(ERRANDS_FILE, examples)
    found = zip(cross_validate(examples), examples, strict=True)
    right = sum(round(chances[1]) == label for chances, (_, label) in found)
    print(f"  alone: {right} of {len(examples)} right")


def train_kinds(cases: list[Case]) -> None:
    examples = [(entry_features(case.gist), LABELS.index(case.label)) for case in cases]
    write(KINDS_FILE, examples)
    found = {case.gist: Chances(*row) for case, row in zip(cases, cross_validate(examples), strict=True)}
    router = Router(Settings(), found.__getitem__)
    routed = [case for case in cases if case.gist.memory.type != "project"]
    for action, label in ("move", "project"), ("archive", "archive"):
        chosen = [case.label for case in routed if router.route(case.gist).action == action]
        right, total = chosen.count(label), sum(case.label == label for case in routed)
        print(f"  {action}: {right} of {total} found, {len(chosen) - right} wrong")
    old = [case.label for case in cases if router.is_surely_passing(case.gist)]
    print(
        f"  archived as old small talk: {len(old)}, {old.count('keep') + old.count('project')} of them lasting"
    )
    offered = [case.label for case in cases if router.is_passing(case.gist)]
    print(f"  read as small talk: {offered.count('archive')} of {len(offered)} right")


if __name__ == "__main__":
    labelled = read_cases()
    train_errands(labelled)
    train_kinds(labelled)
