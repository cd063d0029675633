import pytest

from jobs.engine.run import start_run
from jobs.llm.asking import ask
from jobs.llm.questions import Question


def _check(reply):
    return {"action": reply["action"]} if isinstance(reply["action"], str) else None


@pytest.fixture
def put(world, model):
    """Asks about each text, which is also the key of its answer."""
    model.answer = lambda item: {"action": "keep"}

    def put(*texts, trigger="manual", context=None, **settings):
        questions = [
            Question(str(text), f"m{n}", text if isinstance(text, dict) else {"content": text}, _check)
            for n, text in enumerate(texts)
        ]
        with start_run(world.keeper(**settings), "triage", trigger) as run:
            return ask(run, "Judge each item. Reply with json.", questions, context)

    return put
