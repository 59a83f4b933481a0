import { Fragment, type ReactNode } from "react";
import { Link } from "wouter";
import type { Issue, IssueJob, IssueListing } from "../../src/server/wire";
import { usePublished } from "../api/queries";
import { waitOf } from "../job/phase";
import { Rows, Tag } from "../ui/display";
import { Markdown } from "../ui/markdown";
import { Page, Section } from "../ui/page";
import { Loaded } from "../ui/states";
import { Status } from "../ui/status";
import { Ago } from "../ui/time";
import { CommentBox } from "./comment-box";
import { IssueLine, Trouble } from "./controls";
import { Entry } from "./entry";
import { EditIssue, NewIssue } from "./issue-form";
import { Properties } from "./properties";
import { Work } from "./work";

function Related({ title, issues }: { title: string; issues: IssueListing[] }): ReactNode {
  return (
    issues.length > 0 && (
      <Section title={title}>
        <Rows items={issues}>{(issue) => <IssueLine issue={issue} />}</Rows>
      </Section>
    )
  );
}

function JobLine({ job }: { job: IssueJob }): ReactNode {
  return (
    <>
      <span className="flex min-w-0 flex-1 items-center gap-2">
        <Status bare state={job.paused ? "paused" : job.status === "in_progress" ? "running" : job.status} />
        {job.status === "deferred" ? (
          job.agentName
        ) : (
          <Link href={`/jobs/${job.id}`} className="link truncate">
            {job.agentName}
          </Link>
        )}
        {job.isLeader && <Tag>leader</Tag>}
      </span>
      <Ago at={job.createdAt} className="text-xs" />
      {job.paused && <p className="w-full text-warn">{waitOf(job.paused)}</p>}
    </>
  );
}

function Body({ issue }: { issue: Issue }): ReactNode {
  return (
    <div className="grid grid-cols-1 items-start gap-x-10 gap-y-6 lg:grid-cols-[minmax(0,1fr)_18rem] lg:grid-rows-[auto_1fr]">
      <div className="flex flex-col gap-3">
        <h2 className="font-semibold text-lg tracking-tight">{issue.title}</h2>
        {issue.trouble && (
          <p>
            <Trouble issue={issue} />
          </p>
        )}
        {issue.body && <Markdown text={issue.body} />}
        <Related title="Part of" issues={issue.parent ? [issue.parent] : []} />
        <Related title="Depends on" issues={issue.dependencies} />
        <Related title="Sub-issues" issues={issue.children} />
      </div>
      <div className="flex flex-col gap-5 lg:sticky lg:top-6 lg:row-span-2">
        <Properties issue={issue} />
        {issue.jobs.length > 0 && (
          <Section title="Jobs">
            <Rows items={issue.jobs}>{(job) => <JobLine job={job} />}</Rows>
          </Section>
        )}
      </div>
      <div className="flex min-w-0 flex-col gap-6">
        {(issue.branch !== null || issue.usage.tokens > 0 || issue.jobs.length > 0) && <Work issue={issue} />}
        <Section title="Timeline">
          <ol className="mb-2 flex flex-col gap-3">
            {issue.timeline.map((entry) => (
              <li key={entry.id}>
                <Entry issue={issue} entry={entry} />
              </li>
            ))}
          </ol>
          <CommentBox issueId={issue.id} />
        </Section>
      </div>
    </div>
  );
}

export function IssuePage({ id }: { id: string }): ReactNode {
  const query = usePublished("GET /issues/{id}", { id });
  const issue = query.data;
  return (
    <Page
      title={issue ? `#${issue.number}` : "Issue"}
      subject={issue && `#${issue.number} ${issue.title}`}
      trail={[["/issues", "Issues"]]}
      actions={
        issue && (
          <Fragment key={issue.id}>
            <NewIssue parent={issue} />
            {issue.canManage && <EditIssue issue={issue} />}
          </Fragment>
        )
      }
    >
      <Loaded query={query}>{(loaded) => <Body key={loaded.id} issue={loaded} />}</Loaded>
    </Page>
  );
}
