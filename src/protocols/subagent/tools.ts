import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { assignmentFields, toAssignment } from "../../config/plan.js";
import { childOfCall, startSubagent } from "../../kernel/commands/children.js";
import { checkMessage, post } from "../../kernel/commands/messages.js";
import { rejectResult, reviseTask } from "../../kernel/commands/replan.js";
import { type RunState, taskInHand, Waiting } from "../../kernel/commands/runs.js";
import { clearSegments } from "../../kernel/commands/segments.js";
import { cancelAll } from "../../kernel/commands/tasks.js";
import { outcomeOf } from "../../kernel/notices.js";
import { unreadMessages } from "../../kernel/queries/messages.js";
import { acceptedDelivery, childrenOf, ownerOf, unfinishedChildrenOf } from "../../kernel/queries/tasks.js";
import type { JobTransaction } from "../../kernel/transaction.js";
import type { TaskRow } from "../../store/schema.js";
import { defineJobTool, type JobCall, type JobTool } from "../../tools/job-tool.js";
import type { Json } from "../../types/json.js";
import { nameKey, PERSON } from "../../types/name.js";
import { Refusal } from "../../types/refusal.js";
import { isFinished, rootsOverlap } from "../../types/task.js";
import { head, lines, listed } from "../../types/text.js";
import type { ToolResult } from "../../types/transcript.js";
import { checkIsolation, confine, delegateTo, delegatorOf, permitProfiles, profileNamed } from "../delegate.js";
import * as text from "./text.js";

const name = z.string();
const ENDING_POLL_MS = 25;

async function outcome(tx: JobTransaction, child: TaskRow): Promise<string> {
  return outcomeOf(child, await acceptedDelivery(tx, child));
}

async function ownChild(tx: JobTransaction, state: RunState, given: string): Promise<TaskRow> {
  const children = (await childrenOf(tx, taskInHand(state))).filter(
    ({ kind, assignment }) => kind === "subagent" && !assignment.apart,
  );
  const child = children.find(({ key }) => key === nameKey(given.trim()));
  if (child) return child;
  const names = listed(children.map((each) => each.name)) || "none";
  throw new Refusal("unknown_task", `You have no subagent "${head(given, 80)}". Yours are: ${names}.`);
}

async function overlapOf(tx: JobTransaction, parent: TaskRow, child: TaskRow): Promise<string | undefined> {
  if (!child.writes || child.assignment.isolation === "worktree") return undefined;
  const rival = (await unfinishedChildrenOf(tx, parent)).find(
    (other) => other !== child && rootsOverlap(other.assignment.roots, child.assignment.roots),
  );
  return rival && text.queuedBehind(child.name, rival.name);
}

/** Waits for a child, unless a person has written meanwhile. The child then goes on in the background. */
function awaitChild({ id, name }: TaskRow, call: JobCall): Promise<ToolResult> {
  return call.commit(async (tx, { member }) => {
    const isCalled = (await unreadMessages(tx, member)).some(
      ({ sender, fromId }) => sender === PERSON && fromId === null,
    );
    // One that has just ended has woken this call, and will send no message.
    if (isCalled && !isFinished((await tx.tasks.get(id)).status)) return text.leftRunning(name);
    throw new Waiting({ kind: "children", tasks: [name] }, true);
  });
}

const task = defineJobTool({
  name: "task",
  description: text.TASK.tool,
  schema: z.strictObject({
    name: name.optional(),
    profile: name.optional(),
    ...assignmentFields,
    background: z.boolean().optional().describe(text.TASK.background),
  }),
  async run(args, call) {
    const known = call.memo.get(call.key) as { id: number; note?: string } | undefined;
    let child = await call.act((tx, state) =>
      known ? tx.tasks.get(known.id) : childOfCall(tx, taskInHand(state), call.key),
    );
    let note = known?.note;

    if (!child) {
      const profile = profileNamed(call.project, args.profile);
      const asked = toAssignment(args, "model", call.project.settings.limits, []);
      const scope = await call.scope();
      const { policy } = scope;
      await checkIsolation([asked.isolation], scope);
      await permitProfiles({ name: "task", args: args as Json }, [args.profile], call);
      const start = async (tx: JobTransaction, state: RunState): Promise<TaskRow> => {
        const parent = taskInHand(state);
        call.markStarted(tx, state);
        const delegate = delegateTo(profile, await delegatorOf(tx, state, policy, call));
        const assignment = confine(asked, policy, delegate.policy, []);
        const started = await startSubagent(tx, parent, args.name, { assignment, delegate, callKey: call.key });
        note = await overlapOf(tx, parent, started);
        return started;
      };
      if (args.background ?? profile.background) {
        return call.commit(async (tx, state) => lines(text.inBackground((await start(tx, state)).name), note));
      }
      child = await call.act(start);
    }
    call.memo.set(call.key, { id: child.id, note });
    if (!isFinished(child.status)) return awaitChild(child, call);

    const finished = child;
    if (finished.site !== call.workspace.site) await call.workspace.refresh();
    return call.commit(async (tx) => lines(await outcome(tx, finished), note));
  },
});

const status = defineJobTool({
  name: "task_status",
  description: text.TASK_STATUS,
  schema: z.object({ name }),
  run: (args, call) =>
    call.commit(async (tx, state) => {
      const child = await ownChild(tx, state, args.name);
      if (isFinished(child.status)) return outcome(tx, child);
      return `Subagent "${child.name}" is ${child.status} after ${child.round.steps} steps. To wait for it, reply without a tool call.`;
    }),
});

const steer = defineJobTool({
  name: "task_steer",
  description: text.TASK_STEER,
  schema: z.object({ name, text: z.string() }),
  run: (args, call) =>
    call.commit(async (tx, state) => {
      checkMessage(tx, args.text);
      const child = await ownChild(tx, state, args.name);
      const owner = await ownerOf(tx, child);
      if (owner && !isFinished(child.status)) {
        post(tx, state.member, owner, args.text);
        return `"${child.name}" will read it at its next step.`;
      }
      await reviseTask(tx, child, args.text);
      return text.inBackground(child.name);
    }),
});

/** Cancels a child, and waits until nothing of it can write any more. */
async function bringToRest(given: string, reason: string, call: JobCall): Promise<TaskRow> {
  for (; ; await sleep(ENDING_POLL_MS, undefined, { signal: call.signal })) {
    const child = await call.act(async (tx, state) => {
      const found = await ownChild(tx, state, given);
      await cancelAll(tx, [found], reason);
      return (await ownerOf(tx, found))?.runId === null ? found : null;
    });
    if (child) return child;
  }
}

const stop = defineJobTool({
  name: "task_stop",
  description: text.TASK_STOP,
  schema: z.object({ name, revert: z.boolean().optional() }),
  async run(args, call) {
    const reason = args.revert ? "Its delegator took it back." : "Its delegator stopped it.";
    const resting = await bringToRest(args.name, reason, call);
    const restored = args.revert ? await call.workspace.revert(resting) : [];
    return call.commit(async (tx) => {
      const child = await tx.tasks.get(resting.id);
      if (!args.revert) return `"${child.name}" is ${child.status}. What it changed stays.`;
      if (child.status === "completed") await rejectResult(tx, child, reason);
      await clearSegments(tx, child.id);
      return `"${child.name}" is ${child.status}. Restored: ${listed(restored) || "nothing"}.`;
    });
  },
});

/** For whoever may have subagents. */
export const subagentTools: JobTool[] = [task, status, steer, stop];
