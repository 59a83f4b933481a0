/** A process that can be told from a later one with the same id. As a child, it leads its own process group. */
export interface ProcessId {
  pid: number;
  /** Opaque; equal only for the same process. */
  started: string;
}

/** Where a run records its children, so that they can be ended after a crash. */
export interface ProcessLog {
  started(process: ProcessId): Promise<void>;
  ended(process: ProcessId): Promise<void>;
}
