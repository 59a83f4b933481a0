import type { MemberRow, OpenCall, PromptRow, Round, TaskRow } from "../../store/schema.js";
import { insertRows, statement, updateRow } from "../../store/statement.js";
import type { Json } from "../../types/json.js";
import type { WaitingFor } from "../../types/task.js";
import {
  type Activity,
  addUsage,
  callsOf,
  type Image,
  type ImageRef,
  type Prompt,
  type Reply,
  type Summary,
  type ToolCall,
  type ToolResult,
  type Usage,
} from "../../types/transcript.js";
import { repeated, WORDS_TAKEN } from "../notices.js";
import { countRepeats, standstill } from "../rules/limits.js";
import type { JobTransaction } from "../transaction.js";
import { fingerprintOf } from "./approvals.js";
import { storeImage } from "./images.js";
import { takeIn } from "./messages.js";
import { countWorking, type RunState } from "./runs.js";
import { endTurn, failTask, keyOfCall } from "./tasks.js";

const REPEATS_WARNED = 3;
const REPEATS_FATAL = 6;

export function countInRound(tx: JobTransaction, task: TaskRow, what: Exclude<keyof Round, "handover">): number {
  tx.tasks.update(task, { round: { ...task.round, [what]: task.round[what] + 1 } });
  return task.round[what];
}

/** Fails the task in hand. A member that holds none just stops. */
export async function giveUp(
  tx: JobTransaction,
  { member, task }: RunState,
  code: string,
  message: string,
): Promise<void> {
  if (task?.status === "in_progress") await failTask(tx, task, { code, message });
  else await endTurn(tx, member);
}

/** What a model call would have to wait for, if anything. */
export function obstacleToStep(tx: JobTransaction, provider: string | undefined): WaitingFor | null {
  countWorking(tx, 0);
  const backoff = provider === undefined ? undefined : tx.job.backoffs[provider];
  return standstill(tx.job, "step") ?? (backoff && backoff.at > tx.now ? { kind: "retry", ...backoff } : null);
}

/** Whether the member may take another step. If it has had too many, its task fails. */
export async function withinStepLimit(tx: JobTransaction, state: RunState): Promise<boolean> {
  const limit = Math.min(tx.job.setup.limits.steps, state.member.profile.maxSteps ?? Infinity);
  if ((state.task?.round ?? state.run).steps < limit) return true;
  await giveUp(tx, state, "step_limit", `It took ${limit} steps without delivering.`);
  return false;
}

/** Charges usage to the job, the run, and the task that the run started on. */
export async function charge(tx: JobTransaction, { run }: RunState, usage: Usage): Promise<void> {
  tx.updateJob({ usage: addUsage(tx.job.usage, usage) });
  const unpriced = usage.costUsd === null ? usage.inputTokens + usage.outputTokens : 0;
  if (unpriced > 0) tx.count({ unpricedTokens: (tx.job.counts.unpricedTokens ?? 0) + unpriced });
  tx.runs.update(run, { usage: addUsage(run.usage, usage) });
  if (run.taskId === null) return;
  const task = await tx.tasks.get(run.taskId);
  const contextTokens = Math.max(task.totals.contextTokens, usage.inputTokens);
  tx.tasks.update(task, { totals: { ...task.totals, usage: addUsage(task.totals.usage, usage), contextTokens } });
}

/** Stores a reply before any of its calls starts, and returns its place in the log with those calls. */
export async function recordReply(
  tx: JobTransaction,
  state: RunState,
  reply: Reply,
): Promise<{ seq: number; calls: OpenCall[] }> {
  const { run, member, task } = state;
  const seq = tx.append(member, { type: "step.reply", ...reply });
  if (reply.usage) await charge(tx, state, reply.usage);
  tx.runs.update(run, { steps: run.steps + 1 });
  if (task) {
    countInRound(tx, task, "steps");
    const { steps, firstActivityAt } = task.totals;
    tx.tasks.update(task, { totals: { ...task.totals, steps: steps + 1, firstActivityAt: firstActivityAt ?? tx.now } });
  }
  const calls = callsOf(reply).map((_, index) => ({ reply: seq, index, started: false }));
  tx.updateTurn(member, { retries: 0, resumes: 0, compact: undefined, calls: [...member.turn.calls, ...calls] });
  if (calls.length > 0) tx.updateTurn(member, { reminders: 0 });
  return { seq, calls };
}

export function markStarted(tx: JobTransaction, { member }: RunState, open: OpenCall): void {
  const calls = member.turn.calls.map((call) =>
    keyOfCall(call) === keyOfCall(open) ? { ...call, started: true } : call,
  );
  tx.updateTurn(member, { calls });
}

/** From here on the member counts as having seen these files of instructions. */
export function noteShown(tx: JobTransaction, member: MemberRow, digests: string[]): void {
  tx.updateTurn(member, { shown: [...new Set([...(member.turn.shown ?? []), ...digests])] });
}

/** Stores a call's result, and returns it as the model will see it. */
export async function recordResult(
  tx: JobTransaction,
  state: RunState,
  open: OpenCall,
  call: ToolCall,
  result: ToolResult & { images?: Image[] },
): Promise<ToolResult> {
  const { member, task } = state;
  const { isError } = result;
  tx.updateTurn(member, { calls: member.turn.calls.filter((each) => keyOfCall(each) !== keyOfCall(open)) });
  if (open.implied) {
    if (member.turn.open) tx.updateTurn(member, { note: `${WORDS_TAKEN}\n\n${result.text}` });
    return result;
  }

  const images: ImageRef[] = [];
  for (const image of result.images ?? []) images.push(await storeImage(tx, image));

  // A lead that waits for its team is woken again, and may go round in circles as well as one that does not.
  const goesOn = member.turn.open || (task?.kind === "root" && task.status === "in_progress" && !member.turn.replyFrom);
  const fingerprint = goesOn
    ? fingerprintOf(call.name, call.args, result.text, ...images.map(({ id }) => id)).slice(0, 12)
    : null;
  const { repeats, times, calls } = countRepeats(fingerprint ? member.turn.repeats : undefined, fingerprint ?? "");
  tx.updateTurn(member, { repeats: fingerprint ? repeats : undefined });

  const warning = times >= REPEATS_WARNED ? `\n\n${repeated(calls, times)}` : "";
  const stored = { text: result.text + warning, ...(images.length > 0 && { images }) };
  tx.append(member, { type: "step.result", reply: open.reply, index: open.index, tool: call.name, ...stored, isError });
  if (times >= REPEATS_FATAL) {
    const what = calls === 1 ? `${call.name} call` : `${calls} calls in turn`;
    await giveUp(tx, state, "loop", `It made the same ${what} ${times} times with the same result.`);
  }
  return { text: stored.text, isError };
}

/** Stores a compaction, followed by what the member must still know. False if it spent the budget. */
export async function recordSummary(
  tx: JobTransaction,
  state: RunState,
  summary: Summary,
  situation: string,
): Promise<boolean> {
  tx.append(state.member, { type: "step.summary", ...summary });
  tx.updateTurn(state.member, { keepFrom: summary.keepFrom, shown: undefined, compact: undefined });
  takeIn(tx, state.member, situation);
  if (summary.usage) await charge(tx, state, summary.usage);
  return standstill(tx.job, "step") === null;
}

/** An outside agent's work with its own tools is progress, as a step is. */
export function recordActivity(tx: JobTransaction, { member }: RunState, activity: Activity): void {
  tx.append(member, { type: "step.activity", ...activity });
  tx.updateTurn(member, { repeats: undefined, resumes: 0 });
}

/** Keeps whatever a member's runner needs at its next run. */
export function saveSession(tx: JobTransaction, member: MemberRow, session: Json): void {
  tx.members.update(member, { session });
}

const ofMember = statement<{ jobId: string; id: number }, PromptRow>((db, p) =>
  db.selectFrom("prompts").selectAll().where("jobId", "=", p.jobId).where("id", "=", p.id),
);

/**
 * The instructions and tools that a member has been sent before, since any change to them costs its whole cache. Only a
 * tool that could not be called otherwise is taken from `current`: a new one, or one whose arguments have changed.
 */
export async function keepPrompt(tx: JobTransaction, { jobId, id }: MemberRow, current: Prompt): Promise<Prompt> {
  const [row] = await tx.session.run(ofMember, { jobId, id });
  if (!row) {
    await insertRows(tx.session, "prompts", [{ jobId, id, body: current }]);
    return current;
  }
  const sent = new Map(row.body.tools.map((tool) => [tool.name, tool]));
  const changed = current.tools.filter(
    ({ name, inputSchema }) => JSON.stringify(inputSchema) !== JSON.stringify(sent.get(name)?.inputSchema),
  );
  if (changed.length === 0) return row.body;

  for (const tool of changed) sent.set(tool.name, tool);
  row.body = { ...row.body, tools: [...sent.values()] };
  await updateRow(tx.session, "prompts", row, ["body"]);
  return row.body;
}
