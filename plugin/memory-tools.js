// The model's tools for finding, correcting and forgetting memories. jobs/runner/tools.py makes the changes.
import { readStore } from "./read-store.js";

const MOST_FOUND = 10;
const MOST_FOUND_CHARS = 20_000;
const MOST_FORGOTTEN = 10;
const MAX_QUERY_CHARS = 1000;
const MAX_ARGUMENT_CHARS = 40_000;
const SHORT_ID_CHARS = 8;
const FRESH_MS = 10_000;
const INDEX_WAIT_MS = 5000;
const CHANGE_WAIT_MS = 150_000; // longer than the runner waits for a busy store

export function memoryTools(config, volume, brief, say) {
  const withStore = (read) => readStore(volume.status().store, config, read);

  /** The index is a moment behind the store, so it may lack such an entry until the runner is asked to catch up. */
  function hasFreshEntry() {
    const since = new Date(Date.now() - FRESH_MS).toISOString();
    try {
      return withStore((db) => db.prepare("SELECT 1 FROM memories WHERE updated_at > ?").get(since));
    } catch {
      return false; // the search itself will say that the store cannot be read
    }
  }

  async function find(args, { agent, signal }) {
    // DSH does not check arguments against the schema.
    const { query, ...extra } = args ?? {};
    const isQuery = typeof query === "string" && query.trim() && query.length <= MAX_QUERY_CHARS;
    if (!isQuery || Object.keys(extra).length) throw new Error(say("find_arguments", { most: MAX_QUERY_CHARS }));
    if (hasFreshEntry()) await volume.ask({ kind: "tool", tool: "find_memory" }, { waitMs: INDEX_WAIT_MS, signal, say });
    const entries = await brief.find(agent, query, MOST_FOUND);
    if (!entries) throw new Error(say(volume.isRunning() ? "find_not_ready" : "find_runner_down"));
    if (!entries.length) return say("found_none");
    // Texts are whole, since a correction replaces the whole. Indented, they cannot pass for another entry.
    const line = (db, { id, day, title, text }) => `- [${shortId(db, id)}] ${day} ${title}: ${text}`.replace(/\r\n?|\n/g, "\n  ");
    const lines = withStore((db) => entries.map((entry) => line(db, entry)));
    let chars = 0;
    return [say("found"), ...lines.filter(({ length }, index) => (chars += length) <= MOST_FOUND_CHARS || index === 0)].join("\n");
  }

  const change = (name) => async (args, { agent, signal }) => {
    if (!agent || agent.session.header?.origin === "subagent") throw new Error(say("not_from_subagent"));
    if (JSON.stringify(args ?? null).length > MAX_ARGUMENT_CHARS) throw new Error(say("arguments_too_long"));
    const { agentPreset, cwd } = agent.session.header ?? {};
    const request = { kind: "tool", tool: name, arguments: args, scope: { agent: agentPreset, workspace: cwd } };
    const { ok, text } = await volume.ask(request, { waitMs: CHANGE_WAIT_MS, signal, say });
    if (!ok) throw new Error(text);
    return text;
  };

  const tool = (name, properties, execute) => ({
    name,
    description: say(name),
    parameters: { type: "object", properties, required: Object.keys(properties), additionalProperties: false },
    output: { schema: { type: "string" }, render: (_args, text) => [{ type: "text", text }] },
    execute,
  });
  const text = (key) => ({ type: "string", description: say(key) });
  const ids = { type: "array", items: { type: "string" }, description: say("argument_ids", { most: MOST_FORGOTTEN }) };
  return [
    tool("find_memory", { query: text("argument_query") }, find),
    tool("correct_memory", { id: text("argument_id"), text: text("argument_text") }, change("correct_memory")),
    tool("forget_memory", { ids }, change("forget_memory")),
  ];
}

/** The start of an id, unless another begins the same. */
function shortId(db, id) {
  const start = id.slice(0, SHORT_ID_CHARS);
  const twin = db.prepare("SELECT 1 FROM memories WHERE id BETWEEN :start AND :start || char(1114111) AND id != :id");
  return twin.get({ start, id }) ? id : start;
}
