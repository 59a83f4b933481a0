import { untilAborted } from "../../tools/tool.js";
import type { TaskFunction } from "../../types/assignment.js";
import type { Json } from "../../types/json.js";
import { messageOf } from "../../types/refusal.js";
import type { Runner } from "../runner.js";

const NO_SUMMARY = 'The function returned no summary. Return an object such as { summary: "Done.", paths: [] }.';

/** Has a function do each task. What it returns asks for completion, and what it throws fails the task. */
export function functionRunner(work: TaskFunction): Runner {
  return {
    async run(run) {
      const { dir, signal } = run;
      for (let step = await run.nextStep(); step; step = await run.nextStep()) {
        if (!step.task) {
          await run.reply({ parts: [{ type: "text", text: "This member is a function, and reads no messages." }] });
          continue;
        }
        const { name, goal, inputs } = structuredClone(step.task);
        signal.throwIfAborted();
        let call: { name: string; args: Json };
        try {
          const completion = await untilAborted(work({ name, goal, inputs, dir, signal }), signal);
          // Asking again would only repeat the function's effects.
          if (typeof completion?.summary !== "string") throw new Error(NO_SUMMARY);
          call = { name: "complete", args: JSON.parse(JSON.stringify(completion)) };
        } catch (error) {
          signal.throwIfAborted();
          call = { name: "fail", args: { reason: messageOf(error) } };
        }
        await run.reply({ parts: [{ type: "call", id: "result", ...call }] });
      }
    },
  };
}
