import { MessageSquarePlus } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Input, JobListing } from "../../src/server/wire";
import { useList, useRead } from "../api/queries";
import { isOver, stateOfJob, waitOf } from "../job/phase";
import { Meter, Rows, Tag } from "../ui/display";
import { Checkbox, Select } from "../ui/fields";
import { cost, count, firstLine } from "../ui/format";
import { ShowOlder, useStretch } from "../ui/long-list";
import { Page, useParam } from "../ui/page";
import { Empty, Loaded } from "../ui/states";
import { labelOf, Status } from "../ui/status";
import { Ago } from "../ui/time";
import { NewJob } from "./new-job";
import { ProjectFilter, ProjectTag } from "./project-fields";
import { SearchBox } from "./search-box";

const STATES = ["running", "paused", "completed", "failed", "cancelled"] as const;

function noteOn({ status, paused, failure, heldUpBy, progress }: JobListing): string | undefined {
  if (paused) return waitOf(paused);
  if (isOver(status)) return status === "failed" ? failure?.message : undefined;
  if (heldUpBy) return `Waits for job ${heldUpBy}, which has its folder`;
  return progress.failed > 0 ? `${count(progress.failed, "task")} failed` : undefined;
}

function JobLine({ job }: { job: JobListing }): ReactNode {
  const { completed, total } = job.progress;
  const note = noteOn(job);
  return (
    <>
      <Status state={stateOfJob(job)} className="w-22 sm:w-24" />
      <div className="min-w-0 max-lg:order-first max-lg:w-full lg:flex-1">
        <p className="flex items-center gap-x-2 max-sm:flex-wrap">
          <Link href={`/jobs/${job.id}`} className="link truncate">
            {firstLine(job.goal)}
          </Link>
          <ProjectTag job={job} />
          {job.conversation && <Tag>conversation</Tag>}
          {job.issue && <Tag title="Agent">{job.issue.agentName}</Tag>}
          {job.files && <Tag title="Its changes">{job.files}</Tag>}
        </p>
        {note && <p className="truncate text-dim">{note}</p>}
      </div>
      {job.status === "completed" && (
        <Status state={job.checked ? "checked" : "unchecked"} className="font-normal lg:w-26 max-sm:*:last:sr-only" />
      )}
      <span className="flex items-center gap-2 text-dim tabular-nums lg:w-28">
        <Meter part={completed} whole={total} className="w-14 max-sm:hidden" /> {completed}/{total}
      </span>
      <span className="text-right text-dim tabular-nums max-lg:ml-auto lg:w-24">{cost(job.usage)}</span>
      <Ago at={job.createdAt} className="text-right sm:w-14" />
    </>
  );
}

export function JobsPage(): ReactNode {
  const [state, setState] = useParam("state");
  const [project] = useParam("project");
  const [mine, setMine] = useParam("mine");
  const [search] = useParam("search");
  const stretch = useStretch();
  const me = useRead("GET /me", {}).data;
  const query: Input<"GET /jobs">["query"] = {
    state: STATES.find((each) => each === state),
    project: project || undefined,
    originatorId: mine ? me?.id : undefined,
    q: search.trim() || undefined,
  };
  const jobs = useList("GET /jobs", { query }, stretch.most);
  const empty =
    state || project || mine || search ? (
      <Empty title="No job matches these filters" />
    ) : (
      <Empty title="No jobs yet">Start one with a goal. A lead plans it, and Muster checks the result.</Empty>
    );
  return (
    <Page
      title="Jobs"
      actions={
        <>
          <Link href="/jobs/new" className="button">
            <MessageSquarePlus /> New conversation
          </Link>
          <NewJob />
        </>
      }
    >
      <div className="flex flex-wrap items-center gap-3">
        <SearchBox />
        <Select
          aria-label="Status"
          value={state}
          onChange={({ target }) => setState(target.value)}
          options={[["", "Any status"], ...STATES.map((each) => [each, labelOf(each)] as const)]}
        />
        <ProjectFilter />
        <Checkbox
          label="Started by me"
          checked={mine !== ""}
          onChange={({ target }) => setMine(target.checked ? "1" : "")}
        />
      </div>
      <Loaded query={jobs}>
        {(items) => (
          <Rows items={items} empty={empty}>
            {(job) => <JobLine job={job} />}
          </Rows>
        )}
      </Loaded>
      <ShowOlder stretch={stretch} shown={jobs.data} />
    </Page>
  );
}
