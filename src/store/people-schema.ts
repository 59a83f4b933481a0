import type { Json } from "../types/json.js";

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
  /** Set while they are shut out. They are never removed, so that history keeps their name. */
  disabledAt: number | null;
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

/** `login` is a link that is exchanged once for a `browser` token, which lives in a cookie. */
export type TokenKind = "api" | "login" | "browser" | "run";

export interface TokenRow {
  id: string;
  /** SHA-256 of the secret, which is stored nowhere. */
  hash: string;
  workspaceId: string;
  userId: string;
  kind: TokenKind;
  name: string;
  /** The run that a `run` token ends with. */
  jobId: string | null;
  runId: number | null;
  createdAt: number;
  expiresAt: number | null;
}

/** What a request with an `Idempotency-Key` came to, so that its repeat gets the same. */
export interface ReceiptRow {
  /** A hash of the caller and the key. */
  id: string;
  /** A hash of the request. */
  fingerprint: string;
  body: { result?: Json };
  createdAt: number;
}

/** A server that has started on this store, and has not closed. */
export interface ServerRow {
  /** The origin that it listens on. */
  address: string;
  publicAddress: string | null;
  workspaceId: string;
  createdAt: number;
}

export interface PeopleTables {
  servers: ServerRow;
  workspaces: WorkspaceRow;
  users: UserRow;
  projects: ProjectRow;
  origins: OriginRow;
  tokens: TokenRow;
  receipts: ReceiptRow;
}
