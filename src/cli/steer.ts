import type { Job } from "../api.js";
import { isFinished } from "../types/task.js";
import type { Cli } from "./cli.js";
import { type OpenFlags, withJob } from "./open.js";

export interface SteerFlags extends OpenFlags {
  job?: string;
}

/** Sends a job one command and confirms it. No work runs in this process, so it also says how to go on. */
export async function steer(
  cli: Cli,
  flags: SteerFlags,
  done: string,
  act: (job: Job) => Promise<void>,
): Promise<void> {
  const { id, status } = await withJob(cli, flags, flags.job, async (job) => {
    await act(job);
    return job.status();
  });
  cli.out.line(
    isFinished(status) || flags.server
      ? done
      : `${done} Unless the job is running, go on with: ${cli.program} resume ${id}`,
  );
}
