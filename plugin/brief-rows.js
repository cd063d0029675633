// The index may be older than the store, as while the runner is down. So each row is checked before it is told.
import { createHash } from "node:crypto";

const OPTIONAL_COLUMNS = ["agent_scope", "workspace_scope", "sensitivity", "superseded_by", "session_disposed_at"];

/** Returns a function that gives an item's row, if it is still in sight and as the runner read it. */
export function rowChecker(db) {
  const columnsOf = (table) => db.prepare("SELECT name FROM pragma_table_info(?)").all(table).map(({ name }) => name);
  const optional = columnsOf("memories").filter((name) => OPTIONAL_COLUMNS.includes(name));
  const columns = ["title", "content", "tags", ...optional];
  const select = db.prepare(`SELECT ${columns} FROM memories WHERE id = ? AND archived = 0 AND forgotten = 0`);
  const persona = columnsOf("user_settings").length ? currentPersona(db) : "";
  return ({ id, revision }) => {
    const row = select.get(id);
    // mneme stopped honouring disposal before it gained scopes, but left the column in the file.
    const isDisposed = row?.session_disposed_at != null && !optional.includes("agent_scope");
    return row && !(row.sensitivity || row.superseded_by || isDisposed) && revisionOf(row, persona) === revision ? row : null;
  };
}

function currentPersona(db) {
  const name = String(db.prepare("SELECT value FROM user_settings WHERE key = 'current_persona'").get()?.value ?? "").trim();
  return name.toLowerCase() === "none" ? "" : name;
}

/** As `revision` in jobs/brief/items.py. */
function revisionOf(row, persona) {
  let owners;
  try {
    owners = JSON.parse(row.tags || "[]").filter((tag) => tag.normalize("NFKC").toLowerCase().includes("persona"));
  } catch {
    return null; // nobody can say whose entry it is
  }
  const parts = [row.title, row.content, row.agent_scope || "", row.workspace_scope || "", ...owners, owners.length ? persona : ""];
  return createHash("sha256").update(parts.join("\0")).digest("hex").slice(0, 12);
}
