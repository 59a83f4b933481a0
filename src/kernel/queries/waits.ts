import type { TaskRow } from "../../store/schema.js";
import { head, listed } from "../../types/text.js";
import type { JobTransaction } from "../transaction.js";
import { ownerOf } from "./members.js";
import { childrenOf, dependenciesOf, looseEndsOf } from "./tasks.js";

/** Past this many, a list is cut short anyway. */
const DESCRIBED = 30;

/** For each team task that keeps the job from completing, a phrase that says why. Causes come before their effects. */
export async function describeLooseEnds(tx: JobTransaction): Promise<string[]> {
  const isCause = ({ status }: TaskRow): number => Number(status === "failed" || status === "in_progress");
  const root = await tx.root();
  // With no lead to judge that a task can be done without, every one has to complete.
  const tasks = tx.job.setup.led
    ? await looseEndsOf(tx, root)
    : (await childrenOf(tx, root)).filter(({ kind, status }) => kind === "team" && status !== "completed");
  tasks.sort((left, right) => isCause(right) - isCause(left));
  const phrases: string[] = [];
  for (const [index, task] of tasks.entries()) {
    phrases.push(`"${task.name}" ${index < DESCRIBED ? await predicament(tx, task) : `is ${task.status}`}`);
  }
  return phrases;
}

async function predicament(tx: JobTransaction, task: TaskRow): Promise<string> {
  if (task.failure) return `failed (${head(task.failure.message, 300)})`;
  const owner = await ownerOf(tx, task);
  if (owner?.taskId === task.id && owner.turn.replyFrom) return `waits for a reply from "${owner.turn.replyFrom}"`;
  if (task.unmet > 0 && task.status !== "cancelled") {
    const unmet = (await dependenciesOf(tx, task)).filter(({ status }) => status !== "completed");
    return `waits for ${listed(
      unmet.map(({ name, status }) => `"${name}" (${status})`),
      5,
    )}`;
  }
  if (task.status === "claimable")
    return owner ? `waits for "${owner.name}" to be free` : "has no free member to take it";
  return `is ${task.status}`;
}
