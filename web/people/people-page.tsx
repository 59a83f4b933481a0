import { Plus } from "lucide-react";
import type { ReactNode } from "react";
import type { Me, User } from "../../src/server/wire";
import { api } from "../api/client";
import { useList } from "../api/queries";
import { Button } from "../ui/actions";
import { Named } from "../ui/avatar";
import { FormDialog } from "../ui/dialog";
import { Rows, Tag } from "../ui/display";
import { Field, Secret, SelectField, type Values } from "../ui/fields";
import { Page, Section } from "../ui/page";
import { Loaded } from "../ui/states";
import { Tokens } from "./tokens";

const ROLES = ["member", "admin", "owner"] as const;

function PersonFields({ me, user }: { me: Me; user?: User }): ReactNode {
  const roles = ROLES.slice(0, ROLES.indexOf(me.role) + 1);
  return (
    <>
      <Field label="Name" name="name" required defaultValue={user?.name} />
      <SelectField label="Role" name="role" defaultValue={user?.role} options={roles.map((role) => [role, role])} />
    </>
  );
}

function personOf({ text }: Values): Pick<User, "name" | "role"> {
  return { name: text("name"), role: text("role") as User["role"] };
}

function PersonLine({ me, user }: { me: Me; user: User }): ReactNode {
  const { id, name } = user;
  return (
    <>
      <span className="flex min-w-0 flex-1 items-center gap-2">
        <Named who={user} />
        <Tag>{user.role}</Tag>
        {id === me.id && <Tag>you</Tag>}
      </span>
      <span className="-my-1 flex">
        {(user.canManage || id === me.id) && (
          <FormDialog
            trigger={<Button look="quiet">Sign-in link</Button>}
            title={`A sign-in link for ${name}`}
            description="It signs one browser in, within a day."
            verb="Make a link"
            submit={() => api("POST /login-links", { body: { userId: id } })}
            outcome={({ url }) => <Secret label="Link" value={url} />}
          />
        )}
        {user.canManage && (
          <FormDialog
            trigger={<Button look="quiet">Edit</Button>}
            title={`Edit ${name}`}
            verb="Save"
            submit={(values) => api("PATCH /users/{id}", { id, body: personOf(values) })}
          >
            <PersonFields me={me} user={user} />
          </FormDialog>
        )}
      </span>
    </>
  );
}

export function PeoplePage({ me }: { me: Me }): ReactNode {
  const add = me.role !== "member" && (
    <FormDialog
      trigger={
        <Button look="primary">
          <Plus /> Add person
        </Button>
      }
      title="Add a person"
      verb="Add"
      submit={(values) => api("POST /users", { body: personOf(values) })}
      outcome={({ token }) => <Secret label="Their first token" value={token} />}
    >
      <PersonFields me={me} />
    </FormDialog>
  );
  return (
    <Page title="People and tokens" width="max-w-4xl" actions={add}>
      <Loaded query={useList("GET /users", {})}>
        {(users) => (
          <>
            <Section title="People">
              <Rows items={users}>{(user) => <PersonLine me={me} user={user} />}</Rows>
            </Section>
            <Tokens users={users} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
