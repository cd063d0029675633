"""The mirror beside a store: what a person edited there, and bringing it up to date."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from jobs.core.files import draft_of, write_draft
from jobs.core.memory import Decision, Memory, change
from jobs.mneme.mirror.parse import (
    ENTRY_START,
    Entry,
    MirrorFile,
    as_parsed,
    count_digests,
    parse_file,
    plain_lines,
)
from jobs.mneme.mirror.render import (
    ALL_FILES,
    CLASSIC_FILES,
    CLASSIC_ROW_LIMIT,
    Dialect,
    Head,
    render_entry,
    render_header,
    text_digest,
)
from jobs.mneme.rows import MalformedRow, Row, parse_tags
from jobs.mneme.store import Store

SETTLE_SECONDS = 0.02
SETTLE_TRIES = 10

# The title and content that a row had at a given `updated_at`, if we are the ones who changed it since.
PastText = Callable[[str, str], tuple[str, str] | None]


@dataclass(frozen=True)
class _Found:
    data: bytes
    parsed: MirrorFile | None  # None when the bytes are not UTF-8


class Mirror:
    """One reading of the mirror files."""

    def __init__(self, store: Store, past_text: PastText) -> None:
        self._store = store
        self._found = {kind: found for kind in ALL_FILES if (found := _read(kind, self._path(kind)))}
        self._parsed = {kind: found.parsed for kind, found in self._found.items() if found.parsed}
        self._entries = {entry.head.id: entry for file in self._parsed.values() for entry in file.entries}
        self.hand_edits: list[Decision] = []
        # Rows whose entry differs in a way that only mneme or a person can settle.
        self.disputed: set[str] = set()
        self._illegible: set[str] = set()  # those of them whose edit cannot be read
        if self._found:
            store.refresh()  # a copy of the store must not be older than the files
        rows = store.some(self._entries)
        memories = {memory.id: memory for memory in rows.memories}
        self._malformed = set(rows.malformed)
        for file in self._parsed.values():
            for entry in file.entries:
                if memory := memories.get(entry.head.id):
                    self._compare(file, entry, memory, past_text)

    @property
    def dialect(self) -> Dialect | None:
        known = [file.dialect for file in self._parsed.values() if file.reproducible and file.entries]
        return max(known, key=lambda dialect: dialect.digests, default=None)

    @property
    def left_to_mneme(self) -> list[str]:
        return [ALL_FILES[kind] for kind in self._found if not self._can_rewrite(kind)]

    @property
    def unread(self) -> list[str]:
        """Files that may hold a hand edit which we cannot read."""
        legible = {
            kind
            for kind, file in self._parsed.items()
            if not file.stray_entry and self._illegible.isdisjoint(entry.head.id for entry in file.entries)
        }
        return [ALL_FILES[kind] for kind in self._found if kind not in legible]

    def obstacle(self, decision: Decision) -> str | None:
        """Why carrying `decision` out could lose text, if it could."""
        before, after = decision.before, decision.after
        if before is None:
            return None
        if before.id in self.disputed:
            return "mirror_conflict"
        if before.type in self._found and before.type not in self._parsed:
            return "mirror_unreadable"
        # With no digest, mneme takes an entry that we cannot bring up to date for a hand edit.
        entry = self._entries.get(before.id)
        rewords = after is not None and after.content != before.content
        if rewords and entry and not entry.digest and not self._can_rewrite(before.type):
            return "mirror_unreadable"
        return None

    def refresh(self, now: str) -> bool:
        """Render the files that we can reproduce. False if one changed meanwhile: read again."""
        if (dialect := self.dialect) is None:
            return True
        rows = self._store.listing(None if dialect.generator else CLASSIC_ROW_LIMIT)
        entity_tags = self._entity_tags(dialect)
        model_file = next(self._path(kind) for kind in self._parsed).stat()
        current = True
        for kind in ALL_FILES if dialect.generator else CLASSIC_FILES:
            draft_of(self._path(kind)).unlink(missing_ok=True)
            # mneme's sort puts ties in the reverse of the query's order.
            listed = [row for row in reversed(rows) if row["type"] == kind and self._can_show(row)]
            if not self._can_rewrite(kind) or not self._can_list(kind, listed):
                continue
            listed.sort(key=lambda row: str(row["updated_at"]), reverse=True)
            heads = [_head(row, entity_tags.get(row["id"])) for row in listed]
            body = "\n".join(self._block(row, head, dialect) for row, head in zip(listed, heads, strict=True))
            found, path = self._found.get(kind), self._path(kind)
            was_generated = self._parsed[kind].generated_at if found else now
            if found and found.data == (render_header(kind, heads, dialect, was_generated) + body).encode():
                continue
            data = (render_header(kind, heads, dialect, now) + body).encode()
            like = path.stat() if path.exists() else model_file
            draft = write_draft(path, data, like) if listed else None
            if _bytes_of(path) != (found.data if found else None):
                draft_of(path).unlink(missing_ok=True)
                current = False
            elif draft:
                draft.replace(path)  # not retried: an editor that holds the file may save meanwhile
            else:
                path.unlink(missing_ok=True)
        return current

    def _path(self, kind: str) -> Path:
        return self._store.path.with_name(ALL_FILES[kind])

    def _can_rewrite(self, kind: str) -> bool:
        return kind not in self._found or (kind in self._parsed and self._parsed[kind].reproducible)

    def _can_show(self, row: Row) -> bool:
        """A row that is not text keeps its block, or is left for mneme to add. It must not hold its file up."""
        is_text = all(isinstance(row[name], str) for name in ("id", "title", "content", "updated_at"))
        return row["id"] in self._entries or is_text

    def _can_list(self, kind: str, listed: list[Row]) -> bool:
        present = {entry.head.id for entry in self._parsed[kind].entries} if kind in self._parsed else set()
        unsettled = self.disputed | {edit.memory for edit in self.hand_edits}
        return present & unsettled <= {row["id"] for row in listed}

    def _block(self, row: Row, head: Head, dialect: Dialect) -> str:
        waiting = head.id in self.disputed or any(edit.memory == head.id for edit in self.hand_edits)
        if waiting or head.id in self._malformed:
            return self._entries[head.id].block
        return render_entry(head, row["title"], row["content"], dialect)

    def _entity_tags(self, dialect: Dialect) -> dict[str, str]:
        """Only some releases print entity tags, and later ones leave them in the store."""
        tags = self._store.entity_tags()
        shown = [bool(entry.head.entity_tags) for key, entry in self._entries.items() if _tags(tags.get(key))]
        likely = dialect.family == "B" and "agent_scope" not in self._store.columns
        return tags if (any(shown) if shown else likely) else {}

    def _compare(self, file: MirrorFile, entry: Entry, memory: Memory, past_text: PastText) -> None:
        def shows(title: str, content: str) -> bool:
            return text == as_parsed(title, plain_lines(content) if file.respaced else content)

        text = entry.title, entry.content
        if shows(memory.title, memory.content) or entry.digest == text_digest(*text):
            return
        now = memory.title, memory.content
        rendered_from = (
            now if entry.head.updated == memory.updated_at else past_text(memory.id, entry.head.updated)
        )
        if rendered_from and shows(*rendered_from):
            return  # stale since a change of ours
        row_unchanged = entry.digest == text_digest(*now) if entry.digest else rendered_from == now
        # A file cut off at a rule inside the last body still ends in `---`.
        cut_short = entry is file.entries[-1] and _continues_past_rule(memory.content, entry.content)
        parses_whole = not ENTRY_START.search(plain_lines(memory.content)) and "\n" not in memory.title
        # An entry whose head is broken reads as the end of the one before it.
        swallows_next = count_digests(entry.content) > count_digests(memory.content)
        legible = file.reproducible and all(text) and parses_whole and not (cut_short or swallows_next)
        if row_unchanged and legible:
            edited = replace(memory, title=entry.title, content=entry.content)
            # The file was opened before the entry was archived. Whoever corrects an entry wants it used.
            edited = replace(edited, archived=False) if is_only_archived(memory) else edited
            self.hand_edits.append(change(memory, edited, "keep", "user", "hand_edit"))
        else:
            self.disputed.add(memory.id)
        if not legible:
            self._illegible.add(memory.id)


def is_only_archived(memory: Memory) -> bool:
    """Neither forgotten at a person's request, nor hidden by a persona switch, which also sets that flag."""
    return memory.archived and not memory.forgotten


def _continues_past_rule(content: str, part: str) -> bool:
    return content.startswith(part) and content[len(part) :].lstrip().startswith("---")


def _bytes_of(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None


def _read(kind: str, path: Path) -> _Found | None:
    """mneme writes in place, so only two equal readings count."""
    data = _bytes_of(path)
    for _ in range(SETTLE_TRIES):
        if data is None:
            return None
        time.sleep(SETTLE_SECONDS)
        earlier, data = data, _bytes_of(path)
        if data == earlier:
            try:
                return _Found(earlier, parse_file(kind, earlier.decode("utf-8-sig")))
            except UnicodeDecodeError:
                break
    return _Found(data or b"", None)


def _tags(text: object) -> tuple[str, ...]:
    try:
        return parse_tags(text)
    except MalformedRow:
        return ()  # as mneme reads them


def _head(row: Row, entity_tags: str | None) -> Head:
    scope = " / ".join(str(row[name]) for name in ("agent_scope", "workspace_scope") if row.get(name))
    return Head(
        row["id"],
        row["type"],
        str(row["importance"]),
        _tags(row["tags"]),
        row["updated_at"],
        str(row["source"] or ""),
        scope,
        str(row.get("sensitivity") or ""),
        _tags(entity_tags),
    )
