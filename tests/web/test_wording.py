"""Every code that the source can show a person has words, in both languages."""

import ast
import re
from typing import get_args

import pytest

from jobs.core.memory import Action
from jobs.ledger.queue import KINDS, PRESSING
from jobs.mneme.search import STATES
from jobs.review.checking import ENTRY_ANSWERS, PAIR_ANSWERS
from jobs.settings.schema import FIELD_BY_KEY
from jobs.wording.catalogue import catalogue
from tests.support.world import ROOT

# By the name called: the position of the code among its arguments, and the section that words it.
CODE_ARGUMENTS = {
    "KeeperError": (0, "error"), "UsageError": (0, "error"), "start_run": (1, "job"), "skip": (1, "reason"),
    "MalformedRow": (0, "reason"), "remark": (3, "reason"), "change": (4, "reason"), "Decision": (3, "reason"),
}  # fmt: skip
# These fail before a run starts, or outside any, so no run is recorded with their codes.
OUTSIDE_RUNS = ("cli", "setup", "web", "settings", "runner", "sample")
SECTIONS = {key.partition(".")[0] for key in catalogue("en")}


def literals(node):
    if isinstance(node, ast.IfExp):
        return literals(node.body) + literals(node.orelse)
    return [node.value] if isinstance(node, ast.Constant) and isinstance(node.value, str) else []


def keys_of_call(call, in_a_job):
    name = getattr(call.func, "id", None) or getattr(call.func, "attr", "")
    position, section = CODE_ARGUMENTS.get(name, (0, None))
    codes = literals(call.args[position]) if position < len(call.args) else []
    if section:
        yield from (f"{section}.{code}" for code in codes)
    if section == "error" and in_a_job:
        yield from (f"reason.{code}" for code in codes)
    if name == "note" and isinstance(call.func, ast.Attribute):
        yield from (f"note.{code}" for code in codes)
    if section == "error":
        for keyword in call.keywords:
            yield from (f"reason.{code}" for code in literals(keyword.value) if keyword.arg == "reason")
    if name in ("say", "words"):
        yield from (key for argument in call.args for key in literals(argument) if "." in key)


def keys_of_warning(mapping):
    for key, value in zip(mapping.keys, mapping.values, strict=True):
        if literals(key) == ["code"]:
            yield from (f"warning.{code}" for code in literals(value))


def keys_in_source():
    for path in (ROOT / "jobs").rglob("*.py"):
        in_a_job = path.relative_to(ROOT / "jobs").parts[0] not in OUTSIDE_RUNS
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Call):
                yield from keys_of_call(node, in_a_job)
            elif isinstance(node, ast.Dict):
                yield from keys_of_warning(node)


def keys_in_templates():
    for path in (ROOT / "jobs/web/templates").iterdir():
        text = re.sub("{% for endpoint.*", "", path.read_text("utf-8"))
        for section, name in re.findall(
            r"""(?<!url_for\()(?<!endpoint == )["'](\w+)\.([\w-]+)["'](?! ~)""", text
        ):
            if section in SECTIONS and name != "html":
                yield f"{section}.{name}"


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_code_has_wording(language):
    wanted = {*keys_in_source(), *keys_in_templates()}
    wanted |= {f"action.{action}" for action in get_args(Action)}
    wanted |= {f"setting.{key}" for key in FIELD_BY_KEY} | {f"page.{state}" for state in STATES}
    wanted |= {f"reason.{code}" for code in PRESSING} | {f"page.kind_{kind}" for kind in KINDS}
    wanted |= {f"page.{form}_{verb}" for form in ("answer", "did") for verb in ENTRY_ANSWERS + PAIR_ANSWERS}
    assert {
        "reason.nothing_to_restore",
        "note.spared",
        "job.purge",
        "page.save",
        "warning.job_stuck",
    } <= wanted
    assert sorted(wanted - catalogue(language).keys()) == []


def test_no_chinese_text_is_left_in_english():
    english = catalogue("en")
    sentences = {key for key, text in english.items() if len(re.findall("[a-z]{2,} ", text)) > 2}
    assert [key for key in sentences if catalogue("zh")[key] == english[key]] == []
