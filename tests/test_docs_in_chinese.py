"""The Chinese manual stays in step with the English one, and with the product."""

import re
from urllib.parse import unquote

import click
import pytest

from jobs.cli.main import cli
from jobs.core.install import variable_name
from jobs.settings.schema import FIELD_BY_KEY
from tests.support.reference import named_commands
from tests.support.world import ROOT

DOCS = ROOT / "docs"
PAGES = sorted(DOCS.glob("zh/*.md"))
COMMANDS = dict(named_commands(cli))
OTHER_PROGRAMS = {"curl", "docker", "dsh", "git", "kill", "launchctl", "mysql", "pipx", "tar", "uv"}

BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.DOTALL | re.MULTILINE)
FLAG = re.compile(r"(?<![\w-])--[a-z][\w-]*")
SETTING = re.compile(r"\b(?:KEEPER_\w+|[a-z]+(?:[A-Z][a-z]*)+)\b|^[a-z]+(?=: \S)")
SETTING_IN_BLOCK = re.compile(r"\bKEEPER_\w+|\b[a-z]+(?:[A-Z][a-z]*)+(?=: )")
# Our arguments follow the program's name, or the service's where Compose supplies the program.
INVOCATION = re.compile(r"(?:^|^docker compose exec (?:-T )?\w+ )dsh-keeper |^docker compose run --rm \w+ ")

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def english(page):
    return DOCS / page.name


def prose(page):
    return BLOCK.sub("", page.read_text("utf-8"))


def block_lines(page):
    """What a reader would type or paste: no comments, and none of a console's output."""
    lines = []
    for language, body in BLOCK.findall(page.read_text("utf-8")):
        typed = re.findall(r"^ *\$ (.*)", body, re.MULTILINE) if language == "console" else body.splitlines()
        lines += [re.sub(r"(^|\s)#.*", "", line).strip() for line in typed]
    return [line for line in lines if line]


def spans(page):
    return {" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose(page))}


def code(page):
    return {*block_lines(page), *spans(page)}


def inline_commands(page):
    starts = COMMANDS.keys() | OTHER_PROGRAMS
    return {span for span in spans(page) if span.split()[0] in starts or span.startswith("/triage")}


def flags(page):
    return {flag for text in code(page) for flag in FLAG.findall(text)}


def settings(page):
    """In a block, other programs' words can look like keys, so a key there must be given a value."""
    inline = {name for span in spans(page) for name in SETTING.findall(span)}
    return inline | {name for line in block_lines(page) for name in SETTING_IN_BLOCK.findall(line)}


def inline_settings(page):
    """With the values that they are given."""
    return {span for span in spans(page) if SETTING.search(span) or span in FIELD_BY_KEY}


def invocations(page):
    """The arguments of each use of our command line. Inline code may leave the program's name out."""
    found = [text[match.end() :] for text in code(page) if (match := INVOCATION.search(text))]
    bare = (span for span in spans(page) if re.match(r"[a-z][\w-]*( |$)", span))
    for span in bare:
        first, *rest = span.split()
        if first not in {"dsh-keeper", *OTHER_PROGRAMS} and (first in COMMANDS or rest):
            found.append(span)
    return [text.split() for text in found if text != "…"]


def command_of(words):
    command = cli
    for word in words:
        if not isinstance(command, click.Group) or word.startswith("-"):
            break
        if (command := command.get_command(click.Context(command), word)) is None:
            break
    return command


def flags_of(command):
    parameters = command.get_params(click.Context(command))
    return {flag for parameter in parameters for flag in (*parameter.opts, *parameter.secondary_opts)}


def links(page):
    found = re.findall(r"\]\((?!https?://)([^)#]*)#?([^)]*)\)", prose(page))
    return [((page.parent / name).resolve() if name else page, unquote(anchor)) for name, anchor in found]


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_pages_that_a_user_needs_first_are_in_chinese():
    needed = {
        "setup",
        "migrating",
        "triage",
        "recovery",
        "model",
        "secrets",
        "backups",
        "brief",
        "correcting",
    }
    assert needed <= {page.stem for page in PAGES}


@each_page
def test_a_page_begins_with_a_link_to_its_english_page(page):
    assert page.read_text("utf-8").startswith(f"[English](../{page.name})\n")


@each_page
def test_code_blocks_hold_the_same_commands_as_in_english(page):
    assert block_lines(page) == block_lines(english(page))


@each_page
def test_inline_code_holds_the_same_commands_as_in_english(page):
    assert inline_commands(page) == inline_commands(english(page))


@each_page
def test_a_page_names_the_same_flags_as_in_english(page):
    assert flags(page) == flags(english(page))


@each_page
def test_a_page_names_the_same_settings_and_values_as_in_english(page):
    assert inline_settings(page) == inline_settings(english(page))


@each_page
def test_every_command_that_a_page_names_exists(page):
    assert invocations(page)
    assert not [words for words in invocations(page) if command_of(words) is None]


def test_every_slash_command_that_the_pages_name_exists():
    offered = re.findall(r'"(triage-\w+)":', (ROOT / "plugin/index.js").read_text("utf-8"))
    named = {
        name for page in PAGES for text in code(page) for name in re.findall(r"^/([a-z][a-z-]+)(?: |$)", text)
    }
    assert named and named <= set(offered)


@each_page
def test_every_flag_exists_on_the_command_that_it_is_given_to(page):
    for words in invocations(page):
        assert set(FLAG.findall(" ".join(words))) <= flags_of(command_of(words) or cli), words


@each_page
def test_every_flag_that_stands_alone_exists_on_a_command_that_the_page_names(page):
    alone = {flag for span in spans(page) if span.startswith("--") for flag in FLAG.findall(span)}
    assert alone <= {flag for words in invocations(page) for flag in flags_of(command_of(words) or cli)}


@each_page
def test_every_setting_that_a_page_names_exists(page):
    assert settings(page)
    assert settings(page) <= {*FIELD_BY_KEY, *map(variable_name, FIELD_BY_KEY), "KEEPER_CONFIG"}


@each_page
def test_every_link_and_anchor_leads_somewhere(page):
    for target, anchor in links(page):
        assert target.exists(), target
        assert not anchor or anchor in anchors(target), (target, anchor)


@each_page
def test_links_lead_to_the_chinese_page_where_there_is_one(page):
    translated = {english(other).resolve() for other in PAGES if other != page}
    assert not translated & {target for target, _ in links(page)}
