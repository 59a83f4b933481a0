import { SqliteQueryCompiler } from "kysely";
import { compile, type Statement } from "../../src/store/statement.js";
import type { Session } from "../../src/store/store.js";
import { MIRRORED, type Row, type Write } from "./ledger.js";
import { world } from "./world.js";

interface Shape {
  /** The table, if the statement reads one of its rows by key, inserts into it, or updates it. */
  gets?: (typeof MIRRORED)[number];
  writes?: string;
  /** The columns that an update sets. */
  columns?: string[];
}

const shapes = new WeakMap<object, Shape>();

function shapeOf(statement: Statement<never, unknown>): Shape {
  const known = shapes.get(statement);
  if (known) return known;
  const { sql } = compile(statement.build(), new SqliteQueryCompiler());
  const shape = {
    gets: MIRRORED.find((table) => sql === `select * from "${table}" where "jobId" = ? and "id" = ?`),
    writes: /^(?:insert into|update) "(\w+)"/.exec(sql)?.[1],
    columns: /^update .* set (.*) where/.exec(sql)?.[1]?.match(/\w+/g) ?? undefined,
  };
  shapes.set(statement, shape);
  return shape;
}

/**
 * Notes the rows that a transaction writes and the jobs that it announces. Half of a seed's time would go to reading
 * rows by their keys, so the ledger answers that, unless the transaction has written to the table.
 */
export function watched(session: Session, writes: Write[] = [], announced: string[] = []): Session {
  const { books } = world.ledger;
  const isClean = (name: string) => !writes.some(({ table }) => table === name);
  return {
    ...session,
    announce: async (jobId) => void announced.push(jobId),
    async lockJob(id) {
      const job = isClean("jobs") && books.get(id)?.job;
      return job ? { ...job } : session.lockJob(id);
    },
    run(statement, params: Row) {
      const { gets, writes: table, columns } = shapeOf(statement);
      const known = gets && isClean(gets) && books.get(params.jobId)?.[gets][params.id - 1];
      if (known) return Promise.resolve([{ ...known } as Row]);
      if (table && columns) {
        const row: Row = table === "jobs" ? { id: params.id } : { jobId: params.jobId, id: params.id };
        for (const column of columns) row[column] = params[column];
        writes.push({ table, row });
      } else if (table) for (const row of [params].flat()) writes.push({ table, row: { ...row } });
      return session.run(statement, params);
    },
  };
}
