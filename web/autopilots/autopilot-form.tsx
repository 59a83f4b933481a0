import { Pencil, Plus } from "lucide-react";
import type { ReactNode } from "react";
import { navigate } from "wouter/use-browser-location";
import type { Autopilot } from "../../src/server/wire";
import { api } from "../api/client";
import { keyOf, partyOf, useParties } from "../issue/parties";
import { ProjectField } from "../jobs/project-fields";
import { Button } from "../ui/actions";
import { FormDialog } from "../ui/dialog";
import { Field, SelectField, TextField, type Values } from "../ui/fields";

/** Edits the autopilot, or without one makes a new one. */
export function AutopilotForm({ rule }: { rule?: Autopilot }): ReactNode {
  const parties = useParties(["squad", "agent"], rule?.assignee);
  async function save({ text, given }: Values): Promise<void> {
    const body = {
      ...{ name: text("name"), title: given("title"), body: text("body") },
      ...{ cron: given("cron") ?? null, timeZone: given("timeZone") },
      assignee: partyOf<"agent" | "squad">(text("assignee")),
    };
    const { id } = await (rule
      ? api("PATCH /autopilots/{id}", { id: rule.id, body })
      : api("POST /autopilots", { body: { ...body, project: given("project") } }));
    navigate(`/autopilots/${id}`, { replace: rule !== undefined });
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
      submit={save}
    >
      <Field label="Name" name="name" required defaultValue={rule?.name} />
      <SelectField
        label="Assignee"
        name="assignee"
        required
        options={parties}
        defaultValue={rule && keyOf(rule.assignee)}
      />
      {!rule && <ProjectField />}
      <Field label="Title of each issue" name="title" defaultValue={rule?.title} />
      <TextField label="Description of each issue" name="body" defaultValue={rule?.body} />
      <div className="grid grid-cols-2 gap-3">
        <Field
          label="Schedule"
          name="cron"
          placeholder="0 9 * * 1"
          defaultValue={rule?.cron ?? ""}
          hint="Cron. Blank for none."
        />
        <Field
          label="Time zone"
          name="timeZone"
          defaultValue={rule?.timeZone ?? Intl.DateTimeFormat().resolvedOptions().timeZone}
        />
      </div>
    </FormDialog>
  );
}
