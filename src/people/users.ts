import { randomUUID } from "node:crypto";
import type { Role, UserRow, WorkspaceRow } from "../store/people-schema.js";
import { insertRows, statement, updateRow } from "../store/statement.js";
import type { Session } from "../store/store.js";
import { Refusal } from "../types/refusal.js";

/** Who makes a request: a person, or a live run on the authority of its job's originator. */
export interface Actor {
  workspaceId: string;
  userId: string;
  role: Role;
  /** Set for a run's token, which can do only what that member can. */
  run?: { jobId: string; runId: number };
}

/** Owners and admins manage everything in their workspace. */
export function isAdmin({ role }: Pick<Actor, "role">): boolean {
  return role !== "member";
}

const byId = statement<{ workspaceId: string; id: string }, UserRow>((db, p) =>
  db.selectFrom("users").selectAll().where("workspaceId", "=", p.workspaceId).where("id", "=", p.id),
);
const inWorkspace = statement<{ workspaceId: string }, UserRow>((db, p) =>
  db.selectFrom("users").selectAll().where("workspaceId", "=", p.workspaceId).orderBy("createdAt").orderBy("id"),
);

/** Oldest first. */
export function usersOf(session: Session, workspaceId: string): Promise<UserRow[]> {
  return session.run(inWorkspace, { workspaceId });
}

export async function findUser(session: Session, workspaceId: string, id: string): Promise<UserRow | undefined> {
  return (await session.run(byId, { workspaceId, id }))[0];
}

export async function userById(session: Session, workspaceId: string, id: string): Promise<UserRow> {
  const user = await findUser(session, workspaceId, id);
  if (user) return user;
  throw new Refusal("not_found", "There is no such user. GET /users lists them.");
}

export async function createUser(session: Session, workspaceId: string, name: string, role: Role): Promise<UserRow> {
  const user = { id: randomUUID(), workspaceId, name, role, disabledAt: null, createdAt: session.now };
  await insertRows(session, "users", [user]);
  return user;
}

/** Nobody creates, changes or acts for a person above their own role. */
export function managesRole(actor: Actor, role: Role): boolean {
  return actor.role === "owner" || (isAdmin(actor) && role !== "owner");
}

export function checkManagesRole(actor: Actor, role: Role): void {
  if (managesRole(actor, role)) return;
  const who = role === "owner" ? "an owner" : "an owner or an admin";
  throw new Refusal("forbidden", `Only ${who} may do this for the role "${role}". Ask one of them.`);
}

export function checkEnabled({ name, disabledAt }: UserRow): void {
  if (disabledAt !== null) throw new Refusal("disabled", `${name} is disabled. An admin can enable them again.`);
}

function isActiveOwner({ role, disabledAt }: UserRow): boolean {
  return role === "owner" && disabledAt === null;
}

const removeTokens = statement<{ id: string }, unknown>((db, p) => db.deleteFrom("tokens").where("userId", "=", p.id));

export function lockUsers(session: Session, workspaceId: string): Promise<void> {
  return session.lock(`users:${workspaceId}`);
}

export async function changeUser(
  session: Session,
  actor: Actor,
  id: string,
  change: { name?: string; role?: Role; disabled?: boolean },
): Promise<UserRow> {
  await lockUsers(session, actor.workspaceId);
  const user = await userById(session, actor.workspaceId, id);
  const { name = user.name, role = user.role, disabled = user.disabledAt !== null } = change;
  const changed = { ...user, name, role, disabledAt: disabled ? (user.disabledAt ?? session.now) : null };
  const switches = changed.disabledAt !== user.disabledAt;
  if (id !== actor.userId || role !== user.role || switches) {
    for (const each of [user.role, role]) checkManagesRole(actor, each);
  }

  const others = (await usersOf(session, actor.workspaceId)).filter((each) => each.id !== id);
  if (![changed, ...others].some(isActiveOwner)) {
    throw new Refusal("last_owner", "A workspace needs an owner. Make someone else an owner first.");
  }
  await updateRow(session, "users", changed, ["name", "role", "disabledAt"]);
  // Enabling removes them too, in case one was being made while its holder was disabled.
  if (switches) await session.run(removeTokens, { id });
  return changed;
}

/** The workspace of whoever has the host itself, and of the jobs that were started there. */
export const FIRST_WORKSPACE = "default";

const workspaceByName = statement<{ name: string }, WorkspaceRow>((db, p) =>
  db.selectFrom("workspaces").selectAll().where("name", "=", p.name),
);
const workspaceById = statement<{ id: string }, WorkspaceRow>((db, p) =>
  db.selectFrom("workspaces").selectAll().where("id", "=", p.id),
);

export async function workspaceOf(
  session: Session,
  { workspaceId }: Pick<Actor, "workspaceId">,
): Promise<WorkspaceRow> {
  const [workspace] = await session.run(workspaceById, { id: workspaceId });
  if (!workspace) throw new Error(`There is no workspace ${workspaceId}.`);
  return workspace;
}

/** Gives a workspace's first owner, and creates both if need be. Nodes that start together create one between them. */
export async function ensureWorkspace(session: Session, name = FIRST_WORKSPACE): Promise<Actor> {
  await session.lock("workspaces");
  const [known] = await session.run(workspaceByName, { name });
  const workspaceId = known?.id ?? randomUUID();
  if (!known) await insertRows(session, "workspaces", [{ id: workspaceId, name, createdAt: session.now }]);
  const owner =
    (await usersOf(session, workspaceId)).find(isActiveOwner) ??
    (await createUser(session, workspaceId, "owner", "owner"));
  return { workspaceId, userId: owner.id, role: owner.role };
}
