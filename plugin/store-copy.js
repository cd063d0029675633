// The working copy: mneme's store without the rows of its logs, which grow at every turn.
// jobs/mneme/access/direct.py tells a change in the same way.
import { createHash } from "node:crypto";
import { DatabaseSync } from "node:sqlite";
import { quoted } from "./store-executor.js";

export const LOG_TABLES = ["dream_runs", "llm_audit_logs", "recall_evals", "recall_runs", "receipt_chain"];

function tablesOf(db, schema) {
  const sql = `SELECT name, sql, list.type, wr FROM pragma_table_list AS list JOIN ${schema}.sqlite_master USING (name)
               WHERE list.schema = ? AND list.type = 'table' AND sqlite_master.type = 'table' AND name NOT GLOB 'sqlite_*'
               ORDER BY name`;
  const columns = db.prepare("SELECT name FROM pragma_table_info(?, ?)");
  return db.prepare(sql).all(schema).map((table) => ({
    name: quoted(table.name),
    sql: table.sql,
    hasRowid: !table.wr,
    columns: LOG_TABLES.includes(table.name) ? [] : columns.all(table.name, schema).map((column) => column.name),
  }));
}

/** Changes when the working copy would, but not when a recall only notes its time on an entry. */
export function fingerprint(db) {
  const hash = createHash("sha256");
  db.exec("BEGIN");
  try {
    for (const { name, sql, columns } of tablesOf(db, "main")) {
      hash.update(sql);
      const cells = columns.filter((column) => column !== "last_accessed_at").map(cellOf);
      if (!cells.length) continue;
      const rows = db.prepare(`SELECT json_array(${cells}) AS cells FROM ${name}`);
      for (const row of rows.iterate()) hash.update(row.cells);
    }
  } finally {
    db.exec("COMMIT");
  }
  return hash.digest("hex").slice(0, 32);
}

/** Vectors are most of a store, so only a vector's size is read. */
function cellOf(column) {
  const name = quoted(column);
  return column === "embedding" ? `octet_length(${name})` : `iif(typeof(${name}) = 'blob', hex(${name}), ${name})`;
}

export function writeWorkingCopy(storePath, target, busyTimeoutMs) {
  const copy = new DatabaseSync(target, { enableForeignKeyConstraints: false });
  try {
    // A copy is not worth waiting for the disk.
    copy.exec(`PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF; PRAGMA ignore_check_constraints=ON`);
    copy.exec(`PRAGMA busy_timeout=${busyTimeoutMs}`);
    copy.prepare("ATTACH ? AS store").run(storePath);
    copy.exec("BEGIN");
    for (const { name, sql, hasRowid, columns } of tablesOf(copy, "store")) {
      copy.prepare(sql).run();
      const names = [...(hasRowid ? ["rowid"] : []), ...columns.map(quoted)];
      if (columns.length) copy.exec(`INSERT INTO main.${name} (${names}) SELECT ${names} FROM store.${name}`);
    }
    const indexes = `SELECT sql FROM store.sqlite_master
                     WHERE type = 'index' AND sql NOT NULL AND tbl_name IN (SELECT name FROM main.sqlite_master)`;
    for (const { sql } of copy.prepare(indexes).all()) copy.prepare(sql).run();
    copy.exec("COMMIT");
  } finally {
    copy.close();
  }
}
