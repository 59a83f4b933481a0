import { z } from "zod";
import { childOfCall, startReview } from "../../kernel/commands/children.js";
import { blankDelivery, recordDelivery } from "../../kernel/commands/deliveries.js";
import { taskInHand, Waiting } from "../../kernel/commands/runs.js";
import { acceptedDelivery, ownerOf } from "../../kernel/queries/tasks.js";
import type { JobTransaction } from "../../kernel/transaction.js";
import type { TaskRow } from "../../store/schema.js";
import { defineJobTool, type JobCall } from "../../tools/job-tool.js";
import { nameKey, ROOT } from "../../types/name.js";
import { Refusal } from "../../types/refusal.js";
import { isFinished } from "../../types/task.js";
import { head, listed } from "../../types/text.js";
import { appointReviewer } from "../delegate.js";
import { linesBefore, namesOf, withoutNames } from "./anonymity.js";
import { attemptsOf, type Candidate, type Choice, candidatesOf, distinct } from "./candidates.js";
import * as text from "./text.js";
import { runTrials, testsIn } from "./trials.js";

export const PICK_REVIEWER = `${ROOT}.pick`;

export const pick = defineJobTool({
  name: "pick",
  description: text.PICK.tool,
  schema: z.object({ attempt: z.string().describe(text.PICK.attempt), reason: z.string().describe(text.PICK.reason) }),
  run: ({ attempt: given, reason }, call) =>
    call.commit(async (tx, state) => {
      const candidates = await candidatesOf(tx);
      const attempt = candidates.find(({ task }) => task.key === nameKey(given.trim()))?.task.name;
      if (!attempt) {
        const names = distinct(candidates).map(({ task }) => task.name);
        throw new Refusal("unknown_task", `"${head(given, 80)}" cannot be picked. Name one of ${listed(names)}.`);
      }
      const task = taskInHand(state);
      await recordDelivery(tx, task, { ...blankDelivery(task, head(reason, 8000)), output: { attempt } });
      return "Recorded.";
    }),
});

/** The reviewer's choice. The first time, it runs the trials and starts the reviewer; until that has ended, it waits. */
export async function askReviewer(root: TaskRow, options: Candidate[], call: JobCall): Promise<Choice> {
  const review = (await call.act((tx) => childOfCall(tx, root, call.key))) ?? (await start(root, options, call));
  if (!isFinished(review.status)) throw new Waiting({ kind: "children", tasks: [review.name] });

  return call.act(async (tx) => {
    const [answer, candidates] = [await acceptedDelivery(tx, review), await candidatesOf(tx)];
    const picked = (answer?.output as { attempt: string } | undefined)?.attempt;
    const winner = candidates.find(({ task }) => task.name === picked);
    if (answer && winner) return { winner, reason: `The reviewer picked it: ${answer.summary}` };
    // Work that has passed is not thrown away for want of a review.
    const why = review.failure?.message ?? review.cancelReason;
    return {
      winner: candidates[0] as Candidate,
      reason: `It was the first to pass, and the reviewer made no pick. ${why}`,
    };
  });
}

async function start(root: TaskRow, options: Candidate[], call: JobCall): Promise<TaskRow> {
  const trials = await runTrials(root, options, call);
  const entries: text.Entry[] = [];
  for (const option of options) {
    const { task, delivery, changes } = option;
    const patch = changes.length > 0 ? await call.workspace.files.patch(changes) : "";
    entries.push({ name: task.name, delivery, patch, tests: testsIn(option).map(({ path }) => path) });
  }
  const names = await call.act(contendersIn);
  const known = [root.assignment.goal, ...entries.map(({ patch }) => linesBefore(patch))];
  const hide = withoutNames(names, known.join("\n"));
  const goal = call.redact(text.reviewBrief(root.assignment.goal, entries, trials, hide));

  const { policy } = await call.scope();
  return call.act(async (tx, state) => {
    const delegate = await appointReviewer(tx, state, { ...policy, roots: [] }, call);
    const assignment = { goal, roots: [], criteria: [], checks: [] };
    return startReview(tx, root, { assignment, delegate, callKey: call.key }, PICK_REVIEWER);
  });
}

async function contendersIn(tx: JobTransaction): Promise<string[]> {
  const names: string[] = [];
  for (const task of await attemptsOf(tx)) {
    const profile = (await ownerOf(tx, task))?.profile;
    if (profile)
      names.push(...[profile, ...(profile.contenders?.all.map((each) => each.profile) ?? [])].flatMap(namesOf));
  }
  return names;
}
