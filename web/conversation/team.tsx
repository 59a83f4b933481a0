import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Job } from "../../src/server/wire";
import { taskAddress } from "../job/addresses";
import { holdUpOf, isOver, phaseOf } from "../job/phase";
import { Fold, Scroller } from "../ui/display";
import { count, firstLine } from "../ui/format";
import { Status } from "../ui/status";

const MOST_SHOWN = 20;

/** The team's tasks, for as long as the turn that works on them lasts. `since` is when that began. */
export function Team({ job, since }: { job: Job; since: number }): ReactNode {
  const tasks = job.tasks.filter(({ kind, endedAt }) => kind === "team" && (endedAt ?? since) >= since);
  if (tasks.length === 0 || isOver(job.status)) return null;
  const done = tasks.filter(({ status }) => status === "completed");
  const shown =
    tasks.length > MOST_SHOWN ? tasks.filter(({ status }) => status !== "completed").slice(0, MOST_SHOWN) : tasks;
  const line = (
    <>
      <span className="font-medium">Team</span>
      <span className="text-dim">
        {done.length.toLocaleString("en")} of {count(tasks.length, "task")} done
      </span>
    </>
  );
  return (
    <section aria-label="Team" className="card bg-panel px-1">
      <Fold line={line} startsOpen>
        <Scroller className="max-h-[16dvh] px-1">
          {shown.map((task) => (
            <p key={task.name} className="flex h-6 items-center gap-2">
              <Status bare state={phaseOf(task)} />
              <Link href={taskAddress(job.id, task.name)} className="link max-w-1/2 shrink-0 truncate leading-6">
                {task.name}
              </Link>
              {task.owner && task.owner !== task.name && <span className="truncate text-dim">@{task.owner}</span>}
              <span className="min-w-0 flex-1 truncate text-dim">{firstLine(holdUpOf(task) ?? task.goal)}</span>
            </p>
          ))}
          {shown.length < tasks.length && (
            <Link href={`/jobs/${job.id}/assignments`} className="text-busy leading-6 underline">
              See them all
            </Link>
          )}
        </Scroller>
      </Fold>
    </section>
  );
}
