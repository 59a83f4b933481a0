import { Pencil, Plus } from "lucide-react";
import type { ReactNode } from "react";
import { navigate } from "wouter/use-browser-location";
import type { Autopilot, Body } from "../../src/server/wire";
import { api } from "../api/client";
import { changedOf, DraftNotes, useDraft } from "../issue/draft";
import { keyOf, partyOf, useParties } from "../issue/parties";
import { ProjectChoice } from "../issue/project";
import { Button } from "../ui/actions";
import { FormDialog } from "../ui/dialog";
import { Field, SelectField, TextField } from "../ui/fields";

const LABELS = { body: "description", cron: "schedule", timeZone: "time zone" };

type Fields = Record<"name" | "assignee" | "project" | "title" | "body" | "cron" | "timeZone" | "label", string>;

function fieldsOf(rule?: Autopilot): Fields {
  const { name = "", title = "", body = "", timeZone = Intl.DateTimeFormat().resolvedOptions().timeZone } = rule ?? {};
  return {
    name,
    title,
    body,
    timeZone,
    cron: rule?.cron ?? "",
    label: rule?.label ?? "",
    assignee: keyOf(rule?.assignee),
    project: "",
  };
}

function bodyOf({ name, title, body, cron, timeZone, label, assignee }: Fields): Body<"POST /autopilots"> {
  return {
    ...{ name, title: title.trim() || undefined, body, timeZone, cron: cron.trim() || null },
    label: label.trim() || null,
    assignee: partyOf<"agent" | "squad">(assignee),
  };
}

/** Edits the autopilot, or without one makes a new one. */
export function AutopilotForm({ rule }: { rule?: Autopilot }): ReactNode {
  const parties = useParties(["squad", "agent"], rule?.assignee);
  const draft = useDraft(rule?.id ?? "autopilot", fieldsOf(rule));
  async function save(key: string): Promise<void> {
    const body = bodyOf(draft.values);
    if (rule) {
      const expected = changedOf(draft, bodyOf(draft.saved));
      await api("PATCH /autopilots/{id}", { id: rule.id, body: { ...changedOf(draft, body), expected } });
    } else {
      const project = draft.values.project || undefined;
      navigate(`/autopilots/${(await api("POST /autopilots", { body: { ...body, project } }, key)).id}`);
    }
  }
  const trigger = rule ? (
    <Button>
      <Pencil /> Edit
    </Button>
  ) : (
    <Button look="primary">
      <Plus /> New autopilot
    </Button>
  );
  return (
    <FormDialog
      trigger={trigger}
      title={rule ? "Edit autopilot" : "New autopilot"}
      verb={rule ? "Save" : "Create"}
      submit={() => draft.send(save)}
    >
      <Field label="Name" required {...draft.field("name")} />
      <SelectField
        label="Assignee"
        required
        options={[["", "Choose an agent or a squad"], ...parties]}
        hint={parties.length === 0 ? "There are none yet. Create one under Agents first." : undefined}
        {...draft.field("assignee")}
      />
      {!rule && <ProjectChoice {...draft.field("project")} />}
      <Field
        label="Title of each issue"
        required={rule !== undefined}
        placeholder={draft.values.name}
        {...draft.field("title")}
      />
      <TextField label="Description of each issue" {...draft.field("body")} />
      <div className="grid grid-cols-2 gap-3">
        <Field label="Schedule" placeholder="0 9 * * 1" hint="Cron. Blank for none." {...draft.field("cron")} />
        <Field label="Time zone" required {...draft.field("timeZone")} />
      </div>
      <Field
        label="Label on the forge"
        hint="Each open issue to which a writer gives it is taken in, and becomes a pull request. Blank for none."
        {...draft.field("label")}
      />
      <DraftNotes
        draft={draft}
        labels={LABELS}
        show={(name) => (name === "assignee" ? rule?.assignee.name : undefined)}
      />
    </FormDialog>
  );
}
