import type { JobRow, MemberRow, RunRow, TaskRow } from "../store/schema.js";

const JOBS_KEPT = 32;
/** For each table of a job. */
const ROWS_KEPT = 32;

/** The rows of one job that were used last. */
export interface KeptRows {
  tasks: Map<number, TaskRow>;
  members: Map<number, MemberRow>;
  runs: Map<number, RunRow>;
}

/**
 * Spares a command the reading of rows that this process's last commands on the job have seen. Every commit that
 * changes a job gives it a new stamp, so the rows count only if nobody else has written since.
 */
export class Recent {
  private readonly jobs = new Map<string, { stamp: string; rows: KeptRows }>();

  /** For a job that is locked. The rows come back only with a commit, so none outlives a rollback. */
  take({ id, stamp }: Readonly<JobRow>): KeptRows {
    const kept = this.jobs.get(id);
    this.jobs.delete(id);
    return kept && kept.stamp === stamp ? kept.rows : { tasks: new Map(), members: new Map(), runs: new Map() };
  }

  keep({ id, stamp, endedAt }: Readonly<JobRow>, rows: KeptRows): void {
    if (stamp && endedAt === null) putLast(this.jobs, id, { stamp, rows }, JOBS_KEPT);
  }
}

export function keepRow<Row extends { id: number }>(rows: Map<number, Row>, row: Row): void {
  putLast(rows, row.id, row, ROWS_KEPT);
}

function putLast<Key, Value>(map: Map<Key, Value>, key: Key, value: Value, most: number): void {
  map.delete(key);
  map.set(key, value);
  if (map.size > most) map.delete(map.keys().next().value as Key);
}
