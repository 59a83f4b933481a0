import { CLUSTER_COLUMNS } from "./cluster-schema.js";
import { PEOPLE_COLUMNS } from "./people-schema.js";
import { SQUAD_COLUMNS } from "./squad-schema.js";

// A column's name decides how it is stored, in every table alike.

/** Stored as JSON text. So is all free text, because PostgreSQL refuses a raw NUL. */
const JSON_COLUMNS: ReadonlySet<string> = new Set([
  ...["setup", "budget", "usage", "counts", "locks", "holder", "halt", "backoffs", "granted", "paused"],
  ...["assignment", "inputs", "instructions", "landing", "failure", "cancelReason", "round", "totals"],
  ...["profile", "policy", "wait", "turn", "session", "node", "processes"],
  ...["text", "delivery", "request", "answer", "roots", "changes", "body"],
  ...PEOPLE_COLUMNS.json,
  ...SQUAD_COLUMNS.json,
  ...CLUSTER_COLUMNS.json,
]);

/** Stored as 0 or 1, because SQLite has no boolean. */
const FLAG_COLUMNS: ReadonlySet<string> = new Set([
  ...["writes", "dealtWith", "dismissed", "quiet", "used"],
  ...PEOPLE_COLUMNS.flags,
  ...SQUAD_COLUMNS.flags,
]);

export function encode(column: string, value: unknown): unknown {
  if (value === null || value === undefined) return null;
  if (JSON_COLUMNS.has(column)) return JSON.stringify(value);
  return typeof value === "boolean" ? Number(value) : value;
}

/** Turns a row as the driver gave it into one as the schema types it, in place. */
export function decode<Row>(row: Record<string, unknown>): Row {
  for (const column in row) {
    const value = row[column];
    if (value === null) continue;
    if (JSON_COLUMNS.has(column)) row[column] = JSON.parse(value as string);
    else if (FLAG_COLUMNS.has(column)) row[column] = value === 1;
  }
  return row as Row;
}
