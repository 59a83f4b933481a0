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
import { encoderOf } from "./columns.js";
import type { Tables } from "./schema.js";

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
