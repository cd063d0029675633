"""The ledger's format. A change adds a migration and raises FORMAT; released ones are never edited."""

from sqlite_utils import Database, Migrations

from jobs.ledger.archivings import Archivings
from jobs.ledger.records import read_records
from jobs.mneme.rows import version_of

FORMAT = 3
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


_FORMAT_2 = """
CREATE TABLE savings (memory TEXT PRIMARY KEY, text TEXT NOT NULL, times TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE archivings (
    memory TEXT PRIMARY KEY, action TEXT NOT NULL, reason TEXT NOT NULL, own_digest TEXT NOT NULL, survivor TEXT,
    held_chars INTEGER NOT NULL, held_digest TEXT NOT NULL, handed_on INTEGER NOT NULL) WITHOUT ROWID;
CREATE INDEX archivings_by_survivor ON archivings (survivor) WHERE survivor NOTNULL;
CREATE TABLE stores (
    id INTEGER PRIMARY KEY, name TEXT NOT NULL, serial INTEGER NOT NULL DEFAULT 0,
    witnesses TEXT NOT NULL DEFAULT '[]', saved INTEGER NOT NULL DEFAULT 0, left_at TEXT);
INSERT INTO stores (name, serial, saved, witnesses) SELECT
    lower(hex(randomblob(8))),
    EXISTS (SELECT 1 FROM meta WHERE key = 'store') OR EXISTS (SELECT 1 FROM choices),
    EXISTS (SELECT 1 FROM meta WHERE key = 'store'),
    json_group_array(memory) FROM (
        SELECT * FROM (SELECT memory FROM seen LIMIT 200)
        UNION SELECT * FROM (SELECT memory FROM decisions ORDER BY id DESC LIMIT 200));
ALTER TABLE effects ADD COLUMN found TEXT NOT NULL DEFAULT '';
UPDATE effects SET found = coalesce(strftime('%Y-%m-%dT%H:%M:%fZ', ts, '-1 minute'), '');
ALTER TABLE owners RENAME TO owners_1;
CREATE TABLE owners (
    memory TEXT PRIMARY KEY, personas TEXT NOT NULL, content_digest TEXT NOT NULL, hidden INTEGER NOT NULL)
    WITHOUT ROWID;
INSERT INTO owners SELECT * FROM owners_1;
DROP TABLE owners_1;
PRAGMA user_version = 2
"""


@MIGRATIONS()
def format_2(db: Database) -> None:
    for statement in _FORMAT_2.split(";"):
        db.execute(statement)
    archivings = Archivings(db)
    for run in archivings.column("SELECT id FROM runs ORDER BY rowid"):
        writes = read_records(archivings, "run = ? AND state IN ('applied', 'undone') ORDER BY id", run)
        archivings.record(writes)
        archivings.run_each(
            "UPDATE effects SET found = ? WHERE memory = ? AND ts = ?",
            [(version_of(r.before), r.memory, r.ts) for r in reversed(writes) if r.before],
        )


_FORMAT_3 = """
CREATE TABLE readings (
    memory TEXT, kind TEXT, key TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (kind, memory)) WITHOUT ROWID;
CREATE INDEX decisions_void ON decisions (run, action) WHERE state = 'undone' OR undoes NOTNULL;
PRAGMA user_version = 3
"""


@MIGRATIONS()
def format_3(db: Database) -> None:
    for statement in _FORMAT_3.split(";"):
        db.execute(statement)
