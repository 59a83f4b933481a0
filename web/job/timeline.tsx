import { Zap } from "lucide-react";
import { type ReactNode, useMemo } from "react";
import { Link } from "wouter";
import type { Job, Run } from "../../src/server/wire";
import { cost, count, duration } from "../ui/format";
import { LongList } from "../ui/long-list";
import { Empty } from "../ui/states";
import { useNow } from "../ui/time";
import { memberAddress, taskAddress } from "./addresses";
import { criticalPath } from "./critical-path";

const COLUMNS = "grid grid-cols-[7rem_minmax(0,1fr)_3.5rem] items-center gap-3 sm:grid-cols-[11rem_minmax(0,1fr)_4rem]";

interface Lane {
  name: string;
  href: string;
  runs: Run[];
}

/** A lane for each task, and one for each member that was woken with none. */
function lanesOf(jobId: string, runs: Run[]): Lane[] {
  const lanes = new Map<string, Lane>();
  for (const run of runs) {
    const href = run.task === null ? memberAddress(jobId, run.member) : taskAddress(jobId, run.task);
    const lane = lanes.get(href) ?? { name: run.task ?? `${run.member} (no task)`, href, runs: [] };
    lane.runs.push(run);
    lanes.set(href, lane);
  }
  return [...lanes.values()];
}

export function Timeline({ job }: { job: Job }): ReactNode {
  const lanes = useMemo(() => lanesOf(job.id, job.runs), [job.id, job.runs]);
  const critical = useMemo(() => criticalPath(job.tasks), [job.tasks]);
  const isResting = job.runs.every(({ endedAt }) => endedAt !== null);
  const now = useNow(1000, isResting ? job.runs.reduce((last, run) => Math.max(last, run.endedAt ?? 0), 0) : null);
  const start = job.runs[0]?.startedAt;
  if (start === undefined) return <Empty title="Nothing has run yet" />;

  const span = Math.max(now - start, 1);
  const lengthOf = (run: Run): number => (run.endedAt ?? now) - run.startedAt;
  return (
    <div>
      <p className="mb-3 flex gap-1.5 text-dim">
        <Zap className="mt-0.5 text-busy" /> marks the critical path: the chain of tasks that set the job's length. A
        gap is a wait.
      </p>
      <div aria-hidden className={`${COLUMNS} border-b pb-1 text-dim text-xs tabular-nums`}>
        <span>Task</span>
        <span className="flex justify-between">
          <span>0</span>
          <span>{duration(span / 2)}</span>
          <span>{duration(span)}</span>
        </span>
        <span className="text-right">Worked</span>
      </div>
      <LongList label="Runs by task" items={lanes} keyOf={({ href }) => href} rowHeight={33}>
        {({ name, href, runs }) => (
          <div className={`${COLUMNS} border-b py-1.5`}>
            <span className="flex items-center gap-1.5">
              <Link href={href} className="link truncate">
                {name}
              </Link>
              {critical.has(name) && <Zap role="img" aria-label="On the critical path" className="text-busy" />}
            </span>
            <span className="relative h-3.5">
              {runs.map((run) => {
                const label = `${run.member}: ${duration(lengthOf(run))}, ${count(run.steps, "step")}, ${cost(run)}, ${run.finishReason ?? "running"}`;
                const tone =
                  run.finishReason === "failed" || run.finishReason === "lost"
                    ? "bg-bad"
                    : critical.has(name)
                      ? "bg-brand"
                      : "bg-dim/45";
                const style = {
                  left: `${(100 * (run.startedAt - start)) / span}%`,
                  width: `${(100 * lengthOf(run)) / span}%`,
                };
                return (
                  <span
                    key={run.id}
                    role="img"
                    aria-label={label}
                    title={label}
                    style={style}
                    className={`absolute inset-y-0 min-w-0.5 rounded-sm ${tone}`}
                  />
                );
              })}
            </span>
            <span className="text-right text-dim tabular-nums">
              {duration(runs.reduce((sum, run) => sum + lengthOf(run), 0))}
            </span>
          </div>
        )}
      </LongList>
    </div>
  );
}
