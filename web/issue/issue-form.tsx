import { Pencil, Plus } from "lucide-react";
import type { ReactNode } from "react";
import { navigate } from "wouter/use-browser-location";
import type { Issue } from "../../src/server/wire";
import { api } from "../api/client";
import { Button } from "../ui/actions";
import { FormDialog } from "../ui/dialog";
import { Checkbox, Field, TextField } from "../ui/fields";
import { useParam } from "../ui/page";
import { changeIssue } from "./controls";
import { changedOf, type Draft, DraftNotes, useDraft } from "./draft";
import { AssigneeField, assigneeOf } from "./parties";
import { ProjectChoice } from "./project";

type Name = "title" | "body" | "dependsOn";

function IssueFields({ field }: Pick<Draft<Name>, "field">): ReactNode {
  return (
    <>
      <Field label="Title" required maxLength={200} {...field("title")} />
      <TextField label="Description" rows={6} {...field("body")} />
      <Field label="Depends on" placeholder="#12, #14" {...field("dependsOn")} />
    </>
  );
}

function fieldsOf({ title, body, dependsOn }: Record<Name, string>): Pick<Issue, Name> {
  return { title, body: body.trim(), dependsOn: dependsOn.split(/[\s,]+/).filter(Boolean) };
}

export function NewIssue({ parent }: { parent?: Issue }): ReactNode {
  const [filter] = useParam("project");
  const draft = useDraft(`new issue ${parent?.id ?? ""}`, {
    title: "",
    body: "",
    dependsOn: "",
    project: "",
    assignee: "",
    backlog: "",
  });
  const { values } = draft;
  const project = values.project || filter;
  async function create(key: string): Promise<number> {
    const where = parent ? { parentId: parent.id } : { project: project || undefined };
    const status = values.backlog ? "backlog" : "todo";
    const assignee = assigneeOf(values.assignee);
    return (await api("POST /issues", { body: { ...fieldsOf(values), ...where, status, assignee } }, key)).number;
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
      submit={async () => navigate(`/issues/${await draft.send(create)}`)}
    >
      <IssueFields field={draft.field} />
      {!parent && <ProjectChoice {...draft.field("project")} value={project} />}
      <AssigneeField {...draft.field("assignee")} />
      <Checkbox
        label="Keep it in the backlog"
        checked={values.backlog !== ""}
        onChange={({ target }) => draft.set("backlog", target.checked ? "yes" : "")}
      />
      <DraftNotes draft={draft} />
    </FormDialog>
  );
}

export function EditIssue({ issue }: { issue: Issue }): ReactNode {
  const { id, title, body, dependsOn, dependencies } = issue;
  const draft = useDraft(`issue ${id}`, {
    title,
    body,
    dependsOn: dependencies.map(({ number }) => `#${number}`).join(", "),
  });
  const expected = changedOf(draft, { title, body, dependsOn });
  return (
    <FormDialog
      trigger={
        <Button>
          <Pencil /> Edit
        </Button>
      }
      title={`Edit #${issue.number}`}
      verb="Save"
      submit={() => draft.send(() => changeIssue(id, { ...changedOf(draft, fieldsOf(draft.values)), expected }))}
    >
      <IssueFields field={draft.field} />
      <DraftNotes draft={draft} labels={{ body: "description", dependsOn: "dependencies" }} />
    </FormDialog>
  );
}
