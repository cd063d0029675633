// A quick look into mneme's store from DSH's own thread.
import { join } from "node:path";
import { hasStore, memoryFolder } from "./mneme-folder.js";

// A reader of a WAL store waits only while another program has it to itself, and DSH waits with it.
const BUSY_TIMEOUT_MS = 20;

/** Calls `read` with the store in the folder that the runner `named`, or else in the one that the plugin finds. */
export function readStore(named, config, read) {
  const folder = named && hasStore(named) ? named : memoryFolder(config);
  const db = new (process.getBuiltinModule("node:sqlite").DatabaseSync)(join(folder, "memory.db"), { readOnly: true });
  try {
    db.exec(`PRAGMA busy_timeout=${BUSY_TIMEOUT_MS}; BEGIN`);
    return read(db);
  } finally {
    db.close();
  }
}
