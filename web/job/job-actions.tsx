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
import { count, tokens } from "../ui/format";
import { isOver } from "./phase";

type Props = { job: Pick<Job, "id" | "budget" | "usage" | "paused" | "issue"> };

const MINUTE_MS = 60_000;

export function ResumeJob({ job: { id, budget, usage, paused, issue } }: Props): ReactNode {
  function resume(values: Values): Promise<unknown> {
    const minutes = values.number("minutes");
    const more = { maxRuns: values.number("maxRuns"), maxTimeMs: minutes && Math.ceil(minutes * MINUTE_MS) };
    return api("POST /jobs/{id}/resume", { id, body: { ...budgetOf(values), ...more } });
  }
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
        <Button>
          <Play /> {label}
        </Button>
      }
      title={label}
      description={`Limits cover the whole job, which has used ${tokens(usage.tokens)}.`}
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

export function JobActions({ job }: { job: Job }): ReactNode {
  const { id } = job;
  const isAdmin = useRead("GET /me", {}).data?.role !== "member";
  if (!isOver(job.status)) {
    // A job that was started in a terminal and left there runs again only when someone takes it over.
    const isLeft = job.originatorId === null && job.runs.every(({ endedAt }) => endedAt !== null);
    const canResume = job.paused ? job.paused.kind !== "approval" : isLeft;
    return (
      <>
        {canResume && <ResumeJob job={job} />}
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
  const act = (): Promise<{ paths: string[] }> =>
    verb === "Apply"
      ? api("POST /jobs/{id}/apply", { id })
      : api("POST /jobs/{id}/undo", { id, body: { redo: verb === "Redo" } });
  return (
    <>
      {isAdmin && (
        <FormDialog
          trigger={<Button>{job.conversation ? `${verb} all` : verb}</Button>}
          title={`${verb} this job?`}
          description={CHECKOUT[verb]}
          verb={verb}
          submit={async () => tell(`${count((await act()).paths.length, "file")} changed.`)}
        />
      )}
      {!job.conversation && <ContinueJob job={job} />}
    </>
  );
}
