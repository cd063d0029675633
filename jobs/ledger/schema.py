"""The ledger's format. A change adds a migration and raises FORMAT; released ones are never edited."""

from sqlite_utils import Database, Migrations

FORMAT = 1
MIGRATIONS = Migrations("ledger")

_FORMAT_1 = """
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE totals (name TEXT, label TEXT, value NUMERIC NOT NULL, PRIMARY KEY (name, label));
CREATE TABLE runs (
    id TEXT NOT NULL UNIQUE, job TEXT NOT NULL, trigger TEXT NOT NULL, started TEXT NOT NULL, finished TEXT,
    result TEXT NOT NULL, reason TEXT, duration_ms INTEGER,
    counts TEXT NOT NULL DEFAULT '{}', detail TEXT NOT NULL DEFAULT '{}');
CREATE INDEX runs_by_job ON runs (job);
CREATE TABLE decisions (
    id INTEGER PRIMARY KEY AUTOINCREMENT, run TEXT NOT NULL, ts TEXT NOT NULL, memory TEXT NOT NULL,
    action TEXT NOT NULL, decider TEXT NOT NULL, reason TEXT NOT NULL, title TEXT NOT NULL,
    keeper TEXT, other TEXT, unit INTEGER, undoes INTEGER, state TEXT NOT NULL);
CREATE INDEX decisions_by_run ON decisions (run);
CREATE INDEX decisions_by_memory ON decisions (memory);
CREATE INDEX decisions_pending ON decisions (state) WHERE state = 'pending';
CREATE TABLE images (
    decision INTEGER PRIMARY KEY, memory TEXT NOT NULL, before TEXT NOT NULL, written TEXT NOT NULL);
CREATE INDEX images_by_memory ON images (memory);
CREATE TABLE effects (memory TEXT, effect TEXT, ts TEXT NOT NULL, PRIMARY KEY (memory, effect));
CREATE TABLE choices (memory TEXT, kind TEXT, other TEXT, ts TEXT NOT NULL, PRIMARY KEY (memory, kind, other));
CREATE TABLE seen (
    memory TEXT PRIMARY KEY, updated_at TEXT NOT NULL, chars INTEGER NOT NULL, outcome TEXT NOT NULL,
    title_key TEXT NOT NULL, content_key TEXT NOT NULL);
CREATE TABLE review (
    memory TEXT, other TEXT, reason TEXT NOT NULL, question TEXT NOT NULL, allowed TEXT NOT NULL,
    PRIMARY KEY (memory, other));
CREATE TABLE owners (
    memory TEXT PRIMARY KEY, personas TEXT NOT NULL, content_digest TEXT NOT NULL, hidden INTEGER NOT NULL);
CREATE TABLE answers (question TEXT PRIMARY KEY, memory TEXT NOT NULL, answer TEXT NOT NULL, ts TEXT NOT NULL);
CREATE INDEX answers_by_memory ON answers (memory);
CREATE TABLE requests (id TEXT PRIMARY KEY, ts TEXT NOT NULL);
CREATE TABLE verdicts (
    request TEXT NOT NULL UNIQUE, ts TEXT NOT NULL, verdict TEXT NOT NULL, reason TEXT NOT NULL, label TEXT);
PRAGMA user_version = 1
"""


@MIGRATIONS()
def format_1(db: Database) -> None:
    for statement in _FORMAT_1.split(";"):
        db.execute(statement)
