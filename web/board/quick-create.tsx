import { Zap } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { api } from "../api/client";
import { useList, useRead } from "../api/queries";
import { DraftNotes, useDraft } from "../issue/draft";
import { ProjectChoice } from "../issue/project";
import { Button } from "../ui/actions";
import { FormDialog } from "../ui/dialog";
import { Field, SelectField } from "../ui/fields";
import { useParam } from "../ui/page";
import { Loaded } from "../ui/states";

function Progress({ jobId }: { jobId: string }): ReactNode {
  return (
    <Loaded query={useRead("GET /issue-jobs/{id}", { id: jobId })}>
      {({ issueId, agentName, endedAt }) => (
        <p role="status">
          {agentName} {issueId ? "wrote the issue." : endedAt ? "wrote no issue." : "is writing the issue…"}{" "}
          <Link href={issueId ? `/issues/${issueId}` : `/jobs/${jobId}`} className="text-busy underline">
            {issueId ? "Open it" : "See its job"}
          </Link>
        </p>
      )}
    </Loaded>
  );
}

export function QuickCreate(): ReactNode {
  const squads = (useList("GET /squads", {}).data ?? []).filter(({ canInvoke }) => canInvoke);
  const [filter] = useParam("project");
  const draft = useDraft("quick create", { text: "", squad: "", project: "" });
  const project = draft.values.project || filter;
  if (squads.length === 0) return null;
  return (
    <FormDialog
      trigger={
        <Button>
          <Zap /> Quick create
        </Button>
      }
      title="Quick create"
      description="Say it in a sentence. The squad's leader writes the issue, and the squad takes it on."
      verb="Create"
      submit={({ text }) => {
        const body = { text: text("text"), squadId: text("squad"), project: project || undefined };
        return draft.send((key) => api("POST /issues/quick", { body }, key));
      }}
      outcome={({ jobId }) => <Progress jobId={jobId} />}
    >
      <Field label="What is needed?" required {...draft.field("text")} />
      <SelectField label="Squad" options={squads.map(({ id, name }) => [id, name])} {...draft.field("squad")} />
      <ProjectChoice {...draft.field("project")} value={project} />
      <DraftNotes draft={draft} />
    </FormDialog>
  );
}
