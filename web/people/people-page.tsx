import type { ReactNode } from "react";
import type { Me, User } from "../../src/server/wire";
import { api } from "../api/client";
import { useList } from "../api/queries";
import { CopyField } from "../shell/copy";
import { Button } from "../ui/actions";
import { Named } from "../ui/avatar";
import { FormDialog } from "../ui/dialog";
import { Rows, Tag } from "../ui/display";
import { some } from "../ui/format";
import { Page, Section } from "../ui/page";
import { Loaded } from "../ui/states";
import { AddPerson, EditPerson } from "./person-form";
import { Tokens } from "./tokens";

function TheirAutopilots({ user }: { user: User }): ReactNode {
  const rules = useList("GET /autopilots", {}).data ?? [];
  const names = rules.filter(({ ownerId }) => ownerId === user.id).map(({ name }) => name);
  if (names.length === 0) return null;
  return (
    <p>
      {user.disabled
        ? "These autopilots are theirs, and will run again"
        : "These autopilots stop until someone takes them over"}
      : {some(names, 10)}.
    </p>
  );
}

/** Each has a dialog of its own, so that one which is open never turns into its opposite. */
function Access({ user }: { user: User }): ReactNode {
  const { id, name, disabled } = user;
  const verb = disabled ? "Enable" : "Disable";
  return (
    <FormDialog
      key={verb}
      trigger={<Button look="quiet">{verb}</Button>}
      title={`${verb} ${name}?`}
      description={
        disabled
          ? "Their old tokens stay revoked, so make them a sign-in link afterwards."
          : "Their tokens and signed-in browsers stop working at once. Their history keeps their name."
      }
      verb={verb}
      submit={() => api("PATCH /users/{id}", { id, body: { disabled: !disabled } })}
    >
      <TheirAutopilots user={user} />
    </FormDialog>
  );
}

function PersonLine({ me, user }: { me: Me; user: User }): ReactNode {
  const { id, name, disabled, canManage } = user;
  return (
    <>
      <span className="flex min-w-0 flex-1 basis-56 items-center gap-2">
        <Named who={user} />
        <Tag>{user.role}</Tag>
        {id === me.id && <Tag>you</Tag>}
        {disabled && <Tag>disabled</Tag>}
      </span>
      <span className="-my-1 flex empty:hidden max-sm:ml-5">
        {!disabled && (canManage || id === me.id) && (
          <FormDialog
            trigger={<Button look="quiet">Sign-in link</Button>}
            title={`A sign-in link for ${name}`}
            description="It signs one browser in, within a day. It is safe from a chat program's preview."
            verb="Make a link"
            submit={() => api("POST /login-links", { body: { userId: id } })}
            outcome={({ url }) => <CopyField label="Link" value={url} isSecret />}
          />
        )}
        {canManage && <EditPerson me={me} user={user} />}
        {canManage && id !== me.id && <Access user={user} />}
      </span>
    </>
  );
}

export function PeoplePage({ me }: { me: Me }): ReactNode {
  return (
    <Page title="People and tokens" width="max-w-4xl" actions={me.role !== "member" && <AddPerson me={me} />}>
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
