import { z } from "zod";
import { childOfCall, startReview } from "../kernel/commands/children.js";
import type { Delegate } from "../kernel/commands/create.js";
import { blankDelivery, recordDelivery } from "../kernel/commands/deliveries.js";
import { type RunState, taskInHand, Waiting } from "../kernel/commands/runs.js";
import { acceptedDelivery } from "../kernel/queries/tasks.js";
import type { JobTransaction } from "../kernel/transaction.js";
import type { TaskRow } from "../store/schema.js";
import { defineJobTool, type JobCall } from "../tools/job-tool.js";
import type { Change, Delivery } from "../types/delivery.js";
import type { Policy } from "../types/policy.js";
import { isFinished } from "../types/task.js";
import { head } from "../types/text.js";
import { checkAssignment } from "./landing.js";
import { reviewBrief, VERDICT } from "./review-text.js";

type Review = NonNullable<Delivery["review"]>;

/** Chooses how the reviewer of an author's work runs. */
export type Appoint = (tx: JobTransaction, state: RunState, policy: Policy, call: JobCall) => Promise<Delegate>;

export const verdict = defineJobTool({
  name: "verdict",
  description: VERDICT.tool,
  schema: z.object({ accept: z.boolean().describe(VERDICT.accept), reason: z.string().describe(VERDICT.reason) }),
  run: ({ accept, reason }, call) =>
    call.commit(async (tx, state) => {
      const task = taskInHand(state);
      await recordDelivery(tx, task, { ...blankDelivery(task, head(reason, 8000)), output: { accept } });
      return "Recorded.";
    }),
});

/** The verdict on this call's delivery. The first time, it starts a reviewer; until that has ended, it waits. */
export async function review(
  task: TaskRow,
  draft: Delivery,
  changes: Change[],
  call: JobCall,
  appoint: Appoint,
): Promise<Review> {
  let child = await call.act((tx) => childOfCall(tx, task, call.key));
  if (!child) {
    const patch = call.redact(await call.workspace.files.patch(changes));
    const goal = reviewBrief(task.name, task.assignment, task.instructions, draft, patch);
    const assignment = { goal, roots: [], criteria: [], checks: [] };
    const { policy } = await call.scope();
    child = await call.act(async (tx, state) => {
      checkAssignment(task, state);
      const delegate = await appoint(tx, state, { ...policy, roots: [] }, call);
      return startReview(tx, task, { assignment, delegate, callKey: call.key });
    });
  }
  if (!isFinished(child.status)) throw new Waiting({ kind: "children", tasks: [child.name] });

  const finished = child;
  const answer = await call.act((tx) => acceptedDelivery(tx, finished));
  if (answer) return { accept: (answer.output as { accept: boolean }).accept, reason: answer.summary };
  return { accept: false, reason: `The reviewer gave no verdict. ${child.failure?.message ?? child.cancelReason}` };
}
