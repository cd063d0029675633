// At most once a week, at the start of a session, has the agent mention what needs the person.
// The runner lists the topics in status.json. The plugin keeps the date, so that it can also speak of a dead runner.
import { message } from "./model-texts.js";

const WEEK_MS = 7 * 24 * 3_600_000;
const RECORD = "weekly-notice.json";
const TURNED_OFF = /^\ufeff?weeklyNotice: *["']?(?:false|no|off)\b/im;
const TOPICS = ["runner", "secret", "conflict", "backup", "model"];

/** `placeOf` gives nothing for an agent whose preset allows no texts from plugins. */
export function registerWeeklyNotice(ctx, volume, say, placeOf) {
  function take() {
    const status = volume.status();
    const { toldMs, modelOffered = false } = volume.json(RECORD);
    if (status.weeklyNotice === null || Math.abs(Date.now() - toldMs) < WEEK_MS) return undefined;
    const due = new Set(status.weeklyNotice);
    if (!volume.isRunning(status)) due.add("runner");
    // A runner that is down cannot pass the setting on.
    if (due.has("runner") && TURNED_OFF.test(volume.text("keeper.yml"))) return undefined;
    if (modelOffered || due.has("runner")) due.delete("model"); // the offer comes once, so it waits until it can be taken up
    const topics = TOPICS.filter((topic) => due.has(topic));
    if (!topics.length) return undefined;
    // If this throws, nothing is told: without the record, every session would be.
    volume.write(RECORD, { toldMs: Date.now(), modelOffered: modelOffered || due.has("model") });
    return [say("notice"), ...topics.map((topic) => `- ${say(`notice_${topic}`)}`)].join("\n");
  }

  ctx.on("agent/pre-step", async ({ agent, turn, step }, next) => {
    const decision = await next();
    try {
      const isOpening = turn === 1 && step === 1 && decision.messages?.some(({ source }) => source?.kind === "user");
      const text = isOpening && placeOf(agent) && agent.session.header?.origin !== "subagent" && take();
      if (!text) return decision;
      return { ...decision, messages: [...decision.messages, message(agent.session, { name: "keeper-notice", text }, text)] };
    } catch (error) {
      ctx.logger.warn(`dsh-keeper could not give its weekly notice: ${error.code ?? error}`); // a listener that throws fails the turn
      return decision;
    }
  });
}
