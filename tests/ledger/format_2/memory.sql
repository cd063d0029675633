BEGIN TRANSACTION;
CREATE TABLE conflict_pending (id TEXT PRIMARY KEY, memory_a TEXT, memory_b TEXT);
CREATE TABLE entities (id TEXT PRIMARY KEY, name TEXT, canonical_memory_id TEXT);
CREATE TABLE entity_attrs (id TEXT PRIMARY KEY, entity_id TEXT, attr_key TEXT, attr_value TEXT, memory_id TEXT,
    valid_from TEXT, valid_until TEXT);
CREATE TABLE entity_relations (id TEXT PRIMARY KEY, memory_id TEXT);
CREATE TABLE memories (id TEXT PRIMARY KEY, type TEXT NOT NULL, title TEXT NOT NULL, content TEXT NOT NULL,
    tags TEXT NOT NULL DEFAULT '[]', importance INTEGER NOT NULL DEFAULT 3, forgotten INTEGER NOT NULL DEFAULT 0,
    archived INTEGER NOT NULL DEFAULT 0, source TEXT, created_at TEXT NOT NULL, updated_at TEXT NOT NULL, embedding, _full_content, content_history, session_id, session_disposed_at);
INSERT INTO "memories" VALUES('long','preference','回答的风格','用户希望回答先给出例子，代码放在最后。
用户想要回答先给出例子。','["b","a"]',5,0,0,NULL,'2026-01-01T00:00:00.000Z','2026-01-01T00:00:00.001Z',NULL,NULL,'[{"content":"用户希望回答先给出例子，代码放在最后。","source":"auto_merge","updated_at":"2026-01-01T00:00:00.001Z"}]',NULL,NULL);
INSERT INTO "memories" VALUES('project','project','账本小程序的登录','账本小程序的登录改用短信验证码。','[]',3,0,0,NULL,'2026-01-01T00:00:00.000Z','2026-01-01T00:00:00.001Z',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "memories" VALUES('pinned','preference','想吃面','用户今天中午想吃面。','[]',1,0,1,NULL,'2026-01-01T00:00:00.000Z','2026-01-01T00:00:00.000Z',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "memories" VALUES('trait','preference','语气','语气温和。','["persona:a","keeper:hidden"]',3,1,1,NULL,'2026-01-01T00:00:00.000Z','2026-01-01T00:00:00.001Z',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "memories" VALUES('private','preference','手术','用户去年做过一次心脏手术。','[]',3,0,0,NULL,'2026-01-01T00:00:00.000Z','2026-01-01T00:00:00.000Z',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "memories" VALUES('allergy','preference','芒果过敏','用户对芒果过敏。','[]',1,0,0,NULL,'2026-01-01T00:00:00.000Z','2026-01-01T00:00:00.000Z',NULL,NULL,NULL,NULL,NULL);
CREATE TABLE mirror_state (id TEXT PRIMARY KEY, generation INTEGER, applied_generation INTEGER);
INSERT INTO "mirror_state" VALUES('main',8,0);
CREATE TABLE user_settings (key TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "user_settings" VALUES('dsh_keeper_ledgers','{"a51aa21407267da8": [4, 8]}');
INSERT INTO "user_settings" VALUES('current_persona','b');
CREATE INDEX attrs_by_memory ON entity_attrs (memory_id);
COMMIT;
PRAGMA user_version = 0;
