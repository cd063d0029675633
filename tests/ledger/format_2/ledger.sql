BEGIN TRANSACTION;
CREATE TABLE "_sqlite_migrations" (
   "id" INTEGER PRIMARY KEY,
   "migration_set" TEXT,
   "name" TEXT,
   "applied_at" TEXT
);
INSERT INTO "_sqlite_migrations" VALUES(1,'ledger','format_1','2026-12-31 01:07:03.900147+00:00');
INSERT INTO "_sqlite_migrations" VALUES(2,'ledger','format_2','2026-12-31 01:07:03.962838+00:00');
CREATE TABLE answers (question TEXT PRIMARY KEY, memory TEXT NOT NULL, answer TEXT NOT NULL, ts TEXT NOT NULL);
CREATE TABLE archivings (
    memory TEXT PRIMARY KEY, action TEXT NOT NULL, reason TEXT NOT NULL, own_digest TEXT NOT NULL, survivor TEXT,
    held_chars INTEGER NOT NULL, held_digest TEXT NOT NULL, handed_on INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE choices (memory TEXT, kind TEXT, other TEXT, ts TEXT NOT NULL, PRIMARY KEY (memory, kind, other));
INSERT INTO "choices" VALUES('pinned','pinned','','2026-02-01T12:00:00.000Z');
CREATE TABLE decisions (
    id INTEGER PRIMARY KEY AUTOINCREMENT, run TEXT NOT NULL, ts TEXT NOT NULL, memory TEXT NOT NULL,
    action TEXT NOT NULL, decider TEXT NOT NULL, reason TEXT NOT NULL, title TEXT NOT NULL,
    keeper TEXT, other TEXT, unit INTEGER, undoes INTEGER, state TEXT NOT NULL);
INSERT INTO "decisions" VALUES(1,'20260201-120000-260dde','2026-02-01T12:00:00.000Z','trivia','archive','rule','passing','',NULL,NULL,1,NULL,'applied');
INSERT INTO "decisions" VALUES(2,'20260201-120000-260dde','2026-02-01T12:00:00.000Z','long','keep','rule','merge_keeper','回答的风格',NULL,NULL,2,NULL,'applied');
INSERT INTO "decisions" VALUES(3,'20260201-120000-260dde','2026-02-01T12:00:00.000Z','short','merge','rule','duplicate','','long',NULL,2,NULL,'applied');
INSERT INTO "decisions" VALUES(4,'20260201-120000-260dde','2026-02-01T12:00:00.000Z','project','move','rule','project','账本小程序的登录',NULL,NULL,3,NULL,'applied');
INSERT INTO "decisions" VALUES(5,'20260201-120000-260dde','2026-02-01T12:00:00.000Z','trait','keep','rule','communication','语气',NULL,NULL,NULL,NULL,'noted');
INSERT INTO "decisions" VALUES(6,'20260201-120000-260dde','2026-02-01T12:00:00.000Z','private','keep','rule','health','手术',NULL,NULL,NULL,NULL,'noted');
INSERT INTO "decisions" VALUES(7,'20260201-120000-260dde','2026-02-01T12:00:00.000Z','long','keep','rule','communication','回答的风格',NULL,NULL,NULL,NULL,'noted');
INSERT INTO "decisions" VALUES(8,'20260201-120000-4241c9','2026-02-01T12:00:00.000Z','pinned','keep','user','pinned','想吃面',NULL,NULL,NULL,NULL,'noted');
INSERT INTO "decisions" VALUES(9,'20260304-120000-08134a','2026-03-04T12:00:00.000Z','short','purge','rule','expired','',NULL,NULL,9,NULL,'applied');
INSERT INTO "decisions" VALUES(10,'20260304-120000-08134a','2026-03-04T12:00:00.000Z','trivia','purge','rule','expired','',NULL,NULL,10,NULL,'applied');
INSERT INTO "decisions" VALUES(11,'20260304-120000-f4887f','2026-03-04T12:00:00.000Z','trait','hide','rule','other_persona','语气',NULL,NULL,11,NULL,'applied');
CREATE TABLE effects (memory TEXT, effect TEXT, ts TEXT NOT NULL, found TEXT NOT NULL DEFAULT '', PRIMARY KEY (memory, effect));
INSERT INTO "effects" VALUES('long','keeper','2026-02-01T12:00:00.000Z','2026-01-01T00:00:00.000Z');
INSERT INTO "effects" VALUES('project','moved','2026-02-01T12:00:00.000Z','2026-01-01T00:00:00.000Z');
CREATE TABLE images (
    decision INTEGER PRIMARY KEY, memory TEXT NOT NULL, before TEXT NOT NULL, written TEXT NOT NULL);
INSERT INTO "images" VALUES(2,'long','{"id": "long", "type": "preference", "title": "回答的风格", "content": "用户希望回答先给出例子，代码放在最后。", "tags": "[\"b\"]", "importance": 3, "forgotten": 0, "archived": 0, "source": null, "created_at": "2026-01-01T00:00:00.000Z", "updated_at": "2026-01-01T00:00:00.000Z", "stub": 0, "disposed": 0, "content_history": null}','{"content": "用户希望回答先给出例子，代码放在最后。\n用户想要回答先给出例子。", "tags": "[\"b\",\"a\"]", "importance": 5, "embedding": null, "content_history": "[{\"content\":\"用户希望回答先给出例子，代码放在最后。\",\"source\":\"auto_merge\",\"updated_at\":\"2026-01-01T00:00:00.001Z\"}]", "updated_at": "2026-01-01T00:00:00.001Z"}');
INSERT INTO "images" VALUES(4,'project','{"id": "project", "type": "decision", "title": "账本小程序的登录", "content": "账本小程序的登录改用短信验证码。", "tags": "[]", "importance": 3, "forgotten": 0, "archived": 0, "source": null, "created_at": "2026-01-01T00:00:00.000Z", "updated_at": "2026-01-01T00:00:00.000Z", "stub": 0, "disposed": 0, "content_history": null}','{"type": "project", "updated_at": "2026-01-01T00:00:00.001Z"}');
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "meta" VALUES('clock','{"trusted": "2026-03-04T12:00:00.000Z", "doubted": [], "corrections": []}');
INSERT INTO "meta" VALUES('purging','null');
INSERT INTO "meta" VALUES('mirror_stale','null');
INSERT INTO "meta" VALUES('backup_origin','"8cdf524dde85fd20"');
INSERT INTO "meta" VALUES('last_backup','{"folder": "/home/me/backups", "backup_incomplete": 0, "backup_rotten": 0, "backup_shrunk": 0}');
CREATE TABLE owners (
    memory TEXT PRIMARY KEY, personas TEXT NOT NULL, content_digest TEXT NOT NULL, hidden INTEGER NOT NULL)
    WITHOUT ROWID;
INSERT INTO "owners" VALUES('trait','["a"]','740d64eb48b545d725cb8e74',1);
CREATE TABLE requests (id TEXT PRIMARY KEY, ts TEXT NOT NULL);
CREATE TABLE review (
    memory TEXT, other TEXT, reason TEXT NOT NULL, question TEXT NOT NULL, allowed TEXT NOT NULL,
    PRIMARY KEY (memory, other));
CREATE TABLE runs (
    id TEXT NOT NULL UNIQUE, job TEXT NOT NULL, trigger TEXT NOT NULL, started TEXT NOT NULL, finished TEXT,
    result TEXT NOT NULL, reason TEXT, duration_ms INTEGER,
    counts TEXT NOT NULL DEFAULT '{}', detail TEXT NOT NULL DEFAULT '{}');
INSERT INTO "runs" VALUES('20260201-120000-260dde','triage','manual','2026-02-01T12:00:00.000Z','2026-02-01T12:00:00.000Z','ok',NULL,1085,'{"archive": 1, "keep": 4, "merge": 1, "move": 1}','{}');
INSERT INTO "runs" VALUES('20260201-120000-4241c9','pin','manual','2026-02-01T12:00:00.000Z','2026-02-01T12:00:00.000Z','ok',NULL,142,'{"keep": 1}','{}');
INSERT INTO "runs" VALUES('20260304-120000-08134a','purge','manual','2026-03-04T12:00:00.000Z','2026-03-04T12:00:00.000Z','ok',NULL,313,'{"purge": 2}','{"snapshot":"purge-20260304-120000-08134a.db"}');
INSERT INTO "runs" VALUES('20260304-120000-f4887f','persona','manual','2026-03-04T12:00:00.000Z','2026-03-04T12:00:00.000Z','ok',NULL,515,'{"hide": 1}','{"persona":{"from":"","to":"b"}}');
INSERT INTO "runs" VALUES('20260304-120000-87c4e1','backup','manual','2026-03-04T12:00:00.000Z','2026-03-04T12:00:00.000Z','ok',NULL,361,'{}','{}');
CREATE TABLE savings (memory TEXT PRIMARY KEY, text TEXT NOT NULL, times TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "savings" VALUES('long','2c57c415cd056c6bf11ee0f5','["2026-01-01T00:00:00.000Z", "2026-01-01T00:00:00.000Z", "2026-01-01T00:00:00.000Z", false]');
INSERT INTO "savings" VALUES('private','8ab72a3071048507c3c7d6b8','[]');
INSERT INTO "savings" VALUES('project','69ae278adf426c72fec57667','[]');
INSERT INTO "savings" VALUES('trait','2061db00bd038b720db00d1e','[]');
CREATE TABLE seen (
    memory TEXT PRIMARY KEY, updated_at TEXT NOT NULL, chars INTEGER NOT NULL, outcome TEXT NOT NULL,
    title_key TEXT NOT NULL, content_key TEXT NOT NULL);
INSERT INTO "seen" VALUES('long','2026-01-01T00:00:00.001Z',32,'449fa39af4b8873043446991','回答的风格','希望回答先给出例子代码放在最后希望回答先给出例子');
INSERT INTO "seen" VALUES('private','2026-01-01T00:00:00.000Z',13,'198adfadf0b7e66d2e9a6b11','手术','去年做过1次心脏手术');
INSERT INTO "seen" VALUES('project','2026-01-01T00:00:00.001Z',16,'','账本小程序的登录','账本小程序登录改用短信验证码');
INSERT INTO "seen" VALUES('trait','2026-01-01T00:00:00.000Z',5,'699c46be7b106a74fe4454f8','语气','语气温和');
CREATE TABLE stores (
    id INTEGER PRIMARY KEY, name TEXT NOT NULL, serial INTEGER NOT NULL DEFAULT 0,
    witnesses TEXT NOT NULL DEFAULT '[]', saved INTEGER NOT NULL DEFAULT 0, left_at TEXT);
INSERT INTO "stores" VALUES(1,'a51aa21407267da8',4,'["allergy", "long", "pinned", "private", "project", "trait"]',1,NULL);
CREATE TABLE totals (name TEXT, label TEXT, value NUMERIC NOT NULL, PRIMARY KEY (name, label));
INSERT INTO "totals" VALUES('decisions','archive',1);
INSERT INTO "totals" VALUES('decisions','keep',5);
INSERT INTO "totals" VALUES('decisions','merge',1);
INSERT INTO "totals" VALUES('decisions','move',1);
INSERT INTO "totals" VALUES('runs','triage ok',1);
INSERT INTO "totals" VALUES('run_seconds','triage',1.085);
INSERT INTO "totals" VALUES('runs','pin ok',1);
INSERT INTO "totals" VALUES('run_seconds','pin',0.142);
INSERT INTO "totals" VALUES('decisions','purge',2);
INSERT INTO "totals" VALUES('runs','purge ok',1);
INSERT INTO "totals" VALUES('run_seconds','purge',0.313);
INSERT INTO "totals" VALUES('decisions','hide',1);
INSERT INTO "totals" VALUES('runs','persona ok',1);
INSERT INTO "totals" VALUES('run_seconds','persona',0.515);
INSERT INTO "totals" VALUES('runs','backup ok',1);
INSERT INTO "totals" VALUES('run_seconds','backup',0.361);
CREATE TABLE verdicts (
    request TEXT NOT NULL UNIQUE, ts TEXT NOT NULL, verdict TEXT NOT NULL, reason TEXT NOT NULL, label TEXT);
INSERT INTO "verdicts" VALUES('536a8dbc-a6bd-4c43-80f0-8ef27868f6b2','2026-03-04T12:00:00.000Z','yes','理由','搭档');
CREATE UNIQUE INDEX "idx__sqlite_migrations_migration_set_name"
    ON "_sqlite_migrations" ("migration_set", "name");
CREATE INDEX runs_by_job ON runs (job);
CREATE INDEX decisions_by_run ON decisions (run);
CREATE INDEX decisions_by_memory ON decisions (memory);
CREATE INDEX decisions_pending ON decisions (state) WHERE state = 'pending';
CREATE INDEX images_by_memory ON images (memory);
CREATE INDEX answers_by_memory ON answers (memory);
CREATE INDEX archivings_by_survivor ON archivings (survivor) WHERE survivor NOTNULL;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('decisions',11);
COMMIT;
PRAGMA user_version = 2;
