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

type Convert = (value: unknown) => unknown;

const asJson: Convert = (value) => (value === null || value === undefined ? null : JSON.stringify(value));
const asPlain: Convert = (value) => (typeof value === "boolean" ? Number(value) : (value ?? null));

export function encoderOf(column: string): Convert {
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
