import { Pencil, Plus } from "lucide-react";
import type { ReactNode } from "react";
import { navigate } from "wouter/use-browser-location";
import { api } from "../api/client";
import type { Issue } from "../api/schema";
import { BudgetFields, budgetOf } from "../jobs/budget-fields";
import { ProjectField } from "../jobs/project-fields";
import { Button } from "../ui/button";
import { Checkbox, Field, SelectField, TextField, type Values } from "../ui/fields";
import { FormDialog } from "../ui/form-dialog";
import { keyOf, partyOf, useParties } from "./parties";
import { changeIssue } from "./triggers";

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

function AssigneeField({ issue }: { issue?: Issue }): ReactNode {
  const parties = useParties(["squad", "agent", "user"], issue?.assignee);
  return (
    <SelectField
      label="Assignee"
      name="assignee"
      defaultValue={keyOf(issue?.assignee)}
      options={[["", "Nobody"], ...parties]}
      hint="An agent or a squad starts work at once, unless the issue is in the backlog."
    />
  );
}

function assigneeOf({ text }: Values): ReturnType<typeof partyOf> | null {
  return text("assignee") ? partyOf(text("assignee")) : null;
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

export function IssueBudget({ issue, children }: { issue: Issue; children: ReactNode }): ReactNode {
  return (
    <FormDialog
      trigger={<Button>{children}</Button>}
      title={`Budget of #${issue.number}`}
      description="It covers every job on this issue and on its sub-issues."
      verb="Save"
      submit={(values) => changeIssue(issue.id, { budget: budgetOf(values) })}
    >
      <BudgetFields budget={issue.budget} />
    </FormDialog>
  );
}

export function Assign({ issue, children }: { issue: Issue; children: ReactNode }): ReactNode {
  return (
    <FormDialog
      trigger={<Button>{children}</Button>}
      title={`Assign #${issue.number}`}
      verb="Assign"
      submit={(values) => changeIssue(issue.id, { assignee: assigneeOf(values) })}
    >
      <AssigneeField issue={issue} />
    </FormDialog>
  );
}
