BEGIN TRANSACTION;
CREATE TABLE ledger_texts (
    decision INTEGER PRIMARY KEY, memory_id TEXT, title TEXT, before TEXT, written TEXT);
INSERT INTO "ledger_texts" VALUES(1,'trivia','想吃面','{"id": "trivia", "type": "preference", "title": "想吃面", "content": "用户今天中午想吃面。", "tags": "[]", "importance": 1, "forgotten": 0, "archived": 0, "source": null, "created_at": "2026-01-01T00:00:00.000Z", "updated_at": "2026-01-01T00:00:00.000Z", "stub": 0, "disposed": 0, "content_history": null}','{"archived": 1, "updated_at": "2026-02-01T12:00:00.000Z"}');
INSERT INTO "ledger_texts" VALUES(3,'short','回答风格','{"id": "short", "type": "preference", "title": "回答风格", "content": "用户想要回答先给出例子。", "tags": "[\"a\"]", "importance": 5, "forgotten": 0, "archived": 0, "source": null, "created_at": "2026-01-01T00:00:00.000Z", "updated_at": "2026-01-01T00:00:00.000Z", "stub": 0, "disposed": 0, "content_history": null}','{"archived": 1, "updated_at": "2026-02-01T12:00:00.000Z"}');
CREATE TABLE memories (id TEXT PRIMARY KEY, type TEXT NOT NULL, title TEXT NOT NULL, content TEXT NOT NULL,
    tags TEXT NOT NULL DEFAULT '[]', importance INTEGER NOT NULL DEFAULT 3, forgotten INTEGER NOT NULL DEFAULT 0,
    archived INTEGER NOT NULL DEFAULT 0, source TEXT, created_at TEXT NOT NULL, updated_at TEXT NOT NULL, embedding, _full_content, content_history, session_id, session_disposed_at);
INSERT INTO "memories" VALUES('short','preference','回答风格','用户想要回答先给出例子。','["a"]',5,0,1,NULL,'2026-01-01T00:00:00.000Z','2026-02-01T12:00:00.000Z',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "memories" VALUES('trivia','preference','想吃面','用户今天中午想吃面。','[]',1,0,1,NULL,'2026-01-01T00:00:00.000Z','2026-02-01T12:00:00.000Z',NULL,NULL,NULL,NULL,NULL);
COMMIT;
PRAGMA user_version = 0;
