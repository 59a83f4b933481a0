import { Plus, X } from "lucide-react";
import type { ReactNode } from "react";
import type { Squad } from "../../src/server/wire";
import { api } from "../api/client";
import { useList, useRead } from "../api/queries";
import { IssueLine } from "../issue/controls";
import { keyOf, partyOf, useParties } from "../issue/parties";
import { ActionButton, Button } from "../ui/actions";
import { Named } from "../ui/avatar";
import { FormDialog } from "../ui/dialog";
import { Rows } from "../ui/display";
import { Field, SelectField, type Values } from "../ui/fields";
import { Markdown } from "../ui/markdown";
import { Page, Section } from "../ui/page";
import { Empty, Loaded } from "../ui/states";
import { Status } from "../ui/status";
import { Ago } from "../ui/time";
import { SquadForm } from "./squad-form";

const RECENT = 20;

function AddMember({ squad }: { squad: Squad }): ReactNode {
  const parties = useParties(["agent", "user"]).filter(([key]) => key !== keyOf(squad.leader));
  function add({ text }: Values): Promise<unknown> {
    const { type, id: memberId } = partyOf<"agent" | "user">(text("member"));
    return api("PUT /squads/{id}/members/{memberId}", { id: squad.id, memberId, body: { type, role: text("role") } });
  }
  return (
    <FormDialog
      trigger={
        <Button>
          <Plus /> Add member
        </Button>
      }
      title="Add a member"
      description="Pick someone who is in the squad already to change their role."
      verb="Add"
      submit={add}
    >
      <SelectField label="Member" name="member" required options={parties} />
      <Field label="Role" name="role" hint="The leader picks members by their role." />
    </FormDialog>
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
                <span className="-my-1 w-7">
                  {member !== leader && (
                    <ActionButton
                      look="quiet"
                      aria-label={`Remove ${member.name}`}
                      act={() => api("DELETE /squads/{id}/members/{memberId}", { id, memberId: member.id })}
                    >
                      <X />
                    </ActionButton>
                  )}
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
        description={`Its issues and autopilots go to ${squad.leader.name}. This cannot be undone.`}
        verb="Archive"
        submit={() => api("POST /squads/{id}/archive", { id })}
      />
      <SquadForm squad={squad} />
    </>
  );
  return (
    <Page title={squad?.name ?? "Squad"} trail={[["/squads", "Squads"]]} width="max-w-4xl" actions={actions}>
      <Loaded query={query}>{(loaded) => <Body squad={loaded} />}</Loaded>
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
