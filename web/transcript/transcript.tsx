import { type ReactNode, useMemo } from "react";
import type { Job } from "../../src/server/wire";
import { useLog } from "../api/queries";
import { trailOf } from "../job/addresses";
import { isOver } from "../job/phase";
import { Steer } from "../task/task-actions";
import { Fold, Scroller } from "../ui/display";
import { firstLine, plain } from "../ui/format";
import { LongList } from "../ui/long-list";
import { Markdown } from "../ui/markdown";
import { Arguments, fieldsOf, Output } from "../ui/output";
import { Page, Section, useParam } from "../ui/page";
import { Empty, Loaded } from "../ui/states";
import { Status } from "../ui/status";
import { type CallLine, type Line, linesOf } from "./lines";

export function MemberPage({ job }: { job: Job }): ReactNode {
  const [name] = useParam("member");
  const member = job.members.find((each) => each.name === name);
  return (
    <Page
      key={name}
      title={name}
      trail={trailOf(job.id)}
      width="max-w-4xl"
      actions={member && job.canManage && <Steer jobId={job.id} member={name} isOffered={!isOver(job.status)} />}
    >
      <Section title="Transcript" actions={member && <Status state={member.status} />}>
        <Transcript job={job} member={name} />
      </Section>
    </Page>
  );
}

/** The arguments that say most about a call, best first. */
const TELLING = [
  "command",
  "pattern",
  "path",
  "to",
  "name",
  "goal",
  "key",
  "question",
  "summary",
  "reason",
  "body",
  "status",
];
const NAMES = { input: "Was told", reasoning: "Thought", summary: "Summary of earlier steps" };

/** The member that a call started or steered. */
function subagentOf(job: Job, tool: string, { name, goal }: Record<string, unknown>): string | null | undefined {
  if (tool !== "task" && tool !== "task_steer") return undefined;
  return job.tasks.find((task) => task.kind === "subagent" && (name ? task.name === name : task.goal === goal))?.owner;
}

function Call({ job, call: { tool, args, result } }: { job: Job; call: CallLine }): ReactNode {
  const fields = fieldsOf(args);
  const telling = TELLING.map((key) => fields[key]).find((value) => typeof value === "string");
  const subagent = subagentOf(job, tool, fields);
  const line = (
    <>
      <Status bare state={result ? (result.isError ? "failed" : "done") : job.endedAt ? "cancelled" : "waiting"} />
      <span className="max-w-1/2 shrink-0 truncate font-semibold">{plain(tool)}</span>
      <span className="max-w-3/5 truncate font-mono text-xs">{plain(firstLine(telling ?? ""))}</span>
      <span className="min-w-0 flex-1 truncate text-right text-dim text-xs">
        {plain(firstLine(result?.text ?? ""))}
      </span>
    </>
  );
  return (
    <Fold line={line}>
      <Arguments args={args} />
      {subagent && <Transcript job={job} member={subagent} isNested />}
      {result && <Output text={result.text} />}
    </Fold>
  );
}

function Step({ job, line }: { job: Job; line: Line }): ReactNode {
  if (line.kind === "call") return <Call job={job} call={line} />;
  if (line.kind === "text")
    return (
      <div className="px-2 py-2">
        <Markdown text={line.text} />
      </div>
    );
  const heading = (
    <>
      <span className="shrink-0 font-medium">{NAMES[line.kind]}</span>
      <span className="truncate text-dim">{plain(line.text.slice(0, 200).replace(/\s+/g, " "))}</span>
    </>
  );
  return (
    <Fold line={heading}>
      <Output text={line.text} />
    </Fold>
  );
}

export function Transcript({ job, member, isNested }: { job: Job; member: string; isNested?: boolean }): ReactNode {
  const log = useLog(job.id, { member });
  const lines = useMemo(() => linesOf(log.data ?? []), [log.data]);
  return (
    <Loaded query={log}>
      {() =>
        lines.length === 0 ? (
          <Empty title="No steps yet" />
        ) : (
          <Scroller className={`card p-2 ${isNested ? "max-h-80" : "max-h-[70dvh] lg:max-h-[calc(100dvh-8.5rem)]"}`}>
            <LongList label={`Steps of ${member}`} items={lines} keyOf={({ key }) => key} rowHeight={28} follows>
              {(line) => <Step job={job} line={line} />}
            </LongList>
          </Scroller>
        )
      }
    </Loaded>
  );
}
