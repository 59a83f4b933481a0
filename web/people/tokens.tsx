import { Plus } from "lucide-react";
import type { ReactNode } from "react";
import type { User } from "../../src/server/wire";
import { api } from "../api/client";
import { useList } from "../api/queries";
import { DraftNotes, useDraft } from "../issue/draft";
import { CopyField } from "../shell/copy";
import { Button } from "../ui/actions";
import { FormDialog } from "../ui/dialog";
import { Rows, Tag } from "../ui/display";
import { Field } from "../ui/fields";
import { Section } from "../ui/page";
import { Empty, Loaded } from "../ui/states";
import { Ago } from "../ui/time";

const KINDS = { api: "API token", login: "unused link", browser: "signed-in browser", run: "run" };

export function Tokens({ users }: { users: User[] }): ReactNode {
  const draft = useDraft("token", { name: "" });
  const add = (
    <FormDialog
      trigger={
        <Button>
          <Plus /> New token
        </Button>
      }
      title="New token"
      description="It has your rights, for scripts and for --server."
      verb="Create"
      submit={() => draft.send((key) => api("POST /tokens", { body: draft.values }, key))}
      outcome={({ token }) => <CopyField label="Token" value={token} isSecret />}
    >
      <Field label="What is it for?" required {...draft.field("name")} />
      <DraftNotes draft={draft} />
    </FormDialog>
  );
  return (
    <Section title="Tokens" actions={add}>
      <Loaded query={useList("GET /tokens", {})}>
        {(tokens) => (
          <Rows items={tokens} empty={<Empty title="No tokens" />}>
            {({ id, name, kind, userId, createdAt }) => (
              <>
                <span className="flex min-w-0 flex-1 basis-72 items-center gap-2">
                  <span className="truncate font-medium">{name}</span>
                  <Tag>{KINDS[kind]}</Tag>
                </span>
                <span className="text-dim">{users.find((user) => user.id === userId)?.name}</span>
                <Ago at={createdAt} />
                <span className="-my-1 ml-auto">
                  <FormDialog
                    trigger={<Button look="quiet">Revoke</Button>}
                    title={`Revoke ${name}?`}
                    description="Whatever uses it stops working at once."
                    verb="Revoke"
                    submit={() => api("DELETE /tokens/{id}", { id })}
                  />
                </span>
              </>
            )}
          </Rows>
        )}
      </Loaded>
    </Section>
  );
}
