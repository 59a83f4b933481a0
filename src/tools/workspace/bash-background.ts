import { z } from "zod";
import { Refusal } from "../../types/refusal.js";
import { lines } from "../../types/text.js";
import { endOfLog } from "../../workspace/command-log.js";
import type { Reach } from "../../workspace/sandbox/confinement.js";
import { DESCRIPTIONS } from "../descriptions.js";
import { withNotes } from "../output.js";
import { type BackgroundCommands, defineTool, type ToolContext } from "../tool.js";

const PORTS: Record<Reach, string> = {
  machine: "Your commands and the person's browser reach its ports on localhost.",
  network:
    "The person's browser reaches its ports on localhost. Your commands do only if they too have `network: true`.",
  member:
    "Your commands reach its ports on localhost, unless they have `network: true`. The person's browser and checks " +
    "do not: for those, start it with `network: true`.",
  none: "On this system nothing else reaches its ports, unless both it and the other command have `network: true`.",
};

function commandsOf({ background }: ToolContext): BackgroundCommands {
  if (background) return background;
  throw new Refusal("not_supported", "Commands cannot run in the background here.");
}

export async function startInBackground(
  request: { command: string; network?: boolean },
  context: ToolContext,
): Promise<string> {
  const { name, log, reach, outlivesTurn } = await commandsOf(context).start(request, context.scope);
  return lines(
    `Started ${name}. It runs until bash_stop or the end of ${outlivesTurn ? "the conversation" : "your task"}, and you are told if it exits.`,
    `Read or grep its log: ${log}`,
    PORTS[reach],
    "Change source files only in the foreground: what this writes may not count as your work.",
  );
}

export const bashStop = defineTool({
  name: "bash_stop",
  description: DESCRIPTIONS.bash_stop.tool,
  schema: z.object({ name: z.string().min(1) }),
  effect: "idempotent",
  access: () => [],
  async run({ name }, context) {
    const { log } = await commandsOf(context).stop(name);
    return withNotes(endOfLog(log), `Stopped ${name}. Its whole log: ${log}`);
  },
});
