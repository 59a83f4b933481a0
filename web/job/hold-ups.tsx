import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Job, Task } from "../../src/server/wire";
import { count } from "../ui/format";
import { Reason } from "../ui/output";
import { Status } from "../ui/status";
import { taskAddress } from "./addresses";
import { holdUpOf, isOver, isRequest, phaseOf, stateOfJob, waitOf } from "./phase";

const MOST_SHOWN = 3;

/** Causes only: a task that waits for another is left out, as is a failed attempt, and an approval has its own card. */
function stuckIn({ status, paused, tasks }: Job): Task[] {
  if (status === "completed" || status === "cancelled") return [];
  // Waiting for a turn is ordinary while something else runs.
  const isStill = !paused && !tasks.some((task) => phaseOf(task) === "running");
  const waits = isStill ? ["retry", "lock", "worker"] : ["retry"];
  return tasks.filter((task) =>
    task.status === "failed" ? task.kind !== "root" && !task.apart : waits.includes(task.waitingFor?.kind ?? ""),
  );
}

function reasonOf({ status, paused, tasks }: Job): string | null | undefined {
  const root = tasks.find(({ kind }) => kind === "root");
  if (root && isOver(status)) return holdUpOf(root);
  return paused && !isRequest(paused) ? waitOf(paused) : undefined;
}

/** Why the job is not advancing, however far down the list of assignments the cause is. */
export function HoldUps({ job }: { job: Job }): ReactNode {
  const [reason, stuck] = [reasonOf(job), stuckIn(job)];
  if (!reason && stuck.length === 0) return null;
  return (
    <section aria-label="What is stuck" className="card divide-y *:flex *:gap-2 *:px-3 *:py-2.5">
      {reason && (
        <div>
          <Status bare state={stateOfJob(job)} />
          <Reason text={reason} />
        </div>
      )}
      {stuck.slice(0, MOST_SHOWN).map((task) => (
        <p key={task.name}>
          <Status bare state={phaseOf(task)} />
          <span className="line-clamp-3 min-w-0">
            <Link href={taskAddress(job.id, task.name)} className="link mr-1 font-semibold">
              {task.name}
            </Link>{" "}
            {holdUpOf(task)}
          </span>
        </p>
      ))}
      {stuck.length > MOST_SHOWN && <p className="text-dim">And {count(stuck.length - MOST_SHOWN, "more task")}.</p>}
    </section>
  );
}
