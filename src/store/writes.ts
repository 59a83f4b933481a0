import type { Tables } from "./schema.js";
import { builder, placeholder, type Query, type Statement } from "./statement.js";
import type { Session } from "./store.js";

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
  session: Session,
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
  session: Session,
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
