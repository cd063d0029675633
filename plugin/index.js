// Joins dsh-keeper to DSH: its texts, tools and commands go in, and answers and requests come back.
import { readFileSync } from "node:fs";
import { Brief } from "./brief.js";
import { memoryTools } from "./memory-tools.js";
import { guardMneme } from "./mneme-guard.js";
import { registerTexts } from "./model-texts.js";
import { startModel } from "./model.js";
import { startStore } from "./store.js";
import { verdictTool } from "./verdict-tool.js";
import { Volume } from "./volume.js";
import { registerWeeklyNotice } from "./weekly-notice.js";

export const name = "dsh-keeper";
export const inject = ["systemPrompt", "tools"];

const WORDING = JSON.parse(readFileSync(new URL("./wording.json", import.meta.url), "utf8"));
const COMMAND_WAIT_MS = 3_600_000;
const COMMANDS = {
  "triage-run": "[--dry-run]",
  "triage-purge": "[--dry-run]",
  "triage-undo": "[RUN_ID] [--dry-run]",
  "triage-review": "[NUMBER ANSWER]...",
  "triage-changes": "[DAYS]",
  "triage-status": null,
  "triage-model": "[dsh|none]",
  "triage-persona": "[NAME|none] [--dry-run]",
  "triage-repersona": "NAME [DESCRIPTION] [--dry-run]",
};

export function apply(ctx, config) {
  const volume = new Volume(config?.dataDir);
  const say = (key, values) => worded(volume.status(), key, values);
  // By session: the first reminder shown in its latest turn. A verdict answers for that one alone.
  const shown = new Map();
  const brief = new Brief(volume, config);

  const placeOf = registerTexts(ctx, volume, shown, say, brief);
  registerWeeklyNotice(ctx, volume, say, placeOf);
  guardMneme(ctx, config, volume, say);
  for (const tool of [verdictTool(volume, shown, say), ...memoryTools(config, volume, brief, say)]) ctx.tools.register(tool);
  // Not every profile has commands, and the rest must work without them.
  ctx.inject(["commands"], (scope) => registerCommands(scope, volume, say));
  ctx.on("session/event", (session, event) => {
    if (event.type !== "turn/end") return;
    const reminder = shown.get(session.id);
    if (reminder) reminder.turnOver = true;
    volume.signal("turn-end");
  });
  startModel(ctx, volume);
  startStore(ctx, config, volume);
  volume.signal("hello");
}

/** In the language, and with the advice on starting, that the runner last published. */
function worded({ language, startRunner }, key, values) {
  const texts = WORDING[language] ?? WORDING.zh;
  const blanks = { start: startRunner ?? texts.start_runner, ...values };
  return texts[key].replace(/\{(\w+)\}/g, (_, blank) => blanks[blank]);
}

function registerCommands(ctx, volume, say) {
  for (const [command, hint] of Object.entries(COMMANDS)) {
    ctx.commands.register({
      name: command,
      description: say(command),
      ...(hint && { input: { hint } }),
      async handler({ rawInput, signal }) {
        const request = { kind: "command", command, input: rawInput ?? "" };
        const { ok, text } = await volume.ask(request, { waitMs: COMMAND_WAIT_MS, signal, say });
        return { kind: ok ? "success" : "error", text };
      },
    });
  }
}
