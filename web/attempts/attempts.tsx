import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Job, Task } from "../../src/server/wire";
import { api } from "../api/client";
import { JobDiff } from "../diff/job-diff";
import { taskAddress } from "../job/addresses";
import { holdUpOf, isOver, phaseOf, resultOf } from "../job/phase";
import { CheckLine } from "../task/delivery";
import { Scroller, Tag } from "../ui/display";
import { cost, duration, plain } from "../ui/format";
import { Markdown } from "../ui/markdown";
import { Reason } from "../ui/output";
import { Empty } from "../ui/states";
import { Status } from "../ui/status";
import { SteadyButton } from "../ui/steady-button";
import { contenderOf, pickOf } from "./pick";

function Attempt({ job, task }: { job: Job; task: Task }): ReactNode {
  const { name, startedAt, endedAt, usage } = task;
  const [picked, holdUp, last] = [pickOf(job), holdUpOf(task), task.deliveries.at(-1)];
  const isPicked = picked?.task === name;
  const isOffered = job.approvals.some(({ status, choices }) => status === "pending" && choices?.includes(name));
  const figures = [usage.tokens > 0 && cost(usage), startedAt && endedAt && duration(endedAt - startedAt)];
  return (
    <article aria-label={name} className={`card flex min-w-0 flex-col gap-2 p-3 ${isPicked ? "border-good" : ""}`}>
      <div className="flex min-h-8 flex-wrap items-center gap-x-3 gap-y-1">
        <Link href={taskAddress(job.id, name)} className="link font-semibold">
          {name}
        </Link>
        <Status state={isPicked ? "picked" : resultOf(task) ? "passed" : phaseOf(task)} />
        {isOffered && job.canManage && (
          <div className="ml-auto">
            <SteadyButton
              look="primary"
              act={() => api("POST /jobs/{id}/pick", { id: job.id, body: { attempt: name } })}
            >
              Pick {name}
            </SteadyButton>
          </div>
        )}
      </div>
      <p className="flex flex-wrap items-center gap-x-2 text-dim text-xs tabular-nums">
        <Tag title="Who made it">{plain(contenderOf(job, task))}</Tag>
        {figures.filter(Boolean).join(" · ")}
      </p>
      {isPicked && <p className="text-good">{plain(picked.reason)}</p>}
      {holdUp && <Reason text={holdUp} />}
      {last && resultOf(task) && (
        <Scroller className="max-h-32">
          <Markdown text={last.summary} />
        </Scroller>
      )}
      {last?.checks.map((check) => (
        <CheckLine key={check.setBy + check.command} check={check} />
      ))}
      {/* A diff of work in progress would be read from the worktree again at every event. */}
      {isOver(task.status) && (
        <div className="border-t pt-1">
          <JobDiff job={{ ...job, files: null }} task={name} />
        </div>
      )}
    </article>
  );
}

/** The attempts side by side. Those that have passed come first. */
export function Attempts({ job }: { job: Job }): ReactNode {
  const attempts = job.tasks.filter(({ apart }) => apart);
  if (attempts.length === 0) return <Empty title="This job has no attempts" />;
  const isOut = ({ status }: Task): number => Number(status === "failed" || status === "cancelled");
  return (
    <div className="grid grid-cols-[repeat(auto-fit,minmax(min(100%,26rem),1fr))] items-start gap-3">
      {attempts
        .toSorted((left, right) => isOut(left) - isOut(right))
        .map((task) => (
          <Attempt key={task.name} job={job} task={task} />
        ))}
    </div>
  );
}
