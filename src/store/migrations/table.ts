import { type ColumnDataType, type CreateTableBuilder, sql } from "kysely";
import { builder, type Query } from "../statement.js";

/** A type that both databases know; a final `?` lets the column be null. */
type Column = `${"text" | "integer" | "bigint"}${"" | "?"}`;

export function table(name: string, key: string[], columns: Record<string, Column>): Query {
  let query = builder.schema.createTable(name);
  for (const [column, type] of Object.entries(columns)) {
    const dataType = type.replace("?", "") as ColumnDataType;
    query = query.addColumn(column, dataType, (definition) => (type.endsWith("?") ? definition : definition.notNull()));
  }
  return query.addPrimaryKeyConstraint(`${name}_key`, key as never[]);
}

/** A table of a workspace. The database refuses a row whose `links` lead into another workspace. */
export function workspaceTable(
  name: string,
  key: string[],
  columns: Record<string, Column>,
  links: Record<string, string> = {},
): Query {
  let query = table(name, key, { workspaceId: "text", ...columns }) as CreateTableBuilder<string, string>;
  if ("id" in columns) query = query.addUniqueConstraint(`${name}_workspace`, ["workspaceId", "id"]);
  for (const [column, target] of Object.entries(links)) {
    query = query.addForeignKeyConstraint(`${name}_${column}`, ["workspaceId", column], target, ["workspaceId", "id"]);
  }
  return query;
}

/** `set` and `unset` keep the index to the rows in which that column is, or is not, null. */
export function index(
  name: string,
  on: string,
  columns: string[],
  only: { set?: string; unset?: string; unique?: boolean } = {},
): Query {
  let query = builder.schema.createIndex(name).on(on).columns(columns);
  if (only.unique) query = query.unique();
  if (only.set) query = query.where(sql.ref(only.set), "is not", null);
  if (only.unset) query = query.where(sql.ref(only.unset), "is", null);
  return query;
}
