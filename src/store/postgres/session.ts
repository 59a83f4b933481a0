import { createHash } from "node:crypto";
import { PostgresQueryCompiler } from "kysely";
import pg from "pg";
import type { JobRow } from "../schema.js";
import { type Compiled, compile, decoderOf, type Statement } from "../statement.js";
import type { Session } from "../store.js";
import { CHANNEL, DUE_TASK } from "./hints.js";

const NOW = "(extract(epoch from clock_timestamp()) * 1000)::bigint as now";

const READ_JOB = "select * from jobs where id = $1";
// The outer query reads the clock, and so only after any wait for the lock.
const LOCK_JOB = `select job.*, ${NOW} from (${READ_JOB} for update) job`;
const LOCK_NAME = `select ${NOW} from pg_advisory_xact_lock(hashtextextended($1, 0))`;
const NOTIFY = `select pg_notify('${CHANNEL}', $1)`;
const ENQUEUE = `${NOTIFY} from graphile_worker.add_job('${DUE_TASK}', json_build_object('jobId', $2::text),
  run_at => to_timestamp($3::float8 / 1000), max_attempts => 1, job_key => $2)`;

interface CompiledStatement extends Compiled {
  givesRows: boolean;
  onlyReads: boolean;
}

const compiled = new WeakMap<object, CompiledStatement>();
/** By text. A connection prepares a named statement once. A name means the same in every process. */
const statementNames = new Map<string, string>();

function compiledOnce(statement: Pick<Statement<never, never>, "build">): CompiledStatement {
  const known = compiled.get(statement);
  if (known) return known;
  const query = statement.build();
  const node = query.toOperationNode();
  const givesRows = node.kind === "SelectQueryNode" || node.kind === "RawNode" || "returning" in node;
  const onlyReads = node.kind === "SelectQueryNode" && !node.with;
  const entry = { ...compile(query, new PostgresQueryCompiler()), givesRows, onlyReads };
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
  hasWritten = false;
  private unsent: pg.QueryArrayConfig[] = [];
  /** The job that was locked as the transaction began, until it is asked for. */
  private first: JobRow | undefined;

  constructor(
    private readonly client: pg.PoolClient,
    private readonly writes: boolean,
    /** Tells this store's announcements from others'. */
    private readonly sender: string,
  ) {}

  async begin(jobId?: string): Promise<void> {
    this.defer(`begin isolation level ${this.writes ? "read committed" : "repeatable read read only"}`);
    if (jobId === undefined) await this.queryWithClock(`select ${NOW}`);
    else this.first = await this.lockJob(jobId);
  }

  async rollBack(): Promise<void> {
    this.unsent = [];
    await this.query("rollback");
  }

  async run<Params, Result>(statement: Statement<Params, Result>, params: Params): Promise<Result[]> {
    const { sql, bind, givesRows, onlyReads } = compiledOnce(statement);
    this.hasWritten ||= !onlyReads;
    if (givesRows) return this.query(sql, bind(params));
    this.defer(sql, bind(params));
    return [];
  }

  async lockJob(id: string): Promise<JobRow | undefined> {
    const { first } = this;
    this.first = undefined;
    if (first?.id === id && !this.hasWritten) return first;
    return this.writes ? this.queryWithClock<JobRow>(LOCK_JOB, [id]) : (await this.query<JobRow>(READ_JOB, [id]))[0];
  }

  async lock(name: string): Promise<void> {
    await this.queryWithClock(LOCK_NAME, [name]);
  }

  async announce(jobId: string, dueAt: number | null): Promise<void> {
    const payload = `${this.sender} ${jobId}`;
    this.hasWritten = true;
    if (dueAt === null) this.defer(NOTIFY, [payload]);
    else this.defer(ENQUEUE, [payload, jobId, dueAt]);
  }

  defer(text: string, values: unknown[] = []): void {
    const name = statementNames.get(text) ?? `muster_${createHash("sha256").update(text).digest("hex").slice(0, 24)}`;
    statementNames.set(text, name);
    this.unsent.push({ name, text, values: values.map(textOf), rowMode: "array", types: TYPES });
  }

  async query<Row>(text: string, values: unknown[] = []): Promise<Row[]> {
    if (this.fault) throw this.fault;
    this.defer(text, values);
    try {
      // The client is in pipeline mode, so these share one trip. After an error, a `commit` among them rolls back.
      const results = await Promise.all(this.unsent.splice(0).map((query) => this.client.query(query)));
      const { fields, rows } = results.at(-1) as pg.QueryArrayResult;
      return rows.map(decoderOf(fields.map(({ name }) => name))<Row>);
    } catch (error) {
      this.fault ??= error;
      throw this.fault;
    }
  }

  /** For a statement that gives at most one row, with the column `now`. */
  private async queryWithClock<Row>(text: string, values: unknown[] = []): Promise<Row | undefined> {
    const [row] = await this.query<{ now: number }>(text, values);
    if (!row) return undefined;
    const { now, ...rest } = row;
    this.now = now;
    return rest as Row;
  }
}

// PostgreSQL's text cannot hold a NUL, so one is stored behind an escape. JSON text holds neither character.
const ESCAPE = "\u0001";

/** A parameter as the server takes it. */
function textOf(value: unknown): string | null {
  if (typeof value !== "string") return value === null ? null : String(value);
  return value.replaceAll(ESCAPE, `${ESCAPE}1`).replaceAll("\0", `${ESCAPE}0`);
}

function restoreNul(text: string): string {
  return text.includes(ESCAPE) ? text.replaceAll(`${ESCAPE}0`, "\0").replaceAll(`${ESCAPE}1`, ESCAPE) : text;
}

const { INT8, NUMERIC, TEXT } = pg.types.builtins;

const TYPES: pg.CustomTypesConfig = {
  getTypeParser(type) {
    if (type === INT8 || type === NUMERIC) return Number;
    return type === TEXT ? restoreNul : pg.types.getTypeParser(type);
  },
};
