import { RunOver, Waiting } from "../../kernel/commands/runs.js";
import { RunFault } from "../../runners/runner.js";
import type { JobRow } from "../../store/schema.js";
import { messageOf, Refusal } from "../../types/refusal.js";
import { requireFolder } from "../../workspace/files.js";

// Faults of the machine, which no model can mend. They end the run, and leave its call open for the next.

export function requireProject({ dir }: Readonly<JobRow>): void {
  try {
    requireFolder(dir);
  } catch (error) {
    throw new RunFault(`${messageOf(error)} Then resume the job.`, { kind: "person" });
  }
}

/** The refusals that are about git or the disk, and not about the call. */
const OF_THE_MACHINE = ["ref_not_moved", "not_written"];

/** For an error in observing, checking or merging a task's work: the run is to back off, and try again. */
export function asFault(error: unknown): unknown {
  const isOfCall = error instanceof Refusal && !OF_THE_MACHINE.includes(error.code);
  if (isOfCall || error instanceof Waiting || error instanceof RunOver || error instanceof RunFault) return error;
  return new RunFault(messageOf(error), { kind: "retry" });
}
