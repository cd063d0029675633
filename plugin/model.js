// Carries the runner's requests to DSH's default model, outside any conversation. jobs/llm/providers/dsh.py is the other side.
// All file access is asynchronous, so a slow disk never delays a turn.
import { randomUUID } from "node:crypto";
import { lstat, mkdir, readFile, readdir, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const FORMAT = 1;
const POLL_MS = 500;
const RENAME_TRIES = 10;
const MAX_REQUEST_BYTES = 2_000_000;
const MAX_REPLY_CHARS = 300_000;
const LONGEST_TIMEOUT_MS = 600_000;
const REQUEST = /^([0-9a-f-]{36})\.ask$/;

export function startModel(ctx, volume) {
  const carrier = new Carrier(join(volume.root, "model"));
  // Not every profile has these services, and the rest must work without them.
  ctx.inject(["llm", "agentDefaultModel"], (scope) => {
    scope.effect(() => carrier.use(scope));
  });
  ctx.effect(() => carrier.start());
}

class Carrier {
  #folder;
  #services;
  #hasModel = false;
  #reported;
  #closing = new AbortController();

  constructor(folder) {
    this.#folder = folder;
  }

  /** Returns a function that gives the services up. */
  use(services) {
    this.#services = services;
    this.#hasModel = true;
    return () => void (this.#services = undefined);
  }

  /** Returns a function that stops. */
  start() {
    const { signal } = this.#closing;
    (async () => {
      while (!signal.aborted) {
        await this.#look().catch(() => {}); // the volume may not be there yet
        await sleep(POLL_MS, undefined, { ref: false });
      }
    })();
    return () => this.#closing.abort();
  }

  async #look() {
    const folder = await lstat(this.#folder).catch(() => mkdir(this.#folder, { mode: 0o700 }));
    if (folder?.isSymbolicLink()) return; // it could lead out of the volume
    const names = await readdir(this.#folder);
    await this.#report(names.includes("plugin.json"));
    if (!this.#services) return;
    for (const name of names) {
      const id = REQUEST.exec(name)?.[1];
      if (id) this.#carry(id).catch(() => {}); // it was withdrawn, or another DSH has claimed it
    }
    if (names.includes("waiting")) await rename(this.#path("waiting"), this.#path("returned"));
  }

  async #report(isThere) {
    const before = this.#reported;
    const now = { format: FORMAT, hasModel: this.#hasModel, model: defaultModel(this.#services) ?? before?.model };
    if (isThere && before?.hasModel === now.hasModel && before.model === now.model) return;
    await this.#write("plugin.json", now);
    this.#reported = now;
    // The new model may answer what the old one refused.
    if (before?.model && before.model !== now.model) await this.#write("returned", {});
  }

  async #carry(id) {
    const [ask, claim] = [this.#path(`${id}.ask`), this.#path(`${id}.claim`)];
    // Only one process can create a file, whereas on Windows two can rename the same one.
    await writeFile(claim, "", { flag: "wx", mode: 0o600 });
    const file = await lstat(ask).catch(() => undefined);
    if (!file) return rm(claim, { force: true });
    const request = await readRequest(ask, file).catch(() => undefined);
    await rm(ask, { force: true }).catch(() => {});
    const reply = request
      ? await complete(this.#services, request, this.#closing.signal)
      : { failure: { code: "UNREADABLE_REQUEST" } };
    // The runner removes the claim once it has stopped waiting.
    await lstat(claim);
    if (!this.#closing.signal.aborted) await this.#write(`${id}.reply`, reply);
  }

  async #write(name, value) {
    const draft = this.#path(`.${randomUUID()}`);
    await writeFile(draft, JSON.stringify(value), { flag: "wx", mode: 0o600 });
    for (let tries = 1; ; tries++) {
      try {
        return await rename(draft, this.#path(name));
      } catch (error) {
        if (tries === RENAME_TRIES) return rm(draft).then(() => Promise.reject(error));
        await sleep(100, undefined, { ref: false }); // Windows refuses while a scanner has the file open
      }
    }
  }

  #path(name) {
    return join(this.#folder, name);
  }
}

function defaultModel(services) {
  try {
    const { provider, model } = services.agentDefaultModel.currentSelection();
    return `${provider}/${model}`;
  } catch {
    return undefined; // a request will say why
  }
}

async function readRequest(path, file) {
  if (!file.isFile() || file.size > MAX_REQUEST_BYTES) return undefined;
  const request = JSON.parse(await readFile(path, "utf8"));
  const isWhole = typeof request.system === "string" && typeof request.user === "string" && request.timeoutMs > 0;
  return request.format === FORMAT && isWhole ? request : undefined;
}

async function complete(services, { system, user, temperature, timeoutMs }, closing) {
  const deadline = AbortSignal.timeout(Math.min(Math.ceil(timeoutMs), LONGEST_TIMEOUT_MS));
  let reply;
  try {
    const { provider, model } = services.agentDefaultModel.currentSelection();
    const options = {
      provider,
      model,
      system,
      messages: [{ id: randomUUID(), role: "user", content: [{ type: "text", text: user }], source: { kind: "user" } }],
      ...(temperature === 0 && { temperature }),
      signal: AbortSignal.any([closing, deadline]),
    };
    reply = await collect(services.llm.stream({ ...options, reasoningEffort: "off" }));
    // DSH refuses "off", before it sends anything, for a model that has no such switch.
    if (reply.failure?.code === "UNSUPPORTED_REASONING_EFFORT") reply = await collect(services.llm.stream(options));
  } catch (error) {
    reply = { failure: { code: error?.code, message: error?.message } };
  }
  return reply.failure && deadline.aborted ? { failure: { code: "TIMEOUT" } } : reply;
}

/** Reasoning comes in chunks of its own, and is left out. */
async function collect(chunks) {
  const reply = { text: "", finish: null };
  for await (const chunk of chunks) {
    if (chunk.type === "text-delta") reply.text += chunk.text;
    if (chunk.type === "usage") {
      const { inputTokens, cacheReadTokens = 0, cacheWriteTokens = 0, outputTokens } = chunk.usage;
      reply.promptTokens = inputTokens + cacheReadTokens + cacheWriteTokens;
      reply.completionTokens = outputTokens;
    }
    if (chunk.type === "finish") Object.assign(reply, { finish: chunk.reason.kind, failure: chunk.reason.failure });
    if (reply.text.length > MAX_REPLY_CHARS) break;
  }
  return reply;
}
