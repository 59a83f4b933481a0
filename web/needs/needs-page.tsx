import type { ReactNode } from "react";
import { Link } from "wouter";
import type { JobListing } from "../../src/server/wire";
import { api } from "../api/client";
import { changeIssue, IssueLine } from "../issue/controls";
import { ContinueJob, ResumeJob } from "../job/job-actions";
import { waitOf } from "../job/phase";
import { NewJob } from "../jobs/new-job";
import { ProjectFilter, ProjectTag } from "../jobs/project-fields";
import { Rows } from "../ui/display";
import { firstLine } from "../ui/format";
import { Page, Section, useParam } from "../ui/page";
import { Empty, Loaded } from "../ui/states";
import { Status } from "../ui/status";
import { SteadyButton } from "../ui/steady-button";
import { Ago } from "../ui/time";
import { ApprovalCard } from "./approval-card";
import { useNeeds } from "./use-needs";

const WHY = {
  mention: "You were mentioned",
  hop_limit: "Agents kept waking each other",
  failure: "Its job failed",
  pull_request: "Its pull request has stopped",
};

function StuckJobs({ title, jobs }: { title: string; jobs: JobListing[] }): ReactNode {
  if (jobs.length === 0) return null;
  return (
    <Section title={title}>
      <Rows items={jobs}>
        {(job) => (
          <>
            <div className="flex min-w-0 flex-1 basis-80 gap-2">
              <Status bare state={job.paused ? "paused" : "failed"} />
              <div className="min-w-0">
                <Link href={`/jobs/${job.id}`} className="link block truncate">
                  {firstLine(job.goal)}
                </Link>
                <p className="line-clamp-2 text-dim">{job.paused ? waitOf(job.paused) : job.failure?.message}</p>
              </div>
            </div>
            <ProjectTag job={job} />
            <Ago at={job.endedAt ?? job.createdAt} />
            {job.paused ? (
              <ResumeJob job={job} />
            ) : (
              <div className="flex gap-2">
                <ContinueJob job={job} />
                <SteadyButton act={() => api("POST /jobs/{id}/dismiss", { id: job.id })}>Dismiss</SteadyButton>
              </div>
            )}
          </>
        )}
      </Rows>
    </Section>
  );
}

function StoppedPulls({ jobs }: { jobs: JobListing[] }): ReactNode {
  if (jobs.length === 0) return null;
  return (
    <Section title="Pull requests that have stopped">
      <Rows items={jobs}>
        {(job) => (
          <>
            <div className="flex min-w-0 flex-1 basis-80 gap-2">
              <Status bare state="paused" />
              <div className="min-w-0">
                <Link href={`/jobs/${job.id}`} className="link block truncate">
                  {firstLine(job.goal)}
                </Link>
                <p className="line-clamp-2 text-dim">{job.publishing?.reason}</p>
              </div>
            </div>
            <ProjectTag job={job} />
            {job.endedAt !== null && (
              <SteadyButton act={() => api("POST /jobs/{id}/stop", { id: job.id })}>Stop watching</SteadyButton>
            )}
          </>
        )}
      </Rows>
    </Section>
  );
}

export function NeedsPage(): ReactNode {
  const [project] = useParam("project");
  const { query, approvals, paused, failed, stopped, inReview, raised, count } = useNeeds(project);
  return (
    <Page
      title="Needs you"
      width="max-w-4xl"
      actions={
        <>
          <ProjectFilter />
          <NewJob />
        </>
      }
    >
      <Loaded query={query}>
        {() => (
          <>
            {count === 0 && (
              <Empty title={project ? "Nothing in this project needs you" : "Nothing needs you"}>
                Approvals, spent budgets, failures and issues in review appear here.
              </Empty>
            )}
            {approvals.length > 0 && (
              <Section title="Approvals and questions">
                {approvals.map((each) => (
                  <ApprovalCard key={each.job.id + each.id} job={each.job} approval={each} namesJob />
                ))}
              </Section>
            )}
            <StuckJobs title="Paused" jobs={paused} />
            <StuckJobs title="Failed" jobs={failed} />
            <StoppedPulls jobs={stopped} />
            {raised.length > 0 && (
              <Section title="Put before you">
                <Rows items={raised}>
                  {(issue) => (
                    <>
                      <IssueLine issue={issue} />
                      <span className="text-dim">{issue.attention && WHY[issue.attention]}</span>
                      <SteadyButton act={() => api("POST /issues/{id}/dismiss", { id: issue.id })}>
                        Dismiss
                      </SteadyButton>
                    </>
                  )}
                </Rows>
              </Section>
            )}
            {inReview.length > 0 && (
              <Section title="Issues in review">
                <Rows items={inReview}>
                  {(issue) => (
                    <>
                      <IssueLine issue={issue} />
                      <Ago at={issue.updatedAt} />
                      <SteadyButton act={() => changeIssue(issue.id, { status: "done" })}>Mark done</SteadyButton>
                    </>
                  )}
                </Rows>
              </Section>
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}
