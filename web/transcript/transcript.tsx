import { type ReactNode, useMemo } from "react";
import type { Job } from "../../src/server/wire";
import { useLog, useRead } from "../api/queries";
import { trailOf } from "../job/addresses";
import { hasOpenQuestion, isOver } from "../job/phase";
import { Steer } from "../task/task-actions";
import { Scroller } from "../ui/display";
import { LongList } from "../ui/long-list";
import { Markdown } from "../ui/markdown";
import { fieldsOf } from "../ui/output";
import { Page, Section, useParam } from "../ui/page";
import { Empty, Loaded } from "../ui/states";
import { Status } from "../ui/status";
import { type Line, linesOf } from "./lines";
import { Call, FoldedText } from "./steps";

export function MemberPage({ job }: { job: Job }): ReactNode {
  const [name] = useParam("member");
  const member = job.members.find((each) => each.name === name);
  return (
    <Page
      key={name}
      title={name}
      trail={trailOf(job.id)}
      width="max-w-4xl"
      actions={
        member &&
        job.canManage && (
          <Steer jobId={job.id} member={name} isAsking={hasOpenQuestion(job, name)} isOffered={!isOver(job.status)} />
        )
      }
    >
      <Section title="Transcript" actions={member && <Status state={member.status} />}>
        <Transcript job={job} member={name} />
      </Section>
    </Page>
  );
}

/** The transcript of the member that a call started or steered. */
export function Subagent({ jobId, tool, args }: { jobId: string; tool: string; args: unknown }): ReactNode {
  const job = useRead("GET /jobs/{id}", tool === "task" || tool === "task_steer" ? { id: jobId } : undefined).data;
  const { name, goal } = fieldsOf(args);
  const task = job?.tasks.find((each) => each.kind === "subagent" && (name ? each.name === name : each.goal === goal));
  return job && task?.owner && <Transcript job={job} member={task.owner} isNested />;
}

function Step({ job, line }: { job: Job; line: Line }): ReactNode {
  if (line.kind === "call")
    return (
      <Call jobId={job.id} tool={line.tool} args={line.args} result={line.result} isAbandoned={job.endedAt !== null}>
        <Subagent jobId={job.id} tool={line.tool} args={line.args} />
      </Call>
    );
  if (line.kind === "text")
    return (
      <div className="px-2 py-2">
        <Markdown text={line.text} />
      </div>
    );
  return <FoldedText kind={line.kind} text={line.text} />;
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
