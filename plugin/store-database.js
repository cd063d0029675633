// mneme's store, opened only once the runner asks for it, and the copies that the runner reads.
import { randomUUID } from "node:crypto";
import { realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { LOG_TABLES, fingerprint, writeWorkingCopy } from "./store-copy.js";
import { Refusal, execute } from "./store-executor.js";

const BUSY_TIMEOUT_MS = 1000;
const ABANDONED_MS = 3_600_000;

function identify(path) {
  const found = statSync(path, { bigint: true, throwIfNoEntry: false });
  if (!found) return null;
  return { device: `${found.dev}`, inode: `${found.ino}`, bytes: Number(found.size), modifiedMs: Number(found.mtimeMs) };
}

export class Database {
  #memoryDir;
  #path;
  #folder;
  #db = null;
  #inode = null;
  #handle; // data_version counts afresh on each connection, and does not count that connection's own writes
  #known = null; // the last version that was looked at, and its token
  #copy = null;
  #whole = null;

  constructor(memoryDir, folder) {
    this.#memoryDir = memoryDir;
    this.#path = join(memoryDir, "memory.db");
    this.#folder = folder;
  }

  describe() {
    const folder = identify(this.#memoryDir);
    const paths = folder ? [this.#memoryDir, realpathSync.native(this.#memoryDir)] : [this.#memoryDir];
    return { paths, folder, file: folder && identify(this.#path) };
  }

  /** Changes whenever the working copy would, from the time when the store is first opened. */
  token() {
    if (this.#db && identify(this.#path)?.inode !== this.#inode) this.close();
    if (!this.#db) return null;
    const version = this.#version();
    if (version !== this.#known?.version) this.#known = { version, token: `${this.#inode} ${fingerprint(this.#db)}` };
    return this.#known.token;
  }

  /** A working copy that holds every write made so far. It is made again only if it would differ. */
  copy() {
    this.#open();
    const token = this.token();
    if (token === this.#copy?.token && this.#folder.has(this.#copy.name)) return this.#copy;
    const made = this.#publish("copy", (path) => writeWorkingCopy(this.#path, path, BUSY_TIMEOUT_MS));
    this.#copy = { ...made, token, without: LOG_TABLES };
    this.sweepCopies();
    return this.#copy;
  }

  /** With the logs too, for a backup, a snapshot or an erasure. The runner removes it after use. */
  wholeCopy() {
    this.#open();
    const version = this.#version();
    if (version === this.#whole?.version && this.#folder.has(this.#whole.name)) return this.#whole;
    const made = this.#publish("whole", (path) => {
      // A copy is not worth waiting for the disk, but a write is.
      this.#db.exec("PRAGMA synchronous=OFF");
      try {
        this.#db.prepare("VACUUM INTO ?").run(path);
      } finally {
        this.#db.exec("PRAGMA synchronous=FULL");
      }
    });
    return (this.#whole = { ...made, version });
  }

  commit(inode, batch, checkAllowed) {
    this.#open();
    if (inode !== this.#inode) throw new Refusal("replaced");
    const receipt = execute(this.#db, batch, checkAllowed);
    this.#handle = randomUUID();
    if (batch.scrub) this.#removeAll((name) => name.endsWith(".whole")); // they hold the erased text
    return receipt;
  }

  sweepCopies() {
    this.#removeAll((name) => name.endsWith(".whole") && Date.now() - parseInt(name) > ABANDONED_MS);
    // An earlier run's copy still serves pages when DSH closes.
    if (this.#copy) this.#removeAll((name) => name.endsWith(".copy") && name !== this.#copy.name);
  }

  #removeAll(isUnwanted) {
    for (const name of this.#folder.names().filter(isUnwanted)) this.#folder.remove(name);
  }

  #version() {
    return `${this.#handle} ${this.#db.prepare("PRAGMA data_version").get().data_version}`;
  }

  #publish(suffix, fill) {
    const name = `${Date.now()}-${randomUUID()}.${suffix}`;
    this.#folder.publish(name, (draft) => {
      this.#folder.create(draft);
      fill(this.#folder.path(draft));
    });
    return { name, inode: this.#inode, bytes: this.#folder.plainFile(name).size };
  }

  close() {
    this.#db?.close();
    this.#db = null;
  }

  #open() {
    const found = identify(this.#path);
    if (found?.inode !== this.#inode) this.close();
    if (!found) throw new Refusal("missing"); // SQLite would create it
    if (this.#db) return;
    const db = new DatabaseSync(this.#path);
    try {
      // Checkpoints are left to mneme, as they are when the runner opens the store itself.
      db.exec(`PRAGMA busy_timeout=${BUSY_TIMEOUT_MS}; PRAGMA wal_autocheckpoint=0; PRAGMA foreign_keys=ON`);
      db.prepare("SELECT 1 FROM sqlite_master").get();
    } catch (error) {
      db.close();
      throw error;
    }
    [this.#db, this.#inode, this.#handle] = [db, found.inode, randomUUID()];
  }
}
