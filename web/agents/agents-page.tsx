import { Plus } from "lucide-react";
import type { ReactNode } from "react";
import type { Agent, Body } from "../../src/server/wire";
import { api } from "../api/client";
import { useList } from "../api/queries";
import { changedOf, DraftNotes, useDraft } from "../issue/draft";
import { ActionButton, Button } from "../ui/actions";
import { Named } from "../ui/avatar";
import { FormDialog } from "../ui/dialog";
import { Rows, Tag } from "../ui/display";
import { Checkbox, Field } from "../ui/fields";
import { Page } from "../ui/page";
import { Empty, Loaded } from "../ui/states";
import { Status } from "../ui/status";

type Fields = Record<"name" | "description" | "profile" | "visibility", string>;

function bodyOf({ name, description, profile, visibility }: Fields): Body<"POST /agents"> {
  return { name, description, profile: profile.trim() || null, visibility: visibility as Agent["visibility"] };
}

function AgentForm({ agent }: { agent?: Agent }): ReactNode {
  const { name = "", description = "", visibility = "workspace" } = agent ?? {};
  const draft = useDraft(agent?.id ?? "agent", { name, description, visibility, profile: agent?.profile ?? "" });
  function save(key: string): Promise<Agent> {
    const body = bodyOf(draft.values);
    if (!agent) return api("POST /agents", { body }, key);
    const expected = changedOf(draft, bodyOf(draft.saved));
    return api("PATCH /agents/{id}", { id: agent.id, body: { ...changedOf(draft, body), expected } });
  }
  const trigger = agent ? (
    <Button look="quiet">Edit</Button>
  ) : (
    <Button look="primary">
      <Plus /> New agent
    </Button>
  );
  return (
    <FormDialog
      trigger={trigger}
      title={agent ? "Edit agent" : "New agent"}
      verb={agent ? "Save" : "Create"}
      submit={() => draft.send(save)}
    >
      <Field label="Name" required {...draft.field("name")} />
      <Field label="Description" {...draft.field("description")} />
      <Field
        label="Profile"
        {...draft.field("profile")}
        hint="Sets its model, tools and permissions. Leave it blank for the default."
      />
      <Checkbox
        label="Private: it runs only for its owner and for admins"
        checked={draft.values.visibility === "private"}
        onChange={({ target }) => draft.set("visibility", target.checked ? "private" : "workspace")}
      />
      <DraftNotes draft={draft} />
    </FormDialog>
  );
}

function AgentLine({ agent }: { agent: Agent }): ReactNode {
  const { id, archived } = agent;
  return (
    <>
      <div className="min-w-0 flex-1 basis-64">
        <p className="flex items-center gap-2">
          <Named who={{ type: "agent", name: agent.name }} />
          {agent.profile && <Tag title="Profile">{agent.profile}</Tag>}
          {agent.visibility === "private" && <Tag>private</Tag>}
        </p>
        {agent.description && <p className="pl-6.5 text-dim">{agent.description}</p>}
      </div>
      <Status state={agent.status} className="w-20 max-sm:mr-auto max-sm:ml-6.5" />
      {agent.canManage && (
        <span className="flex">
          <AgentForm agent={agent} />
          <ActionButton look="quiet" act={() => api("PATCH /agents/{id}", { id, body: { archived: !archived } })}>
            {archived ? "Restore" : "Archive"}
          </ActionButton>
        </span>
      )}
    </>
  );
}

export function AgentsPage(): ReactNode {
  const empty = (
    <Empty title="No agents yet">
      An agent is a named profile that you can assign issues to, mention, and put in a squad.
    </Empty>
  );
  return (
    <Page title="Agents" width="max-w-4xl" actions={<AgentForm />}>
      <Loaded query={useList("GET /agents", { query: { archived: true } })}>
        {(agents) => (
          <Rows items={agents} empty={empty}>
            {(agent) => <AgentLine agent={agent} />}
          </Rows>
        )}
      </Loaded>
    </Page>
  );
}
