import type pg from "pg";
import { type Decoder, decoderOf } from "../columns.js";
import { parserOf, textOf } from "./values.js";

export interface Step {
  text: string;
  values: unknown[];
}

/** What one connection knows of a statement that it has prepared. */
interface Prepared {
  name: string;
  shape?: { parsers: ((text: string) => unknown)[]; decode: Decoder };
}

const preparedOn = new WeakMap<pg.Connection, Map<string, Prepared>>();

/**
 * Sends statements in one packet, and gives the rows of the last. The driver's own queries each have the server
 * describe their columns and flush its answer, which costs both sides more than the statement does.
 * After an error the connection must be dropped, since it is not known what was prepared.
 */
export function runBatch<Row>(client: pg.ClientBase, steps: Step[]): Promise<Row[]> {
  return new Promise((resolve, reject) => {
    const unanswered: Prepared[] = [];
    const found: (string | null)[][] = [];
    let last: Prepared | undefined;
    client.query({
      submit(connection: pg.Connection): void {
        connection.stream.cork();
        for (const step of steps) unanswered.push(send(connection, step));
        connection.sync();
        connection.stream.uncork();
        last = unanswered.at(-1);
      },
      handleRowDescription({ fields }: { fields: pg.FieldDef[] }): void {
        const parsers = fields.map(({ dataTypeID }) => parserOf(dataTypeID));
        (unanswered[0] as Prepared).shape = { parsers, decode: decoderOf(fields.map(({ name }) => name)) };
      },
      handleDataRow({ fields }: { fields: (string | null)[] }): void {
        if (unanswered.length === 1) found.push(fields);
      },
      handleCommandComplete: () => unanswered.shift(),
      handleError: reject,
      handleReadyForQuery: () => resolve(Promise.resolve().then(() => rowsOf(found, last))),
    } as pg.Submittable);
  });
}

function send(connection: pg.Connection, { text, values }: Step): Prepared {
  const known = preparedOn.get(connection) ?? new Map<string, Prepared>();
  const prepared = known.get(text) ?? { name: `muster_${known.size}` };
  const isNew = !known.has(text);
  if (isNew) {
    preparedOn.set(connection, known.set(text, prepared));
    connection.parse({ name: prepared.name, text, types: [] }, true);
  }
  connection.bind({ statement: prepared.name, values: values.map(textOf) }, true);
  if (isNew) connection.describe({ type: "P" }, true);
  connection.execute(null, true);
  return prepared;
}

function rowsOf<Row>(found: (string | null)[][], prepared: Prepared | undefined): Row[] {
  if (!prepared?.shape) return [];
  const { parsers, decode } = prepared.shape;
  return found.map((texts) => decode<Row>(texts.map((text, at) => (text === null ? null : parsers[at]?.(text)))));
}
