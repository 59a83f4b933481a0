import type { JobRow, MemberRow, RunRow, TaskRow } from "../../store/schema.js";
import type { MemberStatus } from "../../types/status.js";
import { isFinished, type WaitingFor } from "../../types/task.js";
import { standstill } from "./limits.js";
import { blockingLock, restingSite } from "./placement.js";

/** A member's status follows from its run and its tasks, so "not running" is never mistaken for "finished". */
export function memberStatus(
  member: MemberRow,
  run: RunRow | undefined,
  tasks: TaskRow[],
  over: boolean,
): MemberStatus {
  const delivered = tasks.length > 0 && tasks.every(({ status }) => status === "completed");
  if (member.dismissed) return delivered ? "done" : "cancelled";
  if (run && run.stop === null)
    return member.wait ? "idle" : member.turn.open || run.steps > 0 ? "working" : "spawning";
  if (tasks.some(({ status }) => !isFinished(status))) return "idle";
  const last = tasks.toSorted((left, right) => (left.endedAt ?? 0) - (right.endedAt ?? 0)).at(-1);
  if (!last) return over ? "done" : "idle";
  return last.status === "completed" ? "done" : last.status === "failed" ? "failed" : "cancelled";
}

export interface Surroundings {
  job: Readonly<JobRow>;
  owner: MemberRow | undefined;
  /** Whether the owner has a run whose process is still there. */
  running: boolean;
  dependencies: TaskRow[];
  children: TaskRow[];
  /** Why no node can run the owner, if none can. */
  unserved?: string;
  /** Whether the job that has this one's directory waits for a person. */
  isRivalPaused?: boolean;
}

/** What an unfinished task waits for; `null` only if it is finished or being worked on. */
export function waitingFor(task: TaskRow, around: Surroundings): WaitingFor | null {
  const { job, owner, running, dependencies, children } = around;
  if (isFinished(task.status)) return null;
  const unmet = dependencies.filter(({ status }) => status !== "completed");
  if (unmet.length > 0) return { kind: "dependency", tasks: unmet.map(({ name }) => name) };

  const inHand = owner?.taskId === task.id;
  if (inHand && owner.wait && (owner.wakeAt === null || owner.wait.kind === "retry")) return owner.wait;
  if (inHand && running) return null;
  const resting = inHand && owner.runId === null && owner.wakeAt === null;
  if (resting && owner.turn.replyFrom) return { kind: "reply", from: owner.turn.replyFrom };

  const stopped = standstill(job, "run");
  if (stopped && (!resting || task.kind === "root")) return stopped;
  const unfinished = children.filter(({ status }) => !isFinished(status));
  if (resting && unfinished.length > 0) return { kind: "children", tasks: unfinished.map(({ name }) => name) };

  if (task.writes && job.heldUpBy) {
    return { kind: "lock", holder: `job ${job.heldUpBy}`, ...(around.isRivalPaused && { paused: true }) };
  }
  const lock = task.kind === "root" ? undefined : blockingLock(job.locks, task, task.site ?? restingSite(job.setup));
  return lock ? { kind: "lock", holder: lock.task } : { kind: "worker", reason: whyNoWorker(task, around) };
}

function whyNoWorker(task: TaskRow, { job, owner, running, unserved }: Surroundings): string {
  if (owner && owner.taskId !== task.id && (running || owner.taskId !== null)) return `"${owner.name}" is busy.`;
  if (owner?.runId && !running) return unserved ?? "Its process is gone. Resume the job.";
  if (job.counts.working >= job.concurrency) return `All ${job.concurrency} slots are in use.`;
  if (!owner && job.counts.liveRuns > 0) return "No member that could take it is free.";
  return unserved ?? "No process has taken it up. Resume the job.";
}
