import { z } from "zod";
import { land, Outdated } from "../../acceptance/landing.js";
import { requestApproval, waitFor } from "../../kernel/commands/approvals.js";
import { setLanding } from "../../kernel/commands/deliveries.js";
import { taskInHand, Waiting } from "../../kernel/commands/runs.js";
import { failTask } from "../../kernel/commands/tasks.js";
import { restUntilWoken } from "../../kernel/commands/turns.js";
import { RunFault } from "../../runners/runner.js";
import type { TaskRow } from "../../store/schema.js";
import { defineJobTool, type JobCall } from "../../tools/job-tool.js";
import { isFinished } from "../../types/task.js";
import { listed } from "../../types/text.js";
import type { ToolResult } from "../../types/transcript.js";
import { attemptsOf, type Candidate, type Choice, candidatesOf, distinct } from "./candidates.js";
import { askReviewer } from "./review.js";

/** The `complete` of the host, where it stands in for the lead: it picks an attempt, and delivers that as the job's. */
export const landPick = defineJobTool({
  name: "complete",
  description: "",
  schema: z.object({ summary: z.string() }),
  async run(_, call) {
    try {
      return await pickAndLand(call);
    } catch (error) {
      if (!(error instanceof Outdated)) throw error;
      const advice = "Put it back where the job began, then resume the job.";
      throw new RunFault(`The attempt cannot land, since the job's branch has been moved. ${advice}`, {
        kind: "person",
      });
    }
  },
});

async function pickAndLand(call: JobCall): Promise<ToolResult> {
  const { root, mode, candidates, isEarly } = await call.act(async (tx, state) => {
    // What an interrupted request was about to land is not this one's.
    if (!call.started) setLanding(tx, taskInHand(state), null);
    const isEarly = (await attemptsOf(tx)).some(({ status }) => !isFinished(status));
    return { root: taskInHand(state), mode: tx.job.setup.pick, candidates: await candidatesOf(tx), isEarly };
  });
  const { landing } = root;
  // A crash may have come between git's commit and the store's.
  if (landing) return land(call, root, landing, { changes: landing.changes, synced: landing });

  const [first] = candidates;
  if (isEarly || !first) {
    return call.commit(async (tx, { member }) => {
      restUntilWoken(tx, member);
      return "Attempts are still at work.";
    });
  }
  // This also takes away what a crash has left of a trial.
  const base = await call.workspace.submit(true);
  if ("conflicts" in base || !base.synced) throw new Outdated("The root task's worktree is not clean.");
  for (const { task } of candidates) await call.workspace.fetch(task);

  const options = distinct(candidates);
  let choice: Choice | string;
  if (mode === "first") choice = { winner: first, reason: "It was the first to pass." };
  else if (candidates.length === 1) choice = { winner: first, reason: "No other attempt passed." };
  else if (options.length === 1) choice = { winner: first, reason: "All that passed made the same changes." };
  else choice = await (mode === "ask" ? askPerson(candidates, call) : askReviewer(root, options, call));

  if (typeof choice !== "string") return landChoice(root, choice, base.synced.tip, call);
  const message = choice;
  return call.commit(async (tx, state) => {
    await failTask(tx, taskInHand(state), { code: "no_winner", message });
    return message;
  });
}

/** The person's choice, or why they made none. Whoever answers approvals for them, only they can pick. */
async function askPerson(candidates: Candidate[], call: JobCall): Promise<Choice | string> {
  const choices = candidates.toSorted((left, right) => left.task.id - right.task.id).map(({ task }) => task.name);
  const reason = `Pick the attempt to keep. These have passed: ${listed(choices)}.`;
  const ask = { tool: "pick", args: { attempts: choices }, reason, like: [], choices };
  const approval = await call.act((tx, { member }) => requestApproval(tx, member, ask));
  if (approval.status === "pending") throw new Waiting(waitFor(approval));
  const winner = approval.status === "approved" && candidates.find(({ task }) => task.name === approval.answer);
  if (winner) return { winner, reason: "A person picked it." };
  return `A person turned down every attempt. ${approval.answer ?? ""}`.trim();
}

/** The job's branch moves to the very commit that the attempt's checks passed on, so they need not run again. */
async function landChoice(root: TaskRow, { winner, reason }: Choice, tip: string, call: JobCall): Promise<ToolResult> {
  const { task, changes, stamp } = winner;
  const { commit = tip, ...accepted } = winner.delivery;
  const inputs = { [task.name]: task.version };
  const delivery = { ...accepted, version: root.version, inputs, picked: { task: task.name, reason } };
  await call.act(async (tx, state) => call.markStarted(tx, state));
  return land(call, root, { delivery, stamp }, { changes, synced: { commit, tip } });
}
