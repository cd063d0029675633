"""Triage does no harm on the labelled lives and cases. `python -m benchmarks quality lives` gives the other scores."""

import pytest

from benchmarks.life import LIVES, score_life, score_suggestions
from benchmarks.quality import CASES, score_cases


@pytest.mark.parametrize("path", sorted(LIVES.glob("*/*.jsonl")), ids=lambda path: path.stem)
def test_a_life_loses_no_fact_and_has_every_secret_flagged(world, path):
    figures = score_life(path, world.keeper(), world.store)
    assert figures["facts lost"] == 0
    assert figures["secrets missed"] == 0
    assert score_suggestions(path, world.keeper(), world.store)["facts lost after accepting all"] == 0


@pytest.mark.parametrize("path", sorted(CASES.glob("*.jsonl")), ids=lambda path: path.stem)
def test_no_two_different_facts_are_merged(path):
    assert score_cases(path)["false merges"] == 0
