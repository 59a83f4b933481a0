import { Pencil, Plus } from "lucide-react";
import type { ReactNode } from "react";
import { navigate } from "wouter/use-browser-location";
import type { Issue } from "../../src/server/wire";
import { api } from "../api/client";
import { ProjectField } from "../jobs/project-fields";
import { Button } from "../ui/actions";
import { FormDialog } from "../ui/dialog";
import { Checkbox, Field, TextField, type Values } from "../ui/fields";
import { changeIssue } from "./controls";
import { AssigneeField, assigneeOf } from "./parties";

function IssueFields({ issue }: { issue?: Issue }): ReactNode {
  return (
    <>
      <Field label="Title" name="title" required defaultValue={issue?.title} />
      <TextField label="Description" name="body" rows={6} defaultValue={issue?.body} />
      <Field
        label="Depends on"
        name="dependsOn"
        placeholder="#12, #14"
        defaultValue={issue?.dependencies.map(({ number }) => `#${number}`).join(", ")}
      />
    </>
  );
}

function fieldsOf({ text }: Values): { title: string; body: string; dependsOn: string[] } {
  return {
    title: text("title"),
    body: text("body"),
    dependsOn: text("dependsOn")
      .split(/[\s,]+/)
      .filter(Boolean),
  };
}

export function NewIssue({ parent }: { parent?: Issue }): ReactNode {
  async function create(values: Values): Promise<void> {
    const where = { parentId: parent?.id, project: values.given("project") };
    const status = values.given("backlog") ? "backlog" : "todo";
    const { number } = await api("POST /issues", {
      body: { ...fieldsOf(values), ...where, status, assignee: assigneeOf(values) },
    });
    navigate(`/issues/${number}`);
  }
  const title = parent ? "New sub-issue" : "New issue";
  return (
    <FormDialog
      trigger={
        <Button look={parent ? undefined : "primary"}>
          <Plus /> {title}
        </Button>
      }
      title={title}
      verb="Create"
      submit={create}
    >
      <IssueFields />
      {!parent && <ProjectField />}
      <AssigneeField />
      <Checkbox label="Keep it in the backlog" name="backlog" />
    </FormDialog>
  );
}

export function EditIssue({ issue }: { issue: Issue }): ReactNode {
  return (
    <FormDialog
      trigger={
        <Button>
          <Pencil /> Edit
        </Button>
      }
      title={`Edit #${issue.number}`}
      verb="Save"
      submit={(values) => changeIssue(issue.id, fieldsOf(values))}
    >
      <IssueFields issue={issue} />
    </FormDialog>
  );
}
