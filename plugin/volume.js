// The folder shared with the runner. Reads never throw: a provider that throws fails the turn.
import { randomUUID } from "node:crypto";
import { existsSync, readFileSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const POLL_MS = 100;
const PICKUP_WAIT_MS = 15_000;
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

  json(name) {
    return orElse({}, () => JSON.parse(this.text(name)));
  }

  /** Whole or not at all. */
  write(name, value) {
    const draft = join(this.root, "requests", `.${randomUUID()}`); // the runner sweeps up what a crash leaves here
    writeFileSync(draft, JSON.stringify(value), { mode: 0o600 });
    renameSync(draft, join(this.root, name));
  }

  status() {
    return this.json("status.json");
  }

  isRunning(status = this.status()) {
    return !status.stopped && Math.abs(Date.now() - status.heartbeatMs) <= status.staleAfterMs;
  }

  hasQueuedVerdict() {
    const names = orElse([], () => readdirSync(join(this.root, "requests")));
    return names.some((name) => name.endsWith(VERDICT_SUFFIX) && !name.startsWith("."));
  }

  /** Queue a request, and return its file name. */
  send(request, name = `${Date.now()}-${randomUUID()}${request.kind === "verdict" ? VERDICT_SUFFIX : ".json"}`) {
    this.write(join("requests", name), { format: 1, createdMs: Date.now(), ...request });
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

  /** Send a request that someone waits for. It is withdrawn if the runner does not take it soon. Gives `{ok, text}`. */
  async ask(request, { waitMs, signal, say }) {
    const failure = (key, values) => ({ ok: false, text: say(key, values) });
    if (!this.isRunning()) return failure("runner_down");
    let name;
    try {
      name = this.send(request);
    } catch (error) {
      return failure("cannot_write", { cause: error.message });
    }
    const began = Date.now();
    const reply = await this.reply(name, () => {
      const limit = this.isQueued(name) ? PICKUP_WAIT_MS : waitMs;
      return !signal?.aborted && this.isRunning() && Date.now() - began < limit;
    });
    if (reply) return reply;
    if (!this.withdraw(name)) return failure("no_reply");
    return failure(this.isRunning() ? "not_taken" : "runner_down");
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
