import { randomUUID } from "node:crypto";
import type { WorkspaceRow } from "../store/people-schema.js";
import { insertRows, statement } from "../store/statement.js";
import type { Session } from "../store/store.js";
import type { Actor } from "./actor.js";
import { createUser, usersOf } from "./users.js";

/** The workspace of whoever has the host itself, and of the jobs that were started there. */
export const FIRST_WORKSPACE = "default";

const byName = statement<{ name: string }, WorkspaceRow>((db, p) =>
  db.selectFrom("workspaces").selectAll().where("name", "=", p.name),
);
const byId = statement<{ id: string }, WorkspaceRow>((db, p) =>
  db.selectFrom("workspaces").selectAll().where("id", "=", p.id),
);

export async function workspaceOf(session: Session, { workspaceId }: Actor): Promise<WorkspaceRow> {
  const [workspace] = await session.run(byId, { id: workspaceId });
  if (!workspace) throw new Error(`There is no workspace ${workspaceId}.`);
  return workspace;
}

/** Gives a workspace's first owner, and creates both if need be. Nodes that start together create one between them. */
export async function ensureWorkspace(session: Session, name = FIRST_WORKSPACE): Promise<Actor> {
  await session.lock("workspaces");
  const [known] = await session.run(byName, { name });
  const workspaceId = known?.id ?? randomUUID();
  if (!known) await insertRows(session, "workspaces", [{ id: workspaceId, name, createdAt: session.now }]);
  const owner =
    (await usersOf(session, workspaceId)).find(({ role }) => role === "owner") ??
    (await createUser(session, workspaceId, "owner", "owner"));
  return { workspaceId, userId: owner.id, role: owner.role };
}
