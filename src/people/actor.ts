import type { Role } from "../store/people-schema.js";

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
