import { CircleStop, Play } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Job } from "../../src/server/wire";
import { api } from "../api/client";
import { useRead } from "../api/queries";
import { BudgetFields, budgetOf } from "../jobs/budget-fields";
import { Button, tell } from "../ui/actions";
import { FormDialog } from "../ui/dialog";
import { Field, TextField, type Values } from "../ui/fields";
import { count, dollars } from "../ui/format";
import { isOver, isRequest, waitOf } from "./phase";
import { TakeWork } from "./pull-request";

type Props = { job: Pick<Job, "id" | "budget" | "usage" | "paused" | "issue"> };

const MINUTE_MS = 60_000;

export function ResumeJob({
  job: { id, budget, usage, paused, issue },
  isOffered = true,
}: Props & { isOffered?: boolean }): ReactNode {
  async function resume(values: Values): Promise<void> {
    const minutes = values.number("minutes");
    const more = { maxRuns: values.number("maxRuns"), maxTimeMs: minutes && Math.ceil(minutes * MINUTE_MS) };
    const { spent } = await api("POST /jobs/{id}/resume", { id, body: { ...budgetOf(values), ...more } });
    if (spent)
      throw new Error(`The job stays paused. ${waitOf({ kind: "budget", reason: spent })} Set a higher limit.`);
  }
  const used = count(usage.tokens, "token") + (usage.costUsd === null ? "" : ` and ${dollars(usage.costUsd)}`);
  if (issue && paused?.kind === "budget")
    return (
      <Link href={`/issues/${issue.rootNumber}`} className="button">
        Raise the budget of #{issue.rootNumber}
      </Link>
    );
  const label = paused?.kind === "budget" ? "Raise budget" : "Resume";
  return (
    <FormDialog
      trigger={
        isOffered && (
          <Button>
            <Play /> {label}
          </Button>
        )
      }
      title="Resume this job"
      description={`Limits cover the whole job, which has used ${used}.`}
      about={id}
      verb="Resume"
      submit={resume}
    >
      {!issue && <BudgetFields budget={budget} />}
      {budget.maxTimeMs && (
        <Field
          label="Time limit (minutes)"
          name="minutes"
          type="number"
          step="any"
          defaultValue={budget.maxTimeMs / MINUTE_MS}
        />
      )}
      {budget.maxRuns && <Field label="Run limit" name="maxRuns" type="number" defaultValue={budget.maxRuns} />}
    </FormDialog>
  );
}

export function ContinueJob({ job: { id, issue } }: Props): ReactNode {
  // An agent's turn on an issue cannot be reopened. A comment starts the next.
  if (issue)
    return (
      <Link href={`/issues/${issue.number}`} className="button">
        Comment on #{issue.number}
      </Link>
    );
  return (
    <FormDialog
      trigger={<Button>Continue</Button>}
      title="Give this job more work"
      about={id}
      description="The lead goes on with what it already knows."
      verb="Continue"
      submit={({ text }) => api("POST /jobs/{id}/continue", { id, body: { text: text("text") } })}
    >
      <TextField label="What next?" name="text" required />
    </FormDialog>
  );
}

const CHECKOUT = {
  Apply: "Brings this job's changes into the project's checkout.",
  Undo: "Takes back what this job changed in the project's folder. Your own later changes are kept.",
  Redo: "Puts back what the undo replaced.",
};

const NOTHING = {
  Apply: "There is nothing to apply: this job has no accepted changes.",
  Undo: "There is nothing to undo: this job has changed no file.",
};

export function JobActions({ job }: { job: Job }): ReactNode {
  const { id } = job;
  const isAdmin = useRead("GET /me", {}).data?.role !== "member";
  if (!isOver(job.status)) {
    // A job that was started in a terminal and left there runs again only when someone takes it over.
    const isLeft = job.originatorId === null && job.runs.every(({ endedAt }) => endedAt !== null);
    const canResume = job.paused ? !isRequest(job.paused) : isLeft;
    return (
      <>
        <ResumeJob job={job} isOffered={canResume} />
        <FormDialog
          trigger={
            <Button>
              <CircleStop /> Stop job
            </Button>
          }
          title="Stop this job?"
          description="Its unfinished tasks are cancelled. Changes that were made stay."
          verb="Stop"
          submit={() => api("POST /jobs/{id}/stop", { id })}
        />
      </>
    );
  }
  const verb = job.files === "undone" ? "Redo" : job.isolation === "worktree" && !job.files ? "Apply" : "Undo";
  async function changeCheckout(): Promise<void> {
    // The server would mark the job as applied or undone all the same.
    const diff = await api("GET /jobs/{id}/diff", { id });
    if (verb !== "Redo" && diff.paths.length === 0 && !diff.ignored) throw new Error(NOTHING[verb]);
    const { paths } = await (verb === "Apply"
      ? api("POST /jobs/{id}/apply", { id })
      : api("POST /jobs/{id}/undo", { id, body: { redo: verb === "Redo" } }));
    tell(`${count(paths.length, "file")} changed.`);
  }
  return (
    <>
      {isAdmin && (
        <FormDialog
          trigger={<Button>{job.conversation ? `${verb} all` : verb}</Button>}
          title={`${verb} this job?`}
          description={CHECKOUT[verb]}
          verb={verb}
          submit={changeCheckout}
        />
      )}
      <TakeWork job={job} isAdmin={isAdmin} />
      {!job.conversation && <ContinueJob job={job} />}
    </>
  );
}
