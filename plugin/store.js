// The way to mneme's store for a runner that may not open it, as under Docker Desktop.
// The work is done in a worker thread, so that DSH never waits for it.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { Worker } from "node:worker_threads";
import { hasStore, memoryFolder } from "./mneme-folder.js";
import { Folder } from "./store-folder.js";

const RESTART_MS = 5000;
const SEARCH_MS = 1000;

export function startStore(ctx, config, volume) {
  const places = { dataDir: resolve(volume.root), memoryDir: memoryFolder(config) };
  let worker, restart, lastReport, disposed;

  function start() {
    worker = new Worker(new URL("./store-worker.js", import.meta.url), { workerData: places });
    worker.on("message", (report) => (lastReport = report));
    worker.on("error", (error) => {
      console.warn(`dsh-keeper: the store worker failed (${error.code ?? error.name}), and will be restarted`);
      restart = setTimeout(start, RESTART_MS).unref();
    });
    worker.unref();
  }

  async function stop() {
    clearTimeout(restart);
    if (worker.threadId < 0) return;
    worker.ref();
    worker.postMessage("stop");
    await new Promise((done) => worker.once("exit", done));
    clearTimeout(restart);
    lastReport = null;
  }

  /** mneme makes its first store when it starts, which can be after us, and in either of its usual folders. */
  async function followNewStore() {
    const found = memoryFolder(config);
    if (!hasStore(found)) return;
    clearInterval(search);
    if (found === places.memoryDir) return;
    await stop();
    places.memoryDir = found;
    if (!disposed) start();
  }

  const search = setInterval(followNewStore, SEARCH_MS).unref();
  start();
  ctx.effect(() => () => {
    disposed = true;
    clearInterval(search);
    return stop();
  });
  process.once("exit", () => {
    try {
      const folder = new Folder(places.dataDir);
      if (!folder.isUsable()) return;
      if (lastReport) folder.write("plugin.json", { ...lastReport, closed: true });
      if (folder.has("compact")) compact(resolve(places.memoryDir, "memory.db"), folder);
    } catch {
      // The runner notices the silence, and the wish to compact stays for the next exit.
    }
  });
}

/** Clear erased text from free pages and the WAL. Only now has mneme closed the store; if not, this throws. */
function compact(path, folder) {
  if (!existsSync(path)) return;
  const db = new (process.getBuiltinModule("node:sqlite").DatabaseSync)(path);
  try {
    db.exec("PRAGMA locking_mode=EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT; VACUUM; PRAGMA wal_checkpoint(TRUNCATE)");
    folder.write("compacted", {});
    folder.remove("compact");
  } finally {
    db.close();
  }
}
