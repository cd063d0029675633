// Carries out one batch of typed operations, as jobs/mneme/writing/executor.py does. A batch holds no SQL:
// its tables and columns must be the store's own, and its values are bound.
const SQLITE_CONSTRAINT = 19;
const CLASHES = [1555, 2067]; // SQLITE_CONSTRAINT_PRIMARYKEY and _UNIQUE

export class Refusal extends Error {}

function need(condition) {
  if (!condition) throw new Refusal("malformed");
}

export const quoted = (name) => `\`${name.replaceAll("`", "``")}\``;

function list(value) {
  need(Array.isArray(value));
  return value;
}

/** Columns come as [name, value] pairs, since an object would not keep their order. */
function pairs(value) {
  need(list(value).length > 0 && value.every((pair) => list(pair).length === 2));
  return value;
}

function bound(value) {
  if (value === null || typeof value === "string") return value;
  const [kind, text] = pairs([value])[0];
  need(typeof text === "string");
  if (kind === "blob") return Buffer.from(text, "base64");
  if (kind === "real") return Number(text.replace("inf", "Infinity"));
  need(kind === "integer" && /^-?\d{1,19}$/.test(text) && BigInt.asIntN(64, BigInt(text)) === BigInt(text));
  return BigInt(text);
}

class Compiler {
  #db;
  #columns = new Map();
  #statements = new Map();

  constructor(db) {
    this.#db = db;
  }

  compile(operation) {
    const table = this.#table(operation?.table);
    const column = (name) => this.#column(operation.table, name);
    const step = (sql, parameters, more) => ({ statement: this.#prepare(sql), parameters, ...more });
    if (operation.kind === "insert") {
      const values = pairs(operation.values);
      const sql = `INSERT OR ABORT INTO ${table} (${values.map(([name]) => column(name))}) VALUES (${values.map(() => "?")})`;
      return step(sql, values.map(([, value]) => bound(value)), { optional: operation.optional === true });
    }
    const [condition, parameters] = this.#condition(operation.where, column);
    switch (operation.kind) {
      case "require": {
        const { present, reason } = operation;
        need(typeof present === "boolean" && typeof reason === "string" && /^\w{1,64}$/.test(reason));
        return step(`SELECT 1 FROM ${table} WHERE ${condition} LIMIT 1`, parameters, { present, reason });
      }
      case "update": {
        const values = pairs(operation.values);
        const sql = `UPDATE OR ABORT ${table} SET ${values.map(([name]) => `${column(name)} = ?`)} WHERE ${condition}`;
        return step(sql, [...values.map(([, value]) => bound(value)), ...parameters]);
      }
      case "increment": {
        const counter = column(operation.column);
        return step(`UPDATE OR ABORT ${table} SET ${counter} = ${counter} + 1 WHERE ${condition}`, parameters);
      }
      default:
        need(operation.kind === "delete");
        return step(`DELETE FROM ${table} WHERE ${condition}`, parameters);
    }
  }

  #condition(where, column) {
    const terms = pairs(where).map(([name, value], index) => {
      const left = (index ? "+" : "") + column(name);
      if (!value?.among) return [`${left} IS ?`, bound(value)];
      let listed = "SELECT value FROM json_each(?) AS listed";
      if (value.unlessIn) {
        const [name, key] = list(value.unlessIn);
        const table = this.#table(name);
        listed += ` WHERE NOT EXISTS (SELECT 1 FROM ${table} WHERE ${table}.${this.#column(name, key)} = listed.value)`;
      }
      return [`${left} IN (${listed})`, JSON.stringify(list(value.among))];
    });
    return [terms.map(([sql]) => sql).join(" AND "), terms.map(([, parameter]) => parameter)];
  }

  #table(name) {
    need(typeof name === "string" && !name.startsWith("sqlite_"));
    if (!this.#columns.has(name)) {
      const sql = `SELECT info.name FROM sqlite_master AS owner, pragma_table_info(owner.name) AS info
                   WHERE owner.type = 'table' AND owner.name = ?`;
      this.#columns.set(name, this.#prepare(sql).all(name).map((row) => row.name));
    }
    need(this.#columns.get(name).length > 0);
    return quoted(name);
  }

  #column(table, name) {
    need(name === "rowid" || this.#columns.get(table).includes(name));
    return quoted(name);
  }

  #prepare(sql) {
    if (!this.#statements.has(sql)) this.#statements.set(sql, this.#db.prepare(sql));
    return this.#statements.get(sql);
  }
}

function applyUnit(db, steps) {
  db.exec("SAVEPOINT unit");
  let outcome = null;
  for (const step of steps) {
    try {
      outcome = applyStep(step);
    } catch (error) {
      // A trigger may have rolled everything back.
      if ((error.errcode & 0xff) !== SQLITE_CONSTRAINT || db.isTransaction === false) throw error;
      if (!step.optional) outcome = CLASHES.includes(error.errcode) ? "unique_clash" : "constraint";
    }
    if (outcome) {
      db.exec("ROLLBACK TO unit");
      break;
    }
  }
  db.exec("RELEASE unit");
  return outcome;
}

function applyStep({ statement, parameters, present, reason }) {
  if (reason) return Boolean(statement.get(...parameters)) === present ? null : reason;
  statement.run(...parameters);
  return null;
}

/** All of the batch is checked before any of it runs. `checkAllowed` throws if it may no longer be applied. */
export function execute(db, batch, checkAllowed) {
  const compiler = new Compiler(db);
  const compile = (operations) => list(operations).map((operation) => compiler.compile(operation));
  const units = list(batch?.units).map(compile);
  const closing = compile(batch.closing);
  db.exec(`PRAGMA secure_delete=${batch.scrub === true ? "ON" : "OFF"}; BEGIN IMMEDIATE`);
  try {
    const began = performance.now();
    const outcomes = units.map((steps) => applyUnit(db, steps));
    const heldMs = performance.now() - began;
    closing.forEach(applyStep);
    checkAllowed();
    db.exec("COMMIT");
    return { outcomes, heldMs };
  } catch (error) {
    if (db.isTransaction !== false) db.exec("ROLLBACK");
    throw error;
  }
}
