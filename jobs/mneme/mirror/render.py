"""Writing mirror text exactly as each family of mneme does."""

import hashlib
import json
import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

WORDS: dict[str, dict[str, str]] = tomllib.loads(Path(__file__).with_name("words.toml").read_text("utf-8"))
CLASSIC_FILES = {
    "preference": "preferences.md",
    "project": "projects.md",
    "decision": "decisions.md",
    "history": "history.md",
    "summary": "summary.md",
}
ALL_FILES = CLASSIC_FILES | {
    "pitfall": "pitfalls.md",
    "constraint": "constraints.md",
    "rejected_solution": "rejected-solutions.md",
    "pattern": "patterns.md",
}
# Also the file that mneme writes and we cannot render.
MIRROR_NAMES = (*ALL_FILES.values(), "documents.md")
CLASSIC_ROW_LIMIT = 500
MARKDOWN_SIGNS = r"[\\`*_\[\]{}()#+.!|>~-]"


@dataclass(frozen=True)
class Dialect:
    language: str
    digests: bool
    generator: str | None = None  # set where files open with front matter

    @property
    def family(self) -> str:
        if self.generator:
            return "D"
        return "A" if not self.digests else "B" if self.language == "zh" else "C"


@dataclass(frozen=True)
class Head:
    """The machine-owned lines of an entry."""

    id: str
    type: str
    importance: str
    tags: tuple[str, ...]
    updated: str
    source: str = ""
    scope: str = ""
    sensitivity: str = ""
    entity_tags: tuple[str, ...] = ()


def text_digest(title: str, content: str) -> str:
    return hashlib.sha256(f"{title}\0{content}".encode()).hexdigest()


def escape(text: str) -> str:
    return re.sub(MARKDOWN_SIGNS, r"\\\g<0>", text)


def render_head(head: Head, dialect: Dialect) -> str:
    fields = {
        "type": head.type,
        "importance": head.importance,
        "tags": " ".join(f"`{escape(tag)}`" for tag in head.tags),
        "updated": head.updated,
    }
    optional = {"source": escape(head.source)}
    if dialect.generator:
        optional |= {"scope": " ".join(head.scope.split()), "sensitivity": " ".join(head.sensitivity.split())}
    fields |= {name: value for name, value in optional.items() if value}
    entity_line = " ".join(f"#{escape(tag)}" for tag in head.entity_tags)
    lines = "".join(f"- **{WORDS[dialect.language][name]}**: {value}\n" for name, value in fields.items())
    return (entity_line and entity_line + "\n\n") + f"- **ID**: `{head.id}`\n{lines}"


def render_entry(head: Head, title: str, content: str, dialect: Dialect) -> str:
    digest = f"<!-- mirror-digest: {text_digest(title, content)} -->\n" if dialect.digests else ""
    return f"## {escape(title)}\n\n{render_head(head, dialect)}\n{digest}{content}\n\n---\n"


def render_header(kind: str, heads: Iterable[Head], dialect: Dialect, generated_at: str) -> str:
    words = WORDS[dialect.language]
    title = f"# {ALL_FILES[kind]} — {words['heading']}\n\n"
    if not dialect.generator:
        return f"{title}<!-- {words['comment']} -->\n\n"
    heads = list(heads)
    # JavaScript sorts by UTF-16 code unit.
    tags = sorted({tag for head in heads for tag in head.tags}, key=lambda tag: tag.encode("utf-16-be"))
    return (
        f"---\ntype: {kind}\ngenerated.by: {dialect.generator}\ngenerated.at: {generated_at}\n"
        f"covered: {len(heads)}\ncoverage: active-only\ntags: {json.dumps(tags, ensure_ascii=False)}\n---\n"
        f"{title}<!-- {words['front_matter_comment']} -->\n\n"
    )
