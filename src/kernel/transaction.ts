import type { Counts, EventRow, JobRow, MemberRow, RunRow, Tables, TaskRow, Turn } from "../store/schema.js";
import { insertRows, type Statement, statement, updateRow } from "../store/statement.js";
import type { Session } from "../store/store.js";
import type { EventBody } from "../types/event.js";
import type { Trigger } from "../types/status.js";
import type { EntryBody } from "../types/transcript.js";

export const ROOT_ID = 1;
export const LEAD_ID = 1;

type Numbered = "tasks" | "members" | "runs" | "messages" | "deliveries" | "approvals" | "segments";

/** One command's view of one locked job. */
export class JobTransaction {
  readonly tasks: Rows<"tasks">;
  readonly members: Rows<"members">;
  readonly runs: Rows<"runs">;
  readonly messages: Rows<"messages">;
  readonly deliveries: Rows<"deliveries">;
  readonly approvals: Rows<"approvals">;
  readonly segments: Rows<"segments">;
  readonly events: EventRow[] = [];
  /** Members whose live run should look at the store again once this commits. */
  readonly poked = new Set<number>();
  private readonly changed = new Set<string>();

  constructor(
    readonly session: Session,
    readonly job: Readonly<JobRow>,
    readonly newId: () => string,
    readonly kept?: KeptRows,
    /** How much of the last `ms` this process has slept. */
    readonly sleptInLast: (ms: number) => number = () => 0,
  ) {
    // Every command of a run reads these three. A delivery is not kept, since its output reaches the caller's code.
    this.tasks = new Rows(session, "tasks", job.id, kept?.tasks);
    this.members = new Rows(session, "members", job.id, kept?.members);
    this.runs = new Rows(session, "runs", job.id, kept?.runs);
    this.messages = new Rows(session, "messages", job.id);
    this.deliveries = new Rows(session, "deliveries", job.id);
    this.approvals = new Rows(session, "approvals", job.id);
    this.segments = new Rows(session, "segments", job.id);
  }

  get now(): number {
    return this.session.now;
  }

  root(): Promise<TaskRow> {
    return this.tasks.get(ROOT_ID);
  }

  lead(): Promise<MemberRow> {
    return this.members.get(LEAD_ID);
  }

  updateJob(patch: Partial<JobRow>): void {
    for (const column of Object.keys(patch) as (keyof JobRow)[]) {
      if (this.job[column] !== patch[column]) this.changed.add(column);
    }
    Object.assign(this.job, patch);
  }

  count(patch: Partial<Counts>): void {
    this.updateJob({ counts: { ...this.job.counts, ...patch } });
  }

  /** The key of a new row. */
  nextKey(table: Numbered): { jobId: string; id: number } {
    const id = this.job.counts[table] + 1;
    this.count({ [table]: id });
    return { jobId: this.job.id, id };
  }

  updateTurn(member: MemberRow, patch: Partial<Turn>): void {
    this.members.update(member, { turn: { ...member.turn, ...patch } });
  }

  emit(body: EventBody, memberId: number | null = null): number {
    const seq = this.job.seq + 1;
    this.updateJob({ seq });
    this.events.push({ jobId: this.job.id, seq, memberId, body, at: this.now });
    return seq;
  }

  /** Adds to a member's transcript, and returns the entry's place in the log. */
  append(member: MemberRow, entry: EntryBody): number {
    return this.emit({ member: member.name, ...entry }, member.id);
  }

  /** Asks for the job to be dispatched: something may be able to start, or nothing may be left. */
  stir(): void {
    if (this.job.endedAt !== null) return;
    this.updateJob({ dueAt: Math.min(this.job.dueAt ?? this.now, this.now), paused: null });
  }

  wake(member: MemberRow, trigger: Trigger, at = this.now): void {
    if (member.wakeAt === null) this.members.update(member, { wake: trigger, wakeAt: at });
    this.stir();
  }

  /** Writes what the command changed, and says whether there was anything. */
  async flush(stamp: string): Promise<boolean> {
    const tables = [this.tasks, this.members, this.runs, this.messages, this.deliveries, this.approvals, this.segments];
    for (const rows of tables) {
      if (rows.isDirty) await rows.flush();
      if (rows.isWritten) this.updateJob({ stamp });
      rows.keep();
    }
    await insertRows(this.session, "events", this.events);
    if (this.changed.size > 0) await updateRow(this.session, "jobs", this.job, this.changed);
    return this.events.length > 0 || this.poked.size > 0 || this.changed.has("dueAt");
  }
}

type Table = "tasks" | "members" | "runs" | "messages" | "deliveries" | "approvals" | "segments";

const byId = new Map<Table, Statement<{ jobId: string; id: number }, unknown>>();

function selectById(table: Table): Statement<{ jobId: string; id: number }, unknown> {
  const select =
    byId.get(table) ??
    statement<{ jobId: string; id: number }, unknown>((db, p) =>
      db.selectFrom(table).selectAll().where("jobId", "=", p.jobId).where("id", "=", p.id),
    );
  byId.set(table, select);
  return select;
}

/** Sorting a few rows here leaves the database no reason to walk a job's whole table in the order of its key. */
export function oldestFirst(left: { id: number }, right: { id: number }): number {
  return left.id - right.id;
}

/**
 * The rows of one table that a command has touched. Each is one object however often it is read, and its changes are
 * written once: before the next query of the table, or at the commit.
 */
class Rows<Name extends Table, Row extends Tables[Name] = Tables[Name]> {
  /** Whether the command has written to the table. */
  isWritten = false;
  private readonly loaded = new Map<number, Row>();
  private readonly added = new Set<Row>();
  private readonly changed = new Map<Row, Set<string>>();

  constructor(
    private readonly session: Session,
    private readonly table: Name,
    private readonly jobId: string,
    /** As earlier commands left them. */
    private readonly kept?: Map<number, Row>,
  ) {}

  async get(id: number): Promise<Row> {
    const known = this.loaded.get(id);
    if (known) return known;
    const earlier = this.kept?.get(id);
    // A copy, since the earlier command's caller may still hold the row.
    if (earlier) return this.remember({ ...earlier });
    const [row] = (await this.session.run(selectById(this.table), { jobId: this.jobId, id })) as Row[];
    if (!row) throw new Error(`Job ${this.jobId} has no row ${id} in ${this.table}.`);
    return this.remember(row);
  }

  async where<Params>(query: Statement<Params & { jobId: string }, Row>, params: Params): Promise<Row[]> {
    return (await this.select(query, params)).map((row) => this.remember(row));
  }

  /** For a query that gives something other than whole rows. */
  async select<Params, Result>(
    query: Statement<Params & { jobId: string }, Result>,
    params: Params,
  ): Promise<Result[]> {
    if (this.isDirty) await this.flush();
    return this.session.run(query, { ...params, jobId: this.jobId });
  }

  add(row: Row): Row {
    this.added.add(row);
    return this.remember(row);
  }

  update(row: Row, patch: Partial<Row>): void {
    for (const column in patch) {
      if (row[column] === patch[column]) continue;
      row[column] = patch[column] as Row[typeof column];
      if (!this.added.has(row)) this.changed.set(row, (this.changed.get(row) ?? new Set<string>()).add(column));
    }
  }

  get isDirty(): boolean {
    return this.added.size > 0 || this.changed.size > 0;
  }

  async flush(): Promise<void> {
    if (this.added.size > 0) await insertRows(this.session, this.table, [...this.added]);
    for (const [row, columns] of this.changed) await updateRow(this.session, this.table, row, columns);
    this.added.clear();
    this.changed.clear();
    this.isWritten = true;
  }

  /** Leaves the rows for the next command. */
  keep(): void {
    if (this.kept) for (const row of this.loaded.values()) keepRow(this.kept, row);
  }

  private remember(row: Row): Row {
    const known = this.loaded.get(row.id);
    if (!known) this.loaded.set(row.id, row);
    return known ?? row;
  }
}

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

function keepRow<Row extends { id: number }>(rows: Map<number, Row>, row: Row): void {
  putLast(rows, row.id, row, ROWS_KEPT);
}

function putLast<Key, Value>(map: Map<Key, Value>, key: Key, value: Value, most: number): void {
  map.delete(key);
  map.set(key, value);
  if (map.size > most) map.delete(map.keys().next().value as Key);
}
