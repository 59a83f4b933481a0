export type Role = "owner" | "admin" | "member";

export interface WorkspaceRow {
  id: string;
  name: string;
  createdAt: number;
}

export interface UserRow {
  id: string;
  workspaceId: string;
  name: string;
  role: Role;
  createdAt: number;
}

/** A directory that the operator has opened to a workspace's jobs. */
export interface ProjectRow {
  id: string;
  workspaceId: string;
  name: string;
  dir: string;
  createdAt: number;
}

/** On whose authority a job runs. One that has no origin was started on the host, and belongs to the first workspace. */
export interface OriginRow {
  jobId: string;
  workspaceId: string;
  projectId: string;
  originatorId: string;
}

export interface PeopleTables {
  workspaces: WorkspaceRow;
  users: UserRow;
  projects: ProjectRow;
  origins: OriginRow;
}

export const PEOPLE_COLUMNS: { json: string[]; flags: string[] } = { json: [], flags: [] };
