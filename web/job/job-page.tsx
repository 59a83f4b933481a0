import { lazy, type ReactNode, Suspense } from "react";
import { Link } from "wouter";
import type { Job } from "../../src/server/wire";
import { usePublished } from "../api/queries";
import { Attempts } from "../attempts/attempts";
import { hasAttempts } from "../attempts/pick";
import { Conversation } from "../conversation/conversation";
import { JobDiff } from "../diff/job-diff";
import { ProjectTag } from "../jobs/project-fields";
import { ApprovalCard } from "../needs/approval-card";
import { TaskPage } from "../task/task-page";
import { MemberPage } from "../transcript/transcript";
import { firstLine } from "../ui/format";
import { Page } from "../ui/page";
import { Empty, Loaded, Loading } from "../ui/states";
import { Assignments } from "./assignments";
import { Costs } from "./costs";
import { JobActions } from "./job-actions";
import { Messages } from "./messages";
import { Overview } from "./overview";
import { Timeline } from "./timeline";

const TABS = [
  ["conversation", "Conversation", Conversation],
  ["attempts", "Attempts", Attempts],
  ["assignments", "Assignments", Assignments],
  ["graph", "Graph", lazy(() => import("../graph/graph"))],
  ["timeline", "Timeline", Timeline],
  ["diff", "Diff", JobDiff],
  ["messages", "Messages", Messages],
  ["cost", "Cost", Costs],
] as const;

function hasLead({ members }: Job): boolean {
  return members.some(({ role }) => role === "lead");
}

function firstViewOf(job: Job): string {
  if (job.conversation) return "conversation";
  return hasAttempts(job) && !hasLead(job) ? "attempts" : "assignments";
}

function Tabs({ job, view, className = "" }: { job: Job; view: string; className?: string }): ReactNode {
  const absent = [!hasLead(job) && "conversation", !hasAttempts(job) && "attempts"];
  return (
    <nav
      aria-label="Views of the job"
      className={`flex shrink-0 flex-wrap gap-x-3 gap-y-2 border-b sm:gap-x-5 ${className}`}
    >
      {TABS.filter(([name]) => !absent.includes(name)).map(([name, label]) => (
        <Link
          key={name}
          href={`/jobs/${job.id}${name === firstViewOf(job) ? "" : `/${name}`}`}
          aria-current={name === view ? "page" : undefined}
          className="shrink-0 border-transparent border-b-2 pb-2 font-medium text-dim hover:text-ink aria-[current]:border-brand aria-[current]:text-ink max-sm:text-xs"
        >
          {label}
        </Link>
      ))}
    </nav>
  );
}

function Body({ job, view }: { job: Job; view: string }): ReactNode {
  const Tab = TABS.find(([name]) => name === view)?.[2];
  if (view === "conversation")
    return (
      <>
        <Tabs job={job} view={view} className="px-4 pt-2 md:px-6" />
        <Conversation job={job} />
      </>
    );
  return (
    <>
      {/* A conversation's tabs stay where its first view has them. */}
      {job.conversation && <Tabs job={job} view={view} className="-mt-2 md:-mt-4" />}
      <Overview job={job} />
      {job.approvals
        .filter(({ status }) => status === "pending")
        .map((approval) => (
          <ApprovalCard key={approval.id} job={job} approval={approval} />
        ))}
      {!job.conversation && <Tabs job={job} view={view} />}
      <Suspense fallback={<Loading />}>{Tab ? <Tab job={job} /> : <Empty title="A job has no such view" />}</Suspense>
    </>
  );
}

export function JobPage({ id, view: named }: { id: string; view?: string }): ReactNode {
  const query = usePublished("GET /jobs/{id}", { id });
  const job = query.data;
  const view = named ?? (job ? firstViewOf(job) : "");
  if (job && view === "task") return <TaskPage job={job} />;
  if (job && view === "member") return <MemberPage job={job} />;
  return (
    <Page
      title={id}
      subject={job && firstLine(job.goal)}
      fills={view === "conversation"}
      trail={[["/jobs", "Jobs"]]}
      tag={job && <ProjectTag job={job} always />}
      actions={job?.canManage && <JobActions job={job} />}
    >
      <Loaded query={query}>{(loaded) => <Body job={loaded} view={view} />}</Loaded>
    </Page>
  );
}
