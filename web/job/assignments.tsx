import { FileDiff } from "lucide-react";
import { memo, type ReactNode, useMemo } from "react";
import { Link } from "wouter";
import type { Job, Task } from "../../src/server/wire";
import { CheckLine, RiskTag } from "../task/delivery";
import { TaskActions } from "../task/task-actions";
import { Tag } from "../ui/display";
import { Select } from "../ui/fields";
import { cost, firstLine, some } from "../ui/format";
import { LongList } from "../ui/long-list";
import { useParam } from "../ui/page";
import { Empty } from "../ui/states";
import { labelOf, type State, Status } from "../ui/status";
import { taskAddress } from "./addresses";
import { canRevise, canSteer, hasOpenQuestion, holdUpOf, phaseOf, resultOf } from "./phase";

/** A longer list gets filters. */
const SHORT = 8;

interface AssignmentProps {
  jobId: string;
  canManage: boolean;
  task: Task;
  profile?: string;
  isAsking: boolean;
  isRevisable: boolean;
}

const Assignment = memo(function Assignment({
  jobId,
  canManage,
  task,
  profile,
  ...offers
}: AssignmentProps): ReactNode {
  // What an earlier version passed says nothing of this one.
  const deliveries = task.deliveries.filter(({ version }) => version === task.version);
  const [phase, holdUp, last] = [phaseOf(task), holdUpOf(task), deliveries.at(-1)];
  const sentBack = deliveries.filter(({ verdict }) => verdict === "revise").length;
  const risk = last?.risk ?? task.risk;
  return (
    <article
      aria-label={task.name}
      className="grid grid-cols-[minmax(0,1fr)_auto] gap-x-4 gap-y-1 border-b py-3 lg:grid-cols-[6.5rem_minmax(0,5fr)_minmax(0,4fr)_9.5rem]"
    >
      <Status state={phase} />
      <div className="min-w-0 max-lg:col-span-2 max-lg:row-start-2">
        <div className="flex flex-wrap items-center gap-x-2">
          <Link href={taskAddress(jobId, task.name)} className="link truncate font-semibold">
            {task.name}
          </Link>
          {task.owner && task.owner !== task.name && <span className="text-dim">{task.owner}</span>}
          {profile && <Tag title="Profile">{profile}</Tag>}
          {task.kind === "subagent" && !task.apart && <Tag>subagent of {task.parent}</Tag>}
          {task.version > 1 && <Tag>v{task.version}</Tag>}
          {task.usage.tokens > 0 && <span className="text-dim text-xs tabular-nums">{cost(task.usage)}</span>}
        </div>
        <p className="truncate text-dim">{firstLine(task.goal)}</p>
        {holdUp && (
          <p className={`line-clamp-2 ${phase === "failed" ? "text-bad" : phase === "paused" ? "text-warn" : ""}`}>
            {holdUp}
          </p>
        )}
        {last && last.changedPaths.length > 0 && (
          <p className="mt-0.5 flex items-center gap-1.5 text-dim">
            <FileDiff />
            <span className="truncate font-mono text-xs">{some(last.changedPaths)}</span>
          </p>
        )}
      </div>
      <div className="min-w-0 max-lg:col-span-2">
        <div className="flex flex-wrap items-center gap-x-3">
          {last && <Status state={last.verdict} />}
          {last && resultOf(task) && <Status state={last.checked ? "checked" : "unchecked"} />}
          {risk && <RiskTag risk={risk} />}
          {sentBack > 0 && last?.verdict !== "revise" && (
            <span className="text-dim text-xs">sent back {sentBack}×</span>
          )}
        </div>
        <div className="-ml-1">
          {last?.checks.map((check) => (
            <CheckLine key={check.setBy + check.command} check={check} />
          ))}
        </div>
      </div>
      <div className="-my-1 flex items-start justify-end max-lg:col-start-2 max-lg:row-start-1">
        {canManage && <TaskActions jobId={jobId} task={task} look="quiet" {...offers} />}
      </div>
    </article>
  );
});

export function Assignments({ job }: { job: Job }): ReactNode {
  const [text, setText] = useParam("find");
  const [phase, setPhase] = useParam("phase");
  const profiles = useMemo(() => new Map(job.members.map(({ name, profile }) => [name, profile])), [job.members]);
  const all = useMemo(() => job.tasks.filter(({ kind }) => kind !== "review"), [job.tasks]);
  const tasks = all.filter(
    (task) =>
      (!phase || phaseOf(task) === phase) &&
      (!text || `${task.name} ${task.goal}`.toLowerCase().includes(text.toLowerCase())),
  );
  const tally = new Map<State, number>();
  for (const each of all.map(phaseOf)) tally.set(each, (tally.get(each) ?? 0) + 1);
  return (
    <>
      {(all.length > SHORT || phase || text) && (
        <div className="flex flex-wrap gap-2">
          <input
            type="search"
            aria-label="Find a task"
            placeholder="Find a task"
            className="input"
            value={text}
            onChange={({ target }) => setText(target.value)}
          />
          <Select
            aria-label="Phase"
            value={phase}
            onChange={({ target }) => setPhase(target.value)}
            options={[["", "Any phase"], ...[...tally].map(([each, n]) => [each, `${labelOf(each)} (${n})`] as const)]}
          />
        </div>
      )}
      {tasks.length === 0 && <Empty title="No task matches" />}
      <LongList
        label="Assignments"
        items={tasks}
        keyOf={({ name }) => name}
        rowHeight={86}
        className={job.conversation ? undefined : "-mt-4"}
      >
        {(task) => (
          <Assignment
            jobId={job.id}
            canManage={canSteer(job)}
            task={task}
            profile={profiles.get(task.owner ?? "")}
            isAsking={hasOpenQuestion(job, task.owner)}
            isRevisable={canRevise(job, task)}
          />
        )}
      </LongList>
    </>
  );
}
