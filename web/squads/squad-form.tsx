import { Pencil, Plus } from "lucide-react";
import type { ReactNode } from "react";
import { navigate } from "wouter/use-browser-location";
import type { Squad } from "../../src/server/wire";
import { api } from "../api/client";
import { changedOf, DraftNotes, useDraft } from "../issue/draft";
import { keyOf, partyOf, useParties } from "../issue/parties";
import { Button } from "../ui/actions";
import { FormDialog } from "../ui/dialog";
import { Field, SelectField, TextField } from "../ui/fields";

/** Edits the squad, or without one makes a new one. */
export function SquadForm({ squad }: { squad?: Squad }): ReactNode {
  const agents = useParties(["agent"], squad?.leader);
  const { name = "", description = "", instructions = "", avatar = null, leaderId } = squad ?? {};
  const texts = { name, description, instructions };
  const draft = useDraft(`squad ${squad?.id ?? ""}`, {
    ...texts,
    avatar: avatar ?? "",
    leaderId: keyOf(squad?.leader),
  });
  async function save(key: string): Promise<Squad> {
    const { values } = draft;
    const body = { ...values, leaderId: partyOf(values.leaderId).id, avatar: values.avatar.trim() || null };
    if (!squad) return api("POST /squads", { body }, key);
    const expected = changedOf(draft, { ...texts, avatar, leaderId });
    return api("PATCH /squads/{id}", { id: squad.id, body: { ...changedOf(draft, body), expected } });
  }
  const trigger = squad ? (
    <Button>
      <Pencil /> Edit
    </Button>
  ) : (
    <Button look="primary">
      <Plus /> New squad
    </Button>
  );
  return (
    <FormDialog
      trigger={trigger}
      title={squad ? "Edit squad" : "New squad"}
      verb={squad ? "Save" : "Create"}
      submit={async () => navigate(`/squads/${(await draft.send(save)).id}`, { replace: squad !== undefined })}
    >
      <div className="grid grid-cols-[1fr_6rem] gap-3">
        <Field label="Name" required {...draft.field("name")} />
        <Field label="Emoji" {...draft.field("avatar")} />
      </div>
      <SelectField
        label="Leader"
        required
        options={squad ? agents : [["", "Choose an agent"], ...agents]}
        {...draft.field("leaderId")}
        hint={
          agents.length > 0
            ? "It delegates, and writes no files. A leader that you replace stays on as a member."
            : "A leader is an agent. Make one under Agents first."
        }
      />
      <Field label="Description" {...draft.field("description")} />
      <TextField
        label="Instructions"
        {...draft.field("instructions")}
        hint="The leader reads these each time it is woken."
      />
      <DraftNotes
        draft={draft}
        labels={{ leaderId: "leader", avatar: "emoji" }}
        show={(field) => (field === "leaderId" ? squad?.leader.name : undefined)}
      />
    </FormDialog>
  );
}
