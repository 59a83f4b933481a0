import type { Muster, MusterOptions } from "./api.js";
import { openHost } from "./open.js";
import { musterOf } from "./runtime/muster.js";

export type { CustomTool, Job, JobLimits, Muster, MusterOptions, StartOptions } from "./api.js";
export type { Plan } from "./config/plan.js";
export type { TaskFunction } from "./types/assignment.js";
export type { JobEvent } from "./types/event.js";
export { Refusal } from "./types/refusal.js";
export type { JobStatus, JobSummary } from "./types/status.js";

/** Opens the store, and gives the means to start and find jobs. Close it when you are done. */
export async function openMuster(options: MusterOptions = {}): Promise<Muster> {
  return musterOf(await openHost(options));
}
