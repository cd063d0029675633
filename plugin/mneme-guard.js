// Guards the person from mneme's sharp edges: deleting by query, secrets in its texts, and braces that fail every turn.
import { MASK, guessedSecrets, masked, storedSecrets } from "./masks.js";
import { readStore } from "./read-store.js";

const CONTEXTS = ["memory", "user-settings"];
const TOOL = /^memory_/;
const BRACES = "keeper_braces";
const SEEN = "mneme-seen.json";
// An entry stands in the text with the start of its content, or by its title alone once the block is full.
const ENTRY_START = /^- \[.{1,160}/gm;
const ENTRIES_IN_TEXT = `
  SELECT id FROM memories WHERE archived = 0 AND forgotten = 0 AND title != '' AND instr(:text, title)
  AND (instr(:text, substr(content, 1, min(20, instr(content || char(10), char(10)) - 1))) OR instr(:text || char(10), title || '（重要性 ' || importance || '）' || char(10)))
  ORDER BY instr(:text, title)`;

export function guardMneme(ctx, config, volume, say) {
  const withStore = (read) => readStore(volume.status().store, config, read);

  function masker() {
    const masks = volume.json("masks.json");
    try {
      const secrets = withStore((db) => storedSecrets(db, masks));
      return (text) => masked(text, secrets);
    } catch (error) {
      ctx.logger.warn(`dsh-keeper could not read the store (${error.code ?? error.name}), so it masks secrets only roughly`);
      return (text) => masked(text, guessedSecrets(text, masks));
    }
  }

  let lastSeen;
  /** Ids only, since mneme's text also holds the last rounds of the conversation. */
  function noteEntries(whole) {
    const text = (whole.match(ENTRY_START) ?? []).join("\n");
    if (text === lastSeen) return;
    lastSeen = text;
    try {
      const ids = text ? withStore((db) => db.prepare(ENTRIES_IN_TEXT).all({ text }).map(({ id }) => id)) : [];
      volume.write(SEEN, { seenMs: Date.now(), ids });
    } catch {
      // Without the volume or the store, `prompt` says that mneme's text is not known.
    }
  }

  // A variable's value is not scanned again, so the braces reach the model as they were saved.
  ctx.systemPrompt.variable(BRACES, () => "{{");
  ctx.on("system-prompt/assemble", async (_assembly, _context, next) => {
    const assembly = await next();
    const mnemes = assembly.contexts.filter(({ name }) => CONTEXTS.includes(name));
    const mask = mnemes.some(({ text }) => text) ? masker() : String;
    const contexts = assembly.contexts.map((context) => {
      if (!mnemes.includes(context)) return context;
      if (context.name === "memory") noteEntries(context.text);
      // Under its own name, DSH would ask mneme for the text again.
      return { name: `${context.name}-masked`, text: mask(context.text).replaceAll("{{", `{{${BRACES}}}`) };
    });
    return { ...assembly, contexts };
  });

  ctx.on("tools/pre-execute", ({ name, arguments: args }, next) => {
    if (name === "memory_delete" && args?.query && !args.id) return { kind: "deny", reason: say("delete_by_query") };
    if (name === "memory_update" && `${args?.title}${args?.content}`.includes(MASK)) return { kind: "deny", reason: say("writes_mask") };
    return next();
  });

  ctx.on("tools/post-execute", async ({ name }, result, next) => {
    const decision = await next();
    if (!TOOL.test(name) || result.isError || decision.kind !== "accept" || decision.content) return decision;
    const mask = masker();
    const plain = JSON.stringify(decision.value ?? result.value);
    const value = plain && JSON.parse(plain, (key, part) => (typeof part === "string" && key !== "id" ? mask(part) : part));
    return JSON.stringify(value) === plain ? decision : { ...decision, value };
  });
}
