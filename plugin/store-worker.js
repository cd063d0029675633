// Answers the runner's requests for the store, one at a time.
//
// Each answer carries a ticket: this session's name, and a turn that every request moves on. A batch is applied
// only with the newest ticket. So none is applied twice, and none is applied once a later read has been answered.
import { randomUUID } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { setTimeout as sleep } from "node:timers/promises";
import { parentPort, workerData } from "node:worker_threads";
import { Database } from "./store-database.js";
import { Refusal } from "./store-executor.js";
import { Folder } from "./store-folder.js";

const FORMAT = 1;
const MAX_REQUEST_BYTES = 16_000_000;
const REQUEST_NAME = /^([0-9a-f]{32})\.(commit|read|whole)$/;
const BOOT_ID = "/proc/sys/kernel/random/boot_id";
const LOCK = "leader.lock";
const BUSY_POLL_MS = 4;
const IDLE_POLL_MS = 150;
const STAYS_BUSY_MS = 2000;
const LOOK_MS = 1000;
const BEAT_MS = 2000;
const LITTER_MS = 300_000;
const BUSY_TRIES = 8;
const REMEMBERED_REQUESTS = 10_000;
const SQLITE_BUSY = 5;

const folder = new Folder(workerData.dataDir);
const host = { platform: process.platform, bootId: existsSync(BOOT_ID) ? readFileSync(BOOT_ID, "utf8").trim() : null };

/** The one DSH process that serves the volume, for as long as it holds the lock there. */
class Session {
  name = randomUUID();
  lastRequestAt = -Infinity;
  #lock;
  #lockInode;
  #database = new Database(workerData.memoryDir, folder);
  #turn = 0;
  #answered = new Set();
  #report = { beat: 0 };
  #lookedAt = -Infinity;
  #reportedAt = -Infinity;
  #committedAt = -Infinity;

  /** The system frees an SQLite lock when its process dies, and Node offers no other such lock. */
  constructor() {
    if (folder.plainFile(LOCK)?.size !== 0) {
      folder.remove(LOCK);
      folder.create(LOCK);
    }
    this.#lockInode = folder.plainFile(LOCK).ino;
    this.#lock = new DatabaseSync(folder.path(LOCK));
    try {
      this.#lock.exec("PRAGMA journal_mode=MEMORY; BEGIN EXCLUSIVE");
    } catch (error) {
      this.#lock.close();
      throw error;
    }
  }

  leads() {
    return folder.plainFile(LOCK)?.ino === this.#lockInode;
  }

  serve() {
    const requests = folder.names().filter((name) => REQUEST_NAME.test(name));
    // Batches first, since a read would outdate their tickets.
    for (const name of requests.sort((a, b) => b.endsWith(".commit") - a.endsWith(".commit"))) this.#take(name);
    if (performance.now() - this.#lookedAt >= LOOK_MS) this.#look();
  }

  end() {
    this.#database.close();
    try {
      if (this.leads()) folder.write("plugin.json", { ...this.#report, closed: true });
    } finally {
      this.#lock.close();
      parentPort.postMessage(null);
    }
  }

  #take(name) {
    const [, id, kind] = REQUEST_NAME.exec(name);
    // A file share can deliver a file again, and its first answer must stand.
    if (!this.#answered.has(id)) {
      this.#answered.add(id);
      if (this.#answered.size > REMEMBERED_REQUESTS) this.#answered.delete(this.#answered.values().next().value);
      const answer = this.#attempt(() => (kind === "commit" ? this.#commit(name) : this.#read(kind)));
      folder.write(`${id}.answer`, { ...answer, session: this.name, turn: ++this.#turn, nowMs: Date.now() });
      this.lastRequestAt = performance.now();
    }
    folder.remove(name);
  }

  /** Only codes travel, since an error's message can quote a memory. */
  #attempt(work) {
    for (let tries = 1; ; tries++) {
      try {
        return work();
      } catch (error) {
        if (error instanceof Refusal) return { refused: error.message };
        if (error.errcode === undefined) return { refused: "failed", cause: error.code ?? error.name };
        if ((error.errcode & 0xff) !== SQLITE_BUSY || tries === BUSY_TRIES) return { sqlite: error.errcode };
        this.#publish(this.#report.token);
      }
    }
  }

  #read(kind) {
    return { copy: kind === "whole" ? this.#database.wholeCopy() : this.#database.copy() };
  }

  #commit(name) {
    const found = folder.plainFile(name);
    if (!found) throw new Refusal("malformed");
    if (found.size > MAX_REQUEST_BYTES) throw new Refusal("oversized");
    const text = folder.read(name);
    let request;
    try {
      request = JSON.parse(text);
    } catch {
      throw new Refusal("malformed");
    }
    if (request?.format !== FORMAT || !Number.isFinite(request.expiresMs)) throw new Refusal("malformed");
    if (request.session !== this.name) throw new Refusal("other_session"); // which may have applied it
    if (request.turn !== this.#turn) throw new Refusal("outdated");
    const checkAllowed = () => {
      if (Date.now() > request.expiresMs) throw new Refusal("expired");
      if (!this.leads()) throw new Refusal("other_session");
    };
    checkAllowed();
    const receipt = this.#database.commit(request.inode, request.batch, checkAllowed);
    this.#committedAt = performance.now();
    return receipt;
  }

  #look() {
    const now = (this.#lookedAt = performance.now());
    // Amid a run of batches, each new token would have the runner's watcher ask for another copy.
    const token = now - this.#committedAt < LOOK_MS ? this.#report.token : this.#token();
    if (token === this.#report.token && now - this.#reportedAt < BEAT_MS) return;
    this.#publish(token);
    this.#database.sweepCopies();
    for (const name of folder.names().filter((name) => /\.(answer|draft)$/.test(name))) {
      // Only this thread makes drafts, so any draft is left from a crash, and may be a whole copy.
      if (name.endsWith(".draft") || Date.now() - folder.plainFile(name)?.mtimeMs > LITTER_MS) folder.remove(name);
    }
  }

  #token() {
    try {
      return this.#database.token();
    } catch (error) {
      return `unreadable ${error.errcode}`; // the read that follows names the fault
    }
  }

  #publish(token) {
    const { beat } = this.#report;
    const store = this.#database.describe();
    this.#report = { format: FORMAT, session: this.name, beat: beat + 1, atMs: Date.now(), host, store, token };
    folder.write("plugin.json", this.#report);
    parentPort.postMessage(this.#report);
    this.#reportedAt = performance.now();
  }
}

let stopping = false;
parentPort.once("message", () => (stopping = true));

let session = null;
while (!stopping) {
  try {
    if (folder.isUsable()) {
      if (session && !session.leads()) {
        const ended = session;
        session = null;
        ended.end();
      }
      (session ??= new Session()).serve();
    }
  } catch (error) {
    // Another DSH leads, or the volume cannot be written just now. The runner reports the silence.
    if (error.errcode === undefined && error.syscall === undefined) throw error;
  }
  await sleep(performance.now() - session?.lastRequestAt < STAYS_BUSY_MS ? BUSY_POLL_MS : IDLE_POLL_MS);
}
session?.end();
parentPort.close();
