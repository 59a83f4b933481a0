import { z } from "zod";
import { judge } from "../acceptance/judge.js";
import { taskInHand } from "../kernel/commands/runs.js";
import { failTask } from "../kernel/commands/tasks.js";
import { defineJobTool, type JobTool } from "../tools/job-tool.js";
import type { Json } from "../types/json.js";
import { Refusal } from "../types/refusal.js";
import { head } from "../types/text.js";
import { appointReviewer } from "./delegate.js";
import { COMPLETE, FAIL } from "./finish-text.js";

const texts = z.array(z.string());

const complete = defineJobTool({
  name: "complete",
  description: COMPLETE.tool,
  schema: z.object({
    summary: z.string().describe(COMPLETE.summary),
    title: z.string().optional().describe(COMPLETE.title),
    paths: texts.optional().describe(COMPLETE.paths),
    // Any value is taken, but some providers refuse a property that has no type.
    output: z.custom<Json>().optional().meta({ type: "object", description: COMPLETE.output }),
    checks: texts.optional().describe(COMPLETE.checks),
    skipped: texts.optional().describe(COMPLETE.skipped),
    no_changes: z.boolean().optional().describe(COMPLETE.no_changes),
  }),
  async run(claim, call) {
    const limit = call.project.settings.limits.summaryChars;
    if (call.implied) claim.summary = head(claim.summary, limit - 1);
    if (claim.summary.length > limit && [...claim.summary].length > limit) {
      throw new Refusal(
        "over_limit",
        `The summary is longer than ${limit} characters. Shorten it, and put the detail in a file.`,
      );
    }
    return judge(claim, call, appointReviewer);
  },
});

const fail = defineJobTool({
  name: "fail",
  description: FAIL,
  schema: z.object({ reason: z.string() }),
  run: ({ reason }, call) =>
    call.commit(async (tx, state) => {
      await failTask(tx, taskInHand(state), { code: "gave_up", message: call.redact(reason) });
      return "The task has failed.";
    }),
});

/** For whoever can hold a task. */
export const finishTools: JobTool[] = [complete, fail];
