import { Pencil, Plus } from "lucide-react";
import type { ReactNode } from "react";
import { navigate } from "wouter/use-browser-location";
import type { Squad } from "../../src/server/wire";
import { api } from "../api/client";
import { keyOf, partyOf, useParties } from "../issue/parties";
import { Button } from "../ui/actions";
import { FormDialog } from "../ui/dialog";
import { Field, SelectField, TextField, type Values } from "../ui/fields";

/** Edits the squad, or without one makes a new one. */
export function SquadForm({ squad }: { squad?: Squad }): ReactNode {
  const agents = useParties(["agent"], squad?.leader);
  async function save({ text, given }: Values): Promise<void> {
    const texts = { name: text("name"), description: text("description"), instructions: text("instructions") };
    const body = { ...texts, leaderId: partyOf(text("leader")).id, avatar: given("avatar") ?? null };
    const { id } = await (squad ? api("PATCH /squads/{id}", { id: squad.id, body }) : api("POST /squads", { body }));
    navigate(`/squads/${id}`, { replace: squad !== undefined });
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
      submit={save}
    >
      <div className="grid grid-cols-[1fr_6rem] gap-3">
        <Field label="Name" name="name" required defaultValue={squad?.name} />
        <Field label="Emoji" name="avatar" defaultValue={squad?.avatar ?? ""} />
      </div>
      <SelectField
        label="Leader"
        name="leader"
        required
        options={agents}
        defaultValue={squad && keyOf(squad.leader)}
        hint={
          agents.length > 0
            ? "It delegates, and writes no files."
            : "A leader is an agent. Make one under Agents first."
        }
      />
      <Field label="Description" name="description" defaultValue={squad?.description} />
      <TextField
        label="Instructions"
        name="instructions"
        defaultValue={squad?.instructions}
        hint="The leader reads these each time it is woken."
      />
    </FormDialog>
  );
}
