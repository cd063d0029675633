// The tool with which the model answers a diary reminder.
import { mayJudge } from "./model-texts.js";

const VERDICTS = ["yes", "not-yet", "broken", "unsure"];
const MAX_ARGUMENT_CHARS = 10_000;
const VERDICT_WAIT_MS = 10_000;

export function verdictTool(volume, shown, say) {
  function refusal(args, agent, reminder) {
    if (!mayJudge(agent, volume.status())) return say("wrong_session");
    if (!reminder) return say("nothing_asked");
    // DSH does not check arguments against the schema.
    const { verdict, reason, label, ...extra } = args ?? {};
    if (Object.keys(extra).length) return say("extra_arguments");
    if (!reminder.allowed.includes(verdict)) return say("bad_verdict") + reminder.allowed.join(", ");
    if (typeof reason !== "string" || !reason.trim()) return say("no_reason");
    if (label != null && typeof label !== "string") return say("bad_label");
    return reason.length + (label?.length ?? 0) > MAX_ARGUMENT_CHARS ? say("too_long") : null;
  }

  return {
    name: "record_verdict",
    description: say("tool"),
    parameters: {
      type: "object",
      properties: {
        verdict: { type: "string", enum: VERDICTS },
        reason: { type: "string", description: say("tool_reason") },
        label: { type: "string", description: say("tool_label") },
      },
      required: ["verdict", "reason"],
      additionalProperties: false,
    },
    output: { schema: { type: "string" }, render: (_args, text) => [{ type: "text", text }] },
    async execute(args, { agent }) {
      const reminder = shown.get(agent?.session.id);
      const refused = refusal(args, agent, reminder);
      if (refused) throw new Error(refused);
      const request = volume.send({ kind: "verdict", ...args, revision: reminder.revision });
      const deadline = Date.now() + VERDICT_WAIT_MS;
      const reply = await volume.reply(request, () => volume.isRunning() && Date.now() < deadline);
      if (reply && !reply.ok) {
        reminder.turnOver = true; // a retry answers the reminder that the next step shows
        throw new Error(reply.text);
      }
      shown.delete(agent.session.id);
      return reply?.text ?? say("queued");
    },
  };
}
