import { Info } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Job } from "../../src/server/wire";
import { useLog } from "../api/queries";
import { Fold, Meter, Scroller, Tag } from "../ui/display";
import { cost, count, dollars, duration, firstLine, some, tokens } from "../ui/format";
import { Markdown } from "../ui/markdown";
import { Output } from "../ui/output";
import { Status } from "../ui/status";
import { useNow } from "../ui/time";
import { HoldUps } from "./hold-ups";
import { isOver, phaseOf, resultOf, stateOfJob } from "./phase";
import { JobPull } from "./pull-request";

/** A longer title would push the figures off a phone's screen. */
const TITLE_CHARS = 140;

function Figure({ name, note, children }: { name: string; note: ReactNode; children: ReactNode }): ReactNode {
  return (
    <div className="min-w-0 bg-panel px-3.5 py-2.5">
      <dt className="text-dim text-xs">{name}</dt>
      <dd className="flex h-7 items-center gap-3 whitespace-nowrap font-semibold text-[0.9375rem] tabular-nums">
        {children}
      </dd>
      <dd className="line-clamp-2 text-dim text-xs">{note}</dd>
    </div>
  );
}

function Elapsed({ job }: { job: Job }): ReactNode {
  return duration(useNow(1000, job.endedAt) - job.createdAt);
}

function Figures({ job }: { job: Job }): ReactNode {
  const { usage, budget } = job;
  const root = job.tasks.find(({ kind }) => kind === "root");
  const under = job.tasks.filter(({ kind }) => kind === "team" || kind === "subagent");
  const tasks = under.length > 0 ? under : job.tasks.filter((task) => task === root);
  const results = tasks.flatMap((task) => resultOf(task) ?? []);
  const running = job.tasks.filter((task) => phaseOf(task) === "running").map(({ name }) => name);
  const undone = (["failed", "blocked", "cancelled"] as const).flatMap((status) => {
    const { length } = tasks.filter((task) => task.status === status);
    return length > 0 ? [`${length} ${status}`] : [];
  });
  const result = resultOf(root);
  return (
    <dl className="card grid grid-cols-2 gap-px overflow-hidden bg-line lg:grid-cols-4">
      <Figure
        name="Status"
        note={
          <>
            <Elapsed job={job} />
            {running.length > 0 && ` · at work: ${some(running, 2)}`}
          </>
        }
      >
        <Status state={stateOfJob(job)} />
      </Figure>
      <Figure name="Progress" note={["tasks done", ...undone].join(" · ")}>
        {results.length.toLocaleString("en")} of {tasks.length.toLocaleString("en")}{" "}
        <Meter part={results.length} whole={tasks.length} className="max-w-28 flex-1" />
      </Figure>
      <Figure name="Result" note={`${count(results.filter(({ checked }) => checked).length, "task")} passed a check`}>
        {result ? (
          <Status state={result.checked ? "checked" : "unchecked"} />
        ) : isOver(job.status) ? (
          "None"
        ) : (
          "Not delivered yet"
        )}
      </Figure>
      <Figure
        name="Cost"
        note={
          usage.costUsd === null
            ? usage.tokens > 0 && "No price is known"
            : `${tokens(usage.tokens)}${budget.maxCostUsd ? ` · limit ${dollars(budget.maxCostUsd)}` : ""}`
        }
      >
        {cost(usage)}
      </Figure>
    </dl>
  );
}

/** What runs, what is stuck, what it has cost, and whether the result was checked. */
export function Overview({ job }: { job: Job }): ReactNode {
  const title = firstLine(job.goal, TITLE_CHARS);
  return (
    <div className="flex flex-col gap-3">
      <h2 className="text-pretty font-semibold text-lg tracking-tight">
        {title} {job.branch && <Tag title="Its branch">{job.branch}</Tag>}{" "}
        {job.files && <Tag title="Its changes">{job.files}</Tag>}
      </h2>
      {job.issue && (
        <p className="-mt-2 text-dim">
          A turn of {job.issue.agentName} on{" "}
          <Link href={`/issues/${job.issue.number}`} className="text-busy underline">
            issue #{job.issue.number}
          </Link>
        </p>
      )}
      {title !== job.goal.trim() && (
        <Fold line={<span className="text-dim">The whole goal</span>}>
          <Markdown text={job.goal} />
        </Fold>
      )}
      <Figures job={job} />
      <HoldUps job={job} />
      <JobPull job={job} hasUpdates />
      <Notices job={job} />
      {job.status === "completed" && job.summary && (
        <Scroller className="max-h-56">
          <Markdown text={job.summary} />
        </Scroller>
      )}
    </div>
  );
}

/** What the host had to say about the job, such as that a setting was ignored. The newest is in view. */
function Notices({ job }: { job: Job }): ReactNode {
  const notices = (useLog(job.id, { type: "job.notice" }).data ?? []).filter((event) => event.type === "job.notice");
  const newest = notices.at(-1);
  if (!newest) return null;
  const line = (
    <>
      <Info className="text-dim" />
      <span className="shrink-0 font-medium">{count(notices.length, "notice")}</span>
      <span className="truncate text-dim">{newest.text}</span>
    </>
  );
  return (
    <Fold line={line}>
      <Output text={notices.map(({ at, text }) => `${new Date(at).toLocaleTimeString()}  ${text}`).join("\n")} />
    </Fold>
  );
}
