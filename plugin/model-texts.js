// What the model is told: the diary's who-page, the active persona, the reminder, the brief and recall.
// DSH repeats every plugin's context whenever one of them changes, so each text goes into the session as a
// message of its own, and only when the history does not already end with that version of it.
import { randomUUID } from "node:crypto";

const MARKER = /\n*<!-- keeper-reminder (\d+) ([a-z,-]+) -->\s*$/;
const PLACE = "keeper-place";
const DEFAULT_ORDER = 900;

export function mayJudge(agent, status) {
  const session = agent?.session;
  if (!session || session.header?.origin === "subagent") return false;
  return !status.sessionId || status.sessionId === session.id;
}

/** `shown` gets, by session, the first reminder that stood in its latest turn. Returns what `keepPlace` does. */
export function registerTexts(ctx, volume, shown, say, brief) {
  const placeOf = keepPlace(ctx, volume);

  /** Undefined leaves the session as it is: the runner is away, or has yet to take a verdict. */
  function reminder(agent) {
    const status = volume.status();
    if (!mayJudge(agent, status)) return "";
    if (!volume.isRunning(status) || volume.hasQueuedVerdict()) return undefined;
    const text = volume.text("reminder.md");
    const marker = MARKER.exec(text);
    const earlier = shown.get(agent.session.id);
    if (marker && (!earlier || earlier.turnOver)) {
      shown.set(agent.session.id, { revision: Number(marker[1]), allowed: marker[2].split(",") });
    }
    return text.replace(MARKER, "");
  }

  function changedTexts(agent, history) {
    const texts = { memory: volume.text("memory.md"), persona: volume.text("persona.md"), reminder: reminder(agent) };
    return Object.entries(texts).flatMap(([part, text]) => {
      if (text === undefined) return [];
      const name = `keeper-${part}`;
      const told = history.findLast((message) => message.source?.sections?.[0]?.name === name)?.source.sections[0].text;
      const section = { name, text: text.trim() };
      if (section.text === (told ?? "")) return [];
      const shownText = section.text ? `${say(`new_${part}`)}\n\n${section.text}` : say(`withdrawn_${part}`);
      return [message(agent.session, section, shownText)];
    });
  }

  async function memories({ session }, history, messages) {
    const blocks = messages.filter(({ source }) => source?.kind === "user").flatMap(({ content }) => content);
    const typed = blocks.map((block) => block.text ?? "").join("\n");
    try {
      const news = await brief.news(session, history, typed);
      return news.map(({ sections, text }) => message(session, sections, text));
    } catch (error) {
      ctx.logger.warn(`dsh-keeper could not add the brief: ${error.code ?? error.name}`); // its message might quote an entry
      return [];
    }
  }

  ctx.on("agent/pre-step", async ({ agent, messages: offered, step }, next) => {
    const decision = await next();
    try {
      const place = placeOf(agent);
      // With no messages DSH may be about to end the turn, and ours must not keep it going.
      const isEnding = !decision.messages?.length && (step === 1 || offered.length > 0);
      if (!place || decision.kind === "reject" || isEnding) return decision;
      // This is what the model will see, so a text that compaction has dropped is told again.
      const history = agent.session.deriveMessages();
      const ours = [...(await memories(agent, history, decision.messages)), ...changedTexts(agent, history)];
      const snapshot = decision.messages.findIndex((message) => message.source?.form === "snapshot");
      const at = place === "before" && snapshot >= 0 ? snapshot : decision.messages.length;
      return { ...decision, messages: decision.messages.toSpliced(at, 0, ...ours) };
    } catch (error) {
      ctx.logger.warn(`dsh-keeper could not add its texts: ${error}`); // a listener that throws fails the turn
      return decision;
    }
  });
  return placeOf;
}

/** `sections`, one or a list, stay in the history beside the text, and the model is not shown them. */
export function message(session, sections, text) {
  // Each version of DSH's session format accepts only its own way of naming a plugin.
  const producer = session.header?.version >= 4 ? { kind: "plugin:dsh-keeper" } : { kind: "plugin", plugin: "dsh-keeper" };
  const source = { ...producer, form: "snapshot", sections: [sections].flat() };
  return { id: randomUUID(), role: "user", content: [{ type: "text", text }], source };
}

/**
 * An empty context marks our place among the others. Returns a function that says, for an agent, whether `order`
 * puts us "before" or "after" them, or undefined where a preset allows no contexts.
 */
function keepPlace(ctx, volume) {
  const places = new WeakMap();
  let placedAt;
  let dispose;
  function place() {
    const { order } = volume.status();
    const wanted = Number.isFinite(order) ? order : DEFAULT_ORDER;
    if (wanted === placedAt) return;
    placedAt = wanted;
    dispose?.();
    dispose = ctx.systemPrompt.context({ name: PLACE, order: wanted, text: "" });
  }
  place();
  ctx.on("session/event", (_session, event) => event.type === "turn/start" && place());
  ctx.on("system-prompt/assemble", async (_assembly, { agent } = {}, next) => {
    const assembly = await next();
    const index = assembly.contexts.filter(({ name, text }) => text || name === PLACE).findIndex(({ name }) => name === PLACE);
    if (agent) places.set(agent, index < 0 ? undefined : index === 0 ? "before" : "after");
    return assembly;
  });
  return (agent) => places.get(agent);
}
