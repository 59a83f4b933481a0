import { PostgresQueryCompiler } from "kysely";
import type pg from "pg";
import { decode } from "../columns.js";
import type { JobRow } from "../schema.js";
import { type Compiled, compile, type Statement } from "../statement.js";
import type { Session } from "../store.js";
import { CHANNEL, DUE_TASK } from "./hints.js";
import { escapeNul } from "./pool.js";

export const NOW = "(extract(epoch from clock_timestamp()) * 1000)::bigint as now";

const READ_JOB = "select * from jobs where id = $1";
// The outer query reads the clock, and so only after any wait for the lock.
const LOCK_JOB = `select job.*, ${NOW} from (${READ_JOB} for update) job`;
const LOCK_NAME = `select ${NOW} from pg_advisory_xact_lock(hashtextextended($1, 0))`;
const NOTIFY = `select pg_notify('${CHANNEL}', $1)`;
const ENQUEUE = `${NOTIFY} from graphile_worker.add_job('${DUE_TASK}', json_build_object('jobId', $2::text),
  run_at => to_timestamp($3::float8 / 1000), max_attempts => 1, job_key => $2)`;

type Row = Record<string, unknown>;

const names = new Map<string, string>();
const compiled = new WeakMap<object, Compiled & { givesRows: boolean }>();

function nameOf(text: string): string {
  const name = names.get(text) ?? `muster_${names.size}`;
  names.set(text, name);
  return name;
}

function compiledOnce(statement: Pick<Statement<never, never>, "build">): Compiled & { givesRows: boolean } {
  const known = compiled.get(statement);
  if (known) return known;
  const query = statement.build();
  const node = query.toOperationNode();
  const givesRows = node.kind === "SelectQueryNode" || node.kind === "RawNode" || "returning" in node;
  const entry = { ...compile(query, new PostgresQueryCompiler()), givesRows };
  compiled.set(statement, entry);
  return entry;
}

/**
 * One transaction on one connection. A statement that gives no rows is not waited for: it travels with the next one
 * that does, or with the commit, and its error is thrown there.
 */
export class PostgresSession implements Session {
  now = 0;
  /** The driver's first error. Any later one only follows from it. */
  fault: unknown;
  private held = false;

  constructor(
    private readonly client: pg.PoolClient,
    private readonly writes: boolean,
    /** Tells this store's announcements from others'. */
    private readonly sender: string,
  ) {}

  async run<Params, Result>(statement: Statement<Params, Result>, params: Params): Promise<Result[]> {
    const { sql, bind, givesRows } = compiledOnce(statement);
    if (givesRows) return (await this.ask(sql, bind(params))).map(decode<Result>);
    this.tell(sql, bind(params));
    return [];
  }

  async lockJob(id: string): Promise<JobRow | undefined> {
    const row = this.writes ? await this.askWithClock(LOCK_JOB, [id]) : (await this.ask(READ_JOB, [id]))[0];
    return row && decode<JobRow>(row);
  }

  async lock(name: string): Promise<void> {
    await this.askWithClock(LOCK_NAME, [name]);
  }

  async announce(jobId: string, dueAt: number | null): Promise<void> {
    const payload = `${this.sender} ${jobId}`;
    if (dueAt === null) this.tell(NOTIFY, [payload]);
    else this.tell(ENQUEUE, [payload, jobId, dueAt]);
  }

  tell(text: string, values: unknown[] = []): void {
    void this.send(text, values);
  }

  async ask(text: string, values: unknown[] = []): Promise<Row[]> {
    const rows = await this.send(text, values);
    if (this.fault) throw this.fault;
    return rows;
  }

  /** For a statement that gives at most one row, with the column `now`. */
  async askWithClock(text: string, values: unknown[] = []): Promise<Row | undefined> {
    const [row] = await this.ask(text, values);
    if (!row) return undefined;
    const { now, ...rest } = row;
    this.now = now as number;
    return rest;
  }

  private send(text: string, values: unknown[]): Promise<Row[]> {
    this.holdUntilIdle();
    return this.client.query({ name: nameOf(text), text, values: values.map(escapeNul) }).then(
      ({ rows }) => rows,
      (error) => {
        this.fault ??= error;
        return [];
      },
    );
  }

  /** Statements that follow each other without a wait leave in one packet. */
  private holdUntilIdle(): void {
    if (this.held) return;
    const { stream } = this.client.connection;
    this.held = true;
    stream.cork();
    queueMicrotask(() =>
      process.nextTick(() => {
        this.held = false;
        stream.uncork();
      }),
    );
  }
}
