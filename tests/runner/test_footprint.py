import sys

from jobs.brief.job import build_brief
from jobs.runner.footprint import release_memory
from jobs.triage.job import triage
from tests.support.stores import ALLERGY, PROJECT, TRIVIA

# They are small, and in use while the runner idles.
KEPT = ("jobs.wording.", "jobs.diary.", "jobs.engine.read_once")


def filled_caches():
    modules = [module for name, module in list(sys.modules.items()) if name.startswith("jobs.")]
    values = [
        value for module in modules for value in vars(module).values() if hasattr(type(value), "cache_info")
    ]
    names = {f"{value.__module__}.{value.__name__}" for value in values if value.cache_info().currsize}
    return {name for name in names if name.startswith("jobs.") and not name.startswith(KEPT)}


def test_the_caches_that_a_pass_fills_are_emptied_after_it(world):
    for entry in ALLERGY, PROJECT, TRIVIA:
        world.store.add(entry)
    triage(world.keeper())
    build_brief(world.keeper())
    assert filled_caches()
    release_memory()
    assert filled_caches() == set()
