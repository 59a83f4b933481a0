import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Job, Task } from "../../src/server/wire";
import { JobDiff } from "../diff/job-diff";
import { memberAddress, taskAddress, trailOf } from "../job/addresses";
import { canRevise, canSteer, hasOpenQuestion, holdUpOf, phaseOf } from "../job/phase";
import { ProjectTag } from "../jobs/project-fields";
import { ApprovalCard } from "../needs/approval-card";
import { Transcript } from "../transcript/transcript";
import { Facts } from "../ui/display";
import { cost, count, plain } from "../ui/format";
import { Markdown } from "../ui/markdown";
import { Reason } from "../ui/output";
import { Page, Section, useParam } from "../ui/page";
import { Empty } from "../ui/states";
import { Status } from "../ui/status";
import { Deliveries } from "./deliveries";
import { TaskActions } from "./task-actions";

function About({ job, task }: { job: Job; task: Task }): ReactNode {
  const owner = job.members.find(({ name }) => name === task.owner);
  const holdUp = holdUpOf(task);
  const links = (names: string[]): ReactNode =>
    names.length > 0 &&
    names.map((name) => (
      <Link key={name} href={taskAddress(job.id, name)} className="link mr-3 inline-block text-busy">
        {name}
      </Link>
    ));
  const lines = (texts: string[], className: string): ReactNode =>
    texts.length > 0 && <p className={className}>{plain(texts.join("\n"))}</p>;
  return (
    <Facts
      facts={{
        Phase: (
          <>
            <Status state={phaseOf(task)} /> {holdUp && <Reason text={holdUp} />}
          </>
        ),
        Goal: <Markdown text={task.goal} />,
        Criteria: lines(task.criteria, "whitespace-pre-wrap"),
        Owner: owner && (
          <>
            <Link href={memberAddress(job.id, owner.name)} className="link text-busy">
              {owner.name}
            </Link>{" "}
            · {owner.profile} · {owner.model ?? owner.runner}
          </>
        ),
        "Depends on": links(task.dependsOn),
        Reviews: links(
          job.tasks.filter(({ kind, parent }) => kind === "review" && parent === task.name).map(({ name }) => name),
        ),
        "May write": lines(task.roots, "code") || "Nothing",
        Checks: lines(task.checks, "code"),
        Spent: `${cost(task.usage)} in ${count(task.steps, "step")}`,
      }}
    />
  );
}

/** The conversation, with the evidence and the diff beside it. */
export function TaskPage({ job }: { job: Job }): ReactNode {
  const [name] = useParam("task");
  const task = job.tasks.find((each) => each.name === name);
  if (!task)
    return (
      <Page title={name} trail={trailOf(job.id)}>
        <Empty title="This job has no such task" />
      </Page>
    );
  const asking = job.approvals.filter((approval) => approval.status === "pending" && approval.member === task.owner);
  return (
    <Page
      key={name}
      title={name}
      trail={trailOf(job.id)}
      tag={<ProjectTag job={job} always />}
      width="max-w-none"
      actions={
        canSteer(job) && (
          <TaskActions
            jobId={job.id}
            task={task}
            isAsking={hasOpenQuestion(job, task.owner)}
            isRevisable={canRevise(job, task)}
          />
        )
      }
    >
      {asking.map((approval) => (
        <ApprovalCard key={approval.id} job={job} approval={approval} />
      ))}
      <div className="grid grid-cols-1 items-start gap-6 lg:grid-cols-2">
        <div className="max-lg:order-last lg:sticky lg:top-6">
          <Section title="Transcript">
            {task.owner ? (
              <Transcript job={job} member={task.owner} />
            ) : (
              <Empty title="Nobody has taken this task yet" />
            )}
          </Section>
        </div>
        <div className="flex flex-col gap-5">
          <Section title="Assignment">
            <About job={job} task={task} />
          </Section>
          <Deliveries deliveries={task.deliveries} />
          <Section title="Diff">
            <JobDiff job={job} task={task.kind === "root" ? undefined : name} />
          </Section>
        </div>
      </div>
    </Page>
  );
}
