import type { ProcessId } from "../types/process.js";

/** A process of Muster's, on some host. */
export interface NodeId extends ProcessId {
  /** The machine's name. */
  host: string;
  /** The id of its home, which tells hosts' files apart. Unset where the store is in the home. */
  home?: string;
  /** Equal for processes whose pids mean the same. */
  space?: string;
}

/** The host that a job is on. A host is a home and the clones beside it, and may have several processes. */
export interface Place {
  /** As in `NodeId`. */
  home?: string;
  /** The machine's name, for people to read. */
  host: string;
  /** Whether a git remote holds the job's branches. */
  remote: boolean;
  /** Counts the job's moves, so that a host can tell its files from those of an earlier stay. */
  stay: number;
}

/** What a node can serve. */
export interface Advert {
  /** By id. */
  projects: string[];
  /** The outside agents that are installed. */
  runners: string[];
  functions: string[];
  tools: string[];
}

/** A process that serves jobs. Its row outlasts it for a while, so that what only it could serve is still known. */
export interface NodeRow {
  id: string;
  node: NodeId;
  advert: Advert;
  aliveUntil: number;
}

/** Another instance that some home's settings name. Its address and its token stay in that home. */
export interface PeerRow {
  home: string;
  name: string;
}

/** A message that a peer has not acknowledged yet. */
export interface OutboxRow {
  jobId: string;
  /** The event that tells of it. */
  seq: number;
  /** `null` for a person. */
  fromId: number | null;
  sender: string;
  peer: string;
  toMember: string;
  toJob: string;
  text: string;
  createdAt: number;
}

export interface ClusterTables {
  nodes: NodeRow;
  peers: PeerRow;
  outbox: OutboxRow;
}

export const CLUSTER_COLUMNS: { json: string[] } = { json: ["place", "advert"] };
