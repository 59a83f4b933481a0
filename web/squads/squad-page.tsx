import { Pencil, Plus, X } from "lucide-react";
import type { ReactNode } from "react";
import type { Squad } from "../../src/server/wire";
import { api } from "../api/client";
import { useList, useRead } from "../api/queries";
import { IssueLine } from "../issue/controls";
import { DraftNotes, useDraft } from "../issue/draft";
import { keyOf, partyOf, useParties } from "../issue/parties";
import { ActionButton, Button } from "../ui/actions";
import { Named } from "../ui/avatar";
import { FormDialog } from "../ui/dialog";
import { Rows } from "../ui/display";
import { Field, SelectField } from "../ui/fields";
import { Markdown } from "../ui/markdown";
import { Page, Section } from "../ui/page";
import { Empty, Loaded } from "../ui/states";
import { Status } from "../ui/status";
import { Ago } from "../ui/time";
import { SquadForm } from "./squad-form";

const RECENT = 20;

const ROLE_HINT = "The leader picks members by their role.";

function AddMember({ squad }: { squad: Squad }): ReactNode {
  const present = rosterOf(squad).map(keyOf);
  const parties = useParties(["agent", "user"]).filter(([key]) => !present.includes(key));
  const draft = useDraft(`member of ${squad.id}`, { member: "", role: "" });
  function add(): Promise<unknown> {
    const { type, id: memberId } = partyOf<"agent" | "user">(draft.values.member);
    const role = draft.values.role.trim() || undefined;
    return api("PUT /squads/{id}/members/{memberId}", { id: squad.id, memberId, body: { type, role } });
  }
  return (
    <FormDialog
      trigger={
        <Button>
          <Plus /> Add member
        </Button>
      }
      title="Add a member"
      description={
        parties.length === 0 ? "Everyone is in this squad already. Make another agent under Agents." : undefined
      }
      verb="Add"
      submit={() => draft.send(add)}
    >
      <SelectField label="Member" required options={[["", "Choose someone"], ...parties]} {...draft.field("member")} />
      <Field label="Role" hint={ROLE_HINT} {...draft.field("role")} />
    </FormDialog>
  );
}

function MemberActions({ squad: { id }, member }: { squad: Squad; member: SquadMember }): ReactNode {
  const { type, id: memberId, name, role } = member;
  const draft = useDraft(`role of ${memberId} in ${id}`, { role });
  const body = { type, role: draft.values.role.trim() };
  return (
    <>
      <FormDialog
        trigger={
          <Button look="quiet" aria-label={`Change the role of ${name}`}>
            <Pencil />
          </Button>
        }
        title={`The role of ${name}`}
        verb="Save"
        submit={() => draft.send(() => api("PUT /squads/{id}/members/{memberId}", { id, memberId, body }))}
      >
        <Field label="Role" hint={ROLE_HINT} {...draft.field("role")} />
        <DraftNotes draft={draft} />
      </FormDialog>
      <ActionButton
        look="quiet"
        aria-label={`Remove ${name}`}
        act={() => api("DELETE /squads/{id}/members/{memberId}", { id, memberId })}
      >
        <X />
      </ActionButton>
    </>
  );
}

function Body({ squad }: { squad: Squad }): ReactNode {
  const { id, leader } = squad;
  const canChange = squad.canManage && !squad.archived;
  const issues = useList("GET /issues", { query: { assigneeId: id } }, RECENT);
  return (
    <>
      {squad.archived && <Status state="archived" />}
      {squad.description && <p className="text-dim">{squad.description}</p>}
      <Section title="Members" actions={canChange && <AddMember squad={squad} />}>
        <Rows items={rosterOf(squad)}>
          {(member) => (
            <>
              <MemberLine member={member} />
              {canChange && (
                <span className="-my-1 flex w-16 justify-end">
                  {member !== leader && <MemberActions squad={squad} member={member} />}{" "}
                </span>
              )}
            </>
          )}
        </Rows>
      </Section>
      {squad.instructions && (
        <Section title="Instructions">
          <Markdown text={squad.instructions} />
        </Section>
      )}
      <Section title="Newest issues">
        <Loaded query={issues}>
          {(items) => (
            <Rows items={items} empty={<Empty title="No issue is assigned to this squad" />}>
              {(issue) => (
                <>
                  <IssueLine issue={issue} />
                  <Ago at={issue.updatedAt} />
                </>
              )}
            </Rows>
          )}
        </Loaded>
      </Section>
    </>
  );
}

export function SquadPage({ id }: { id: string }): ReactNode {
  const query = useRead("GET /squads/{id}", { id });
  const squad = query.data;
  const actions = squad?.canManage && !squad.archived && (
    <>
      <FormDialog
        trigger={<Button>Archive</Button>}
        title={`Archive ${squad.name}?`}
        description={`Its issues and autopilots go to ${squad.leader.name}, and so do the results of work that is under way. This cannot be undone.`}
        verb="Archive"
        submit={() => api("POST /squads/{id}/archive", { id })}
      />
      <SquadForm key={squad.id} squad={squad} />
    </>
  );
  return (
    <Page title={squad?.name ?? "Squad"} trail={[["/squads", "Squads"]]} width="max-w-4xl" actions={actions}>
      <Loaded query={query}>{(loaded) => <Body key={loaded.id} squad={loaded} />}</Loaded>
    </Page>
  );
}

type SquadMember = Squad["leader"];

export function rosterOf({ leader, members }: Squad): SquadMember[] {
  return [leader, ...members.filter(({ id }) => id !== leader.id)];
}

export function MemberLine({ member }: { member: SquadMember }): ReactNode {
  return (
    <span className="flex min-w-0 flex-1 items-center gap-2">
      <Named who={member} />
      <span className="min-w-12 flex-1 truncate text-dim">{member.role}</span>
      {member.status && <Status state={member.status} />}
    </span>
  );
}
