import {
  createQueryId,
  DummyDriver,
  type Expression,
  Kysely,
  type QueryCompiler,
  type RootOperationNode,
  SqliteAdapter,
  SqliteIntrospector,
  SqliteQueryCompiler,
  sql,
} from "kysely";
import { CLUSTER_COLUMNS } from "./cluster-schema.js";
import type { Tables } from "./schema.js";
import { SQUAD_COLUMNS } from "./squad-schema.js";

export type Builder = Kysely<Tables>;

/** Builds queries and never runs them: a store compiles each once for its dialect and keeps it prepared. */
export const builder: Builder = new Kysely<Tables>({
  dialect: {
    createAdapter: () => new SqliteAdapter(),
    createDriver: () => new DummyDriver(),
    createIntrospector: (db) => new SqliteIntrospector(db),
    createQueryCompiler: () => new SqliteQueryCompiler(),
  },
});

export interface Query {
  toOperationNode(): RootOperationNode;
}

export interface Statement<Params, Row> {
  build(): Query;
  /** Carries the types; never set. */
  types?: (params: Params) => Row;
}

export interface Executor {
  run<Params, Row>(statement: Statement<Params, Row>, params: Params): Promise<Row[]>;
}

type Placeholders<Params> = { [Name in keyof Params]: Expression<Params[Name]> };

class Placeholder {
  constructor(readonly name: string) {}
}

export function placeholder<T>(name: string): Expression<T> {
  return sql.val(new Placeholder(name)) as Expression<T>;
}

const placeholders = new Proxy({}, { get: (_, name) => placeholder(String(name)) });

/** A query with named parameters. Building one costs five times as much as running it, so define each once. */
export function statement<Params, Row>(
  build: (db: Builder, params: Placeholders<Params>) => Query & { execute(): Promise<Row[]> },
): Statement<Params, Row> {
  return { build: () => build(builder, placeholders as Placeholders<Params>) };
}

export interface Compiled {
  sql: string;
  bind(params: unknown): unknown[];
}

export function compile(query: Query, compiler: QueryCompiler): Compiled {
  const { sql, parameters } = compiler.compileQuery(query.toOperationNode(), createQueryId());
  // A name such as `3.body` is a column of one row among several.
  const getters = parameters.map((parameter): ((params: unknown) => unknown) => {
    if (!(parameter instanceof Placeholder)) return () => encoderOf("")(parameter);
    const [first = "", column] = parameter.name.split(".");
    const encode = encoderOf(column ?? first);
    if (column === undefined) return (params) => encode((params as Record<string, unknown>)[first]);
    const index = Number(first);
    return (rows) => encode((rows as Record<string, unknown>[])[index]?.[column]);
  });
  return { sql, bind: (params) => getters.map((get) => get(params)) };
}

/**
 * The `jobId` of the table that a join starts from. Shown the plain column, PostgreSQL sees that the job is the same on
 * both sides, and may read all of the job's rows in the other table instead of looking each one up.
 */
export function jobIdOf(table: keyof Tables): Expression<string> {
  return sql<string>`(${sql.ref(`${table}.jobId`)} || '')`;
}

/** Few enough for the prepared statements to stay few, and for both databases' limits on parameters. */
const ROWS_AT_ONCE = 16;

const statements = new Map<string, Statement<unknown, never>>();

function cached(key: string, build: () => Query): Statement<unknown, never> {
  const statement = statements.get(key) ?? { build };
  statements.set(key, statement);
  return statement;
}

function valuesOf(columns: string[], prefix = ""): never {
  return Object.fromEntries(columns.map((column) => [column, placeholder(prefix + column)])) as never;
}

export async function insertRows<Table extends keyof Tables>(
  session: Executor,
  table: Table,
  rows: Tables[Table][],
): Promise<void> {
  for (let start = 0; start < rows.length; start += ROWS_AT_ONCE) {
    const batch = rows.slice(start, start + ROWS_AT_ONCE);
    const insert = cached(`${table}+${batch.length}`, () =>
      builder.insertInto(table).values(batch.map((row, index) => valuesOf(Object.keys(row), `${index}.`))),
    );
    await session.run(insert, batch);
  }
}

/** Writes the named columns of a row that is found by its `id`, and by its `jobId` if that is part of its key. */
export async function updateRow(
  session: Executor,
  table: keyof Tables,
  row: { id: string | number },
  columns: Iterable<string>,
): Promise<void> {
  const names = [...columns].sort();
  const update = cached(`${table}=${names}`, () => {
    const query = builder
      .updateTable(table as "tasks")
      .set(valuesOf(names))
      .where("id", "=", placeholder<number>("id"));
    return typeof row.id === "number" ? query.where("jobId", "=", placeholder<string>("jobId")) : query;
  });
  await session.run(update, row);
}

// A column's name decides how it is stored, in every table alike.

/** Stored as JSON text. So is all free text, because PostgreSQL refuses a raw NUL. */
const JSON_COLUMNS: ReadonlySet<string> = new Set([
  ...["setup", "budget", "usage", "counts", "locks", "holder", "halt", "backoffs", "granted", "paused", "background"],
  ...["assignment", "inputs", "instructions", "landing", "failure", "cancelReason", "round", "totals"],
  ...["profile", "policy", "wait", "turn", "session", "node", "processes"],
  ...["text", "delivery", "request", "answer", "roots", "span", "changes", "body", "images"],
  ...SQUAD_COLUMNS.json,
  ...CLUSTER_COLUMNS.json,
]);

/** Stored as 0 or 1, because SQLite has no boolean. */
const FLAG_COLUMNS: ReadonlySet<string> = new Set([
  ...["writes", "dealtWith", "dismissed", "quiet", "used"],
  ...SQUAD_COLUMNS.flags,
]);

type Convert = (value: unknown) => unknown;

const asJson: Convert = (value) => (value === null || value === undefined ? null : JSON.stringify(value));
const asPlain: Convert = (value) => (typeof value === "boolean" ? Number(value) : (value ?? null));

function encoderOf(column: string): Convert {
  return JSON_COLUMNS.has(column) ? asJson : asPlain;
}

const fromJson: Convert = (value) => JSON.parse(value as string);
const fromFlag: Convert = (value) => value === 1;

export type Decoder = <Row>(values: unknown[]) => Row;

/** Makes rows as the schema types them from a driver's lists of values, which it gives faster than objects. */
export function decoderOf(columns: string[]): Decoder {
  const blank = Object.fromEntries(columns.map((column) => [column, null]));
  const converts = columns.map((name) => (JSON_COLUMNS.has(name) ? fromJson : FLAG_COLUMNS.has(name) && fromFlag));
  return <Row>(values: unknown[]): Row => {
    const row: Record<string, unknown> = { ...blank };
    for (let index = 0; index < columns.length; index++) {
      const value = values[index];
      const convert = converts[index];
      if (value !== null) row[columns[index] as string] = convert ? convert(value) : value;
    }
    return row as Row;
  };
}
