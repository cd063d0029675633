// Does to DSH what matters of mneme: it holds the store open, puts entries in a context, and has tools on them.
import { DatabaseSync } from "node:sqlite";

export const inject = ["systemPrompt", "tools"];

export function apply(ctx, { path }) {
  const db = new DatabaseSync(path);
  db.exec("PRAGMA busy_timeout=5000");
  const visible = () => db.prepare("SELECT id, title, content FROM memories WHERE archived = 0 AND forgotten = 0").all();
  const line = ({ title, content }) => `- [note] ${title}：${content.length > 300 ? `${content.slice(0, 300)}…` : content}`;
  const profile = () => db.prepare("SELECT value FROM user_settings WHERE key = 'profile'").get()?.value ?? "";
  ctx.systemPrompt.context({ name: "user-settings", order: 85, text: profile });
  ctx.systemPrompt.context({ name: "memory", order: 90, text: () => ["<mneme>", ...visible().map(line), "</mneme>"].join("\n") });

  const tools = {
    memory_search: () => ({ items: visible().map((row) => ({ ...row })) }),
    memory_delete: ({ id }) => ({ deleted: db.prepare("DELETE FROM memories WHERE id = ?").run(id ?? visible()[0].id).changes }),
    memory_update: ({ id, content }) => ({ updated: db.prepare("UPDATE memories SET content = ? WHERE id = ?").run(content, id).changes }),
  };
  const output = { schema: { type: "object" }, render: (_args, value) => [{ type: "text", text: JSON.stringify(value) }] };
  for (const [name, execute] of Object.entries(tools)) {
    ctx.tools.register({ name, description: name, parameters: { type: "object" }, output, execute: async (args) => execute(args) });
  }
}
