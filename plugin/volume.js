// The folder shared with the runner. Reads never throw: a provider that throws fails the turn.
import { randomUUID } from "node:crypto";
import { existsSync, readFileSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const POLL_MS = 100;
const VERDICT_SUFFIX = ".verdict.json";

function orElse(fallback, read) {
  try {
    return read() ?? fallback;
  } catch {
    return fallback;
  }
}

export class Volume {
  constructor(dataDir) {
    this.root = String(dataDir || "~/.dsh/keeper").replace(/^~(?=$|[/\\])/, () => homedir());
  }

  text(name) {
    return orElse("", () => readFileSync(join(this.root, name), "utf8"));
  }

  status() {
    return orElse({}, () => JSON.parse(this.text("status.json")));
  }

  isRunning(status = this.status()) {
    return !status.stopped && Math.abs(Date.now() - status.heartbeatMs) <= status.staleAfterMs;
  }

  hasQueuedVerdict() {
    const names = orElse([], () => readdirSync(join(this.root, "requests")));
    return names.some((name) => name.endsWith(VERDICT_SUFFIX) && !name.startsWith("."));
  }

  /** Queue a request, whole or not at all, and return its file name. */
  send(request, name = `${Date.now()}-${randomUUID()}${request.kind === "verdict" ? VERDICT_SUFFIX : ".json"}`) {
    const draft = join(this.root, "requests", `.${randomUUID()}`);
    writeFileSync(draft, JSON.stringify({ format: 1, createdMs: Date.now(), ...request }), { mode: 0o600 });
    renameSync(draft, join(this.root, "requests", name));
    return name;
  }

  /** One file for each kind, so that signals cannot pile up while the runner is away. */
  signal(kind) {
    orElse(null, () => this.send({ kind }, `${kind}.json`));
  }

  isQueued(name) {
    return existsSync(join(this.root, "requests", name));
  }

  /** True if the runner had not taken the request yet, and so never will. */
  withdraw(name) {
    return orElse(false, () => rmSync(join(this.root, "requests", name)) ?? true);
  }

  /** The runner's reply, or undefined once `keepWaiting` says no. */
  async reply(name, keepWaiting) {
    for (;;) {
      const lastLook = !keepWaiting();
      const reply = orElse(undefined, () => JSON.parse(this.text(join("replies", name))));
      if (reply) orElse(null, () => rmSync(join(this.root, "replies", name)));
      if (reply || lastLook) return reply;
      await sleep(POLL_MS);
    }
  }
}
