import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Approval, JobListing } from "../../src/server/wire";
import { api } from "../api/client";
import { PickAnswers } from "../attempts/pick-answers";
import { ProjectTag } from "../jobs/project-fields";
import { Button } from "../ui/actions";
import { FormDialog } from "../ui/dialog";
import { TextField } from "../ui/fields";
import { firstLine, plain } from "../ui/format";
import { Markdown } from "../ui/markdown";
import { Arguments, fieldsOf } from "../ui/output";
import { Status } from "../ui/status";
import { SteadyButton } from "../ui/steady-button";
import { Ago } from "../ui/time";

interface ApprovalProps {
  job: Pick<JobListing, "id" | "goal" | "canManage" | "projectId" | "dir">;
  approval: Approval;
  namesJob?: boolean;
}

function Answers({
  job: { id },
  approval: { id: approvalId, member, tool, args, reason, like },
}: ApprovalProps): ReactNode {
  const approve = (always: boolean): Promise<unknown> =>
    api("POST /jobs/{id}/approvals/{approvalId}/approve", { id, approvalId, body: { always } });
  const isQuestion = tool === "ask_user";
  const refuse = isQuestion ? "Decline" : "Deny";
  return (
    <div className="flex flex-wrap gap-2">
      {isQuestion ? (
        <FormDialog
          trigger={<Button look="primary">Answer</Button>}
          title={`Answer ${member}`}
          about={approvalId}
          verb="Send"
          submit={({ text }) =>
            api("POST /jobs/{id}/messages", { id, body: { to: member, text: text("text"), answers: approvalId } })
          }
        >
          <Markdown text={reason} />
          <TextField label="Answer" name="text" required />
        </FormDialog>
      ) : (
        <SteadyButton look="primary" act={() => approve(false)}>
          Approve
        </SteadyButton>
      )}
      <FormDialog
        trigger={<Button>{refuse}</Button>}
        title={`${refuse} ${member}'s request`}
        about={approvalId}
        verb={refuse}
        submit={({ given }) =>
          api("POST /jobs/{id}/approvals/{approvalId}/deny", { id, approvalId, body: { reason: given("reason") } })
        }
      >
        {tool !== "propose_plan" && <Arguments args={args} />}
        <TextField label="Reason" name="reason" rows={2} hint={`${member} reads this, and goes on.`} />
      </FormDialog>
      {like.length > 0 && (
        <FormDialog
          trigger={<Button look="quiet">Always allow…</Button>}
          title="Allow calls like this one"
          description="For the rest of this job, calls that match these rules do not ask."
          verb="Allow"
          submit={() => approve(true)}
        >
          <Arguments args={{ rules: like.join("\n") }} />
        </FormDialog>
      )}
    </div>
  );
}

/** A question and a plan are written to be read. Any other call is shown exactly. */
function proseOf(tool: string, args: unknown): { verb: string; text?: string } | undefined {
  const { question, plan } = fieldsOf(args) as { question?: string; plan?: string };
  if (tool === "pick") return { verb: "has attempts for you to pick from" };
  if (tool === "ask_user") return { verb: "asks you", text: question };
  return tool === "propose_plan" ? { verb: "proposes a plan", text: plan } : undefined;
}

export function ApprovalCard({ job, approval, namesJob }: ApprovalProps): ReactNode {
  const { member, tool, args, reason, choices, deniedBefore, createdAt } = approval;
  const Buttons = choices ? PickAnswers : Answers;
  const prose = proseOf(tool, args);
  return (
    <article className="card flex flex-col gap-2.5 border-warn/40 p-3">
      <div className="flex flex-wrap items-center gap-x-2">
        <Status bare state="paused" />
        <p className="min-w-0 font-medium">
          {choices ? "The job" : member} {prose?.verb ?? `asks to use ${tool}`}
        </p>
        {namesJob && (
          <Link
            href={`/jobs/${job.id}`}
            className="min-w-0 truncate text-dim hover:underline max-sm:order-last max-sm:w-full sm:flex-1"
          >
            {firstLine(job.goal)}
          </Link>
        )}
        {namesJob && <ProjectTag job={job} />}
        <Ago at={createdAt} className="ml-auto" />
      </div>
      {prose ? <Markdown text={prose.text ?? reason} /> : <Arguments args={args} />}
      {deniedBefore !== null && <p className="text-bad">Denied before: {deniedBefore || "no reason was given"}</p>}
      <div className="flex flex-wrap items-center justify-between gap-2">
        {job.canManage ? (
          <Buttons job={job} approval={approval} />
        ) : (
          <p>Whoever started the job, or an admin, can answer.</p>
        )}
        {tool !== "ask_user" && !choices && <p className="min-w-0 text-dim">{plain(reason)}</p>}
      </div>
    </article>
  );
}
