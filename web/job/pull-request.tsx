import { GitMerge, GitPullRequest, GitPullRequestClosed } from "lucide-react";
import type { ReactNode } from "react";
import type { Event, Job } from "../../src/server/wire";
import { api } from "../api/client";
import { useLog } from "../api/queries";
import { ActionButton, Button, tell } from "../ui/actions";
import { FormDialog } from "../ui/dialog";
import { Fold } from "../ui/display";
import { Field } from "../ui/fields";
import { count, plain } from "../ui/format";
import { Output, Reason } from "../ui/output";
import { Status } from "../ui/status";

/** A job or an issue. */
type Published = Pick<Job, "pullRequest" | "publishing">;
type Update = Extract<Event, { type: "pull.updated" }>;

const LOOKS = {
  open: [GitPullRequest, "text-good"],
  merged: [GitMerge, "text-busy"],
  closed: [GitPullRequestClosed, "text-bad"],
} as const;

const DOING = {
  pending: "The work is about to be pushed.",
  watching: "Watched for failed checks, comments and conflicts, with no model call.",
};

function PullLink({ pull }: { pull: NonNullable<Job["pullRequest"]> }): ReactNode {
  return (
    <a href={pull.url} target="_blank" rel="noreferrer" className="font-medium text-busy underline">
      Pull request #{pull.number}
    </a>
  );
}

/** Where a pull request stands, and what it waits for. */
export function PullCard({
  of: { pullRequest: pull, publishing },
  stop,
  children,
}: {
  of: Published;
  stop?: false | (() => Promise<unknown>);
  children?: ReactNode;
}): ReactNode {
  if (!pull && !publishing) return null;
  const [Icon, tone] = pull ? LOOKS[pull.state] : [GitPullRequest, "text-dim"];
  return (
    <section aria-label="Pull request" className="card flex flex-col gap-1 px-3 py-2">
      <div className="flex min-h-7 flex-wrap items-center gap-x-2">
        <Icon className={tone} />
        <p className="mr-auto">
          {pull ? <PullLink pull={pull} /> : "No pull request yet"}
          {pull && ` is ${pull.state === "open" && pull.draft ? "an open draft" : pull.state}`}
        </p>
        {publishing && stop && (
          <ActionButton look="quiet" act={stop}>
            {pull ? "Stop watching" : "Stop trying"}
          </ActionButton>
        )}
      </div>
      <div role="status" className="flex gap-2 empty:hidden max-sm:flex-col max-sm:gap-0">
        {publishing?.state === "stopped" || publishing?.reason ? (
          <>
            <Status state={publishing.state === "stopped" ? "paused" : "waiting"} />
            <Reason text={publishing.reason ?? ""} />
          </>
        ) : (
          (publishing || (stop && pull?.state === "open")) && (
            <p className="text-dim">{publishing ? DOING[publishing.state] : "It is not watched."}</p>
          )
        )}
      </div>
      {children}
    </section>
  );
}

/** Opens a pull request, or pushes to the one that is open. A watch pushes by itself. */
export function Publish({
  of: { pullRequest: pull, publishing },
  isOffered,
  publish,
}: {
  of: Published;
  isOffered: boolean;
  publish(base?: string): Promise<unknown>;
}): ReactNode {
  const isOpen = pull?.state === "open";
  const verb = isOpen ? "Push" : "Open pull request";
  const what = isOpen
    ? `Pushes what is new to pull request #${pull.number}`
    : "Pushes the work and opens a pull request";
  return (
    <FormDialog
      trigger={isOffered && (publishing?.state ?? "stopped") === "stopped" && <Button>{verb}</Button>}
      title={isOpen ? "Push the work?" : "Open a pull request?"}
      description={`${what}. Muster then deals with its failed checks, comments and conflicts, and never merges it.`}
      verb={verb}
      submit={({ given }) => publish(given("base"))}
    >
      {!isOpen && <Field label="Base branch" name="base" hint="Blank for the one that the work started from." />}
    </FormDialog>
  );
}

/** The ways to take a completed job's work. That of a job on an issue is taken there. */
export function TakeWork({ job, isAdmin }: { job: Job; isAdmin: boolean }): ReactNode {
  const { id } = job;
  const hasWork = job.tasks.some(({ deliveries }) => deliveries.some(({ changedPaths }) => changedPaths.length > 0));
  const isOffered = job.status === "completed" && job.endedAt !== null && !job.issue && hasWork;
  async function commit(): Promise<void> {
    const { committed } = await api("POST /jobs/{id}/commit", { id });
    if (!committed) throw new Error("There is nothing to commit: all of this job's changes are committed already.");
    tell(`Committed ${count(committed.paths.length, "file")} as ${committed.commit.slice(0, 12)}.`);
  }
  return (
    <>
      <FormDialog
        trigger={isOffered && isAdmin && <Button>Commit</Button>}
        title="Commit this job's changes?"
        description="Commits them, and nothing else, in the project's checkout. Nothing is pushed."
        verb="Commit"
        submit={commit}
      />
      <Publish
        of={job}
        isOffered={isOffered}
        publish={(base) => api("POST /jobs/{id}/pull-request", { id, body: { base } })}
      />
    </>
  );
}

/** What has happened to a pull request, in a line. */
export function pullNews({ action, pullRequest, detail }: Update): string {
  const name = pullRequest ? `request #${pullRequest.number}` : "request";
  const news = {
    opened: `Opened pull ${name}.`,
    pushed: `Pushed ${detail} to pull ${name}.`,
    feedback: `Pull ${name} has ${detail}, so a new turn begins.`,
    answered: `Answered on pull ${name}.`,
    waiting: `Waiting for the forge: ${detail}`,
    stopped: `Pull ${name} needs you: ${detail}`,
    merged: `Pull ${name} was merged. ${detail ?? ""}`,
    closed: `Pull ${name} was closed.`,
  };
  return news[action].trim();
}

function Updates({ id }: { id: string }): ReactNode {
  const updates = (useLog(id, { type: "pull.updated" }).data ?? []).filter((event) => event.type === "pull.updated");
  const newest = updates.at(-1);
  if (!newest) return null;
  const line = (
    <>
      <span className="shrink-0 font-medium">{count(updates.length, "update")}</span>
      <span className="truncate text-dim">{plain(pullNews(newest))}</span>
    </>
  );
  return (
    <Fold line={line}>
      <Output text={updates.map((each) => `${new Date(each.at).toLocaleString()}  ${pullNews(each)}`).join("\n")} />
    </Fold>
  );
}

/** A conversation tells the updates among its turns. */
export function JobPull({ job, hasUpdates }: { job: Job; hasUpdates?: boolean }): ReactNode {
  const { id, canManage, endedAt, issue } = job;
  return (
    <PullCard of={job} stop={canManage && !issue && endedAt !== null && (() => api("POST /jobs/{id}/stop", { id }))}>
      {hasUpdates && <Updates id={id} />}
    </PullCard>
  );
}
