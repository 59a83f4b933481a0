import type { Tables } from "../store/schema.js";
import { insertRows, type Statement, statement, updateRow } from "../store/statement.js";
import type { Session } from "../store/store.js";
import { keepRow } from "./recent.js";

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
export class Rows<Name extends Table, Row extends Tables[Name] = Tables[Name]> {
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
