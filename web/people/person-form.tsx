import { Plus } from "lucide-react";
import type { ReactNode } from "react";
import type { Me, User } from "../../src/server/wire";
import { api } from "../api/client";
import { changedOf, type Draft, DraftNotes, useDraft } from "../issue/draft";
import { CopyField } from "../shell/copy";
import { Button } from "../ui/actions";
import { FormDialog } from "../ui/dialog";
import { Field, SelectField } from "../ui/fields";

const ROLES = ["member", "admin", "owner"] as const;

function personOf({ name, role }: Record<"name" | "role", string>): Pick<User, "name" | "role"> {
  return { name, role: role as User["role"] };
}

function PersonFields({ me, draft }: { me: Me; draft: Draft<"name" | "role"> }): ReactNode {
  const roles = ROLES.slice(0, ROLES.indexOf(me.role) + 1);
  return (
    <>
      <Field label="Name" required {...draft.field("name")} />
      <SelectField label="Role" options={roles.map((role) => [role, role])} {...draft.field("role")} />
      <DraftNotes draft={draft} />
    </>
  );
}

export function AddPerson({ me }: { me: Me }): ReactNode {
  const draft = useDraft("person", { name: "", role: "member" });
  return (
    <FormDialog
      trigger={
        <Button look="primary">
          <Plus /> Add person
        </Button>
      }
      title="Add a person"
      description="The token is for their scripts. To let them into this app, make them a sign-in link afterwards."
      verb="Add"
      submit={() => draft.send((key) => api("POST /users", { body: personOf(draft.values) }, key))}
      outcome={({ token }) => <CopyField label="Their first token" value={token} isSecret />}
    >
      <PersonFields me={me} draft={draft} />
    </FormDialog>
  );
}

export function EditPerson({ me, user: { id, name, role } }: { me: Me; user: User }): ReactNode {
  const draft = useDraft(id, { name, role });
  const body = { ...changedOf(draft, personOf(draft.values)), expected: changedOf(draft, personOf(draft.saved)) };
  return (
    <FormDialog
      trigger={<Button look="quiet">Edit</Button>}
      title={`Edit ${name}`}
      verb="Save"
      submit={() => draft.send(() => api("PATCH /users/{id}", { id, body }))}
    >
      <PersonFields me={me} draft={draft} />
    </FormDialog>
  );
}
