import type { ReactNode } from "react";
import { Link } from "wouter";
import { useList } from "../api/queries";
import { Avatar } from "../ui/avatar";
import { Page } from "../ui/page";
import { Empty, Loaded } from "../ui/states";
import { SquadForm } from "./squad-form";
import { MemberLine, rosterOf } from "./squad-page";

export function SquadsPage(): ReactNode {
  return (
    <Page title="Squads" width="max-w-4xl" actions={<SquadForm />}>
      <Loaded query={useList("GET /squads", {})}>
        {(squads) =>
          squads.length === 0 ? (
            <Empty title="No squads yet">
              A squad is a standing group. Give it an issue, and its leader decides who does what. Make its agents
              first.
            </Empty>
          ) : (
            <div className="grid grid-cols-1 items-start gap-4 lg:grid-cols-2">
              {squads.map((squad) => (
                <article key={squad.id} className="card">
                  <div className="border-b p-3">
                    <h2 className="flex items-center gap-2">
                      <Avatar {...squad} type="squad" />
                      <Link href={`/squads/${squad.id}`} className="link truncate font-semibold">
                        {squad.name}
                      </Link>
                    </h2>
                    {squad.description && <p className="mt-1 text-dim">{squad.description}</p>}
                  </div>
                  <ul className="flex flex-col gap-2 p-3">
                    {rosterOf(squad).map((member) => (
                      <li key={member.id}>
                        <MemberLine member={member} />
                      </li>
                    ))}
                  </ul>
                </article>
              ))}
            </div>
          )
        }
      </Loaded>
    </Page>
  );
}
