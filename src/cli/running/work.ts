import type { ContinueOptions, Job, Muster, ResumeOptions, StartOptions } from "../../api.js";
import { isFinished } from "../../types/task.js";

/** What to run. Plain data, because `--detach` hands it to another process. */
export type Work =
  | { kind: "start"; options: StartOptions }
  | { kind: "resume"; job?: string; options: ResumeOptions }
  | { kind: "continue"; job?: string; text: string; options: ContinueOptions };

export interface Begun {
  job: Job;
  /** The last event from before this work. */
  after: number;
  /** The job had ended already, so nothing runs. */
  over: boolean;
}

export async function begin(muster: Muster, work: Work): Promise<Begun> {
  if (work.kind === "start") return { job: await muster.start(work.options), after: 0, over: false };

  const job = await muster.job(work.job);
  const { seq, status } = await job.status();
  if (work.kind === "resume") await job.resume(work.options);
  else await job.continue(work.text, work.options);
  return { job, after: seq, over: work.kind === "resume" && isFinished(status) };
}
