import { randomUUID } from "node:crypto";
import type { WorkspaceRow } from "../store/people-schema.js";
import { statement } from "../store/statement.js";
import type { Session } from "../store/store.js";
import { insertRows } from "../store/writes.js";
import type { Actor } from "./actor.js";
import { createUser, usersOf } from "./users.js";

const oldest = statement<unknown, WorkspaceRow>((db) =>
  db.selectFrom("workspaces").selectAll().orderBy("createdAt").orderBy("id").limit(1),
);

/** The workspace of whoever has the host itself, and of the jobs that were started there. */
export async function firstWorkspace(session: Session): Promise<WorkspaceRow | undefined> {
  return (await session.run(oldest, {}))[0];
}

/** Gives the new workspace's owner. */
export async function createWorkspace(session: Session, name: string): Promise<Actor> {
  const workspaceId = randomUUID();
  await insertRows(session, "workspaces", [{ id: workspaceId, name, createdAt: session.now }]);
  const { id: userId, role } = await createUser(session, workspaceId, "owner", "owner");
  return { workspaceId, userId, role };
}

/** Gives the first workspace's first owner. Nodes that start together create one between them. */
export async function ensureWorkspace(session: Session): Promise<Actor> {
  await session.lock("workspaces");
  const workspace = await firstWorkspace(session);
  if (!workspace) return createWorkspace(session, "default");
  const owner = (await usersOf(session, workspace.id)).find(({ role }) => role === "owner");
  if (!owner) throw new Error(`Workspace ${workspace.id} has no owner.`);
  return { workspaceId: workspace.id, userId: owner.id, role: owner.role };
}
