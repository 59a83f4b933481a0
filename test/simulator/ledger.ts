import { createHash } from "node:crypto";
import type { EventRow, JobRow, Tables } from "../../src/store/schema.js";

export const MIRRORED = ["tasks", "members", "runs", "messages", "deliveries", "approvals"] as const;

type Rows = { [Name in (typeof MIRRORED)[number]]: Tables[Name][] };

/** A job as it is stored. Ids count from 1, so a row's place is its id less one. */
export interface Book extends Rows {
  job: JobRow;
  dependencies: Tables["dependencies"][];
  events: EventRow[];
}

// biome-ignore lint/suspicious/noExplicitAny: rows of every table pass through here.
export type Row = any;

export interface Write {
  table: string;
  row: Row;
}

/** What one commit did to one job. */
export interface Change {
  before: Book | undefined;
  after: Book;
  events: EventRow[];
}

/** A copy of the database, kept from the writes of each commit, so that checking a commit needs no query. */
export class Ledger {
  readonly books = new Map<string, Book>();
  readonly issues = new Map<string, Tables["issues"]>();
  readonly issueJobs = new Map<string, Tables["issueJobs"]>();

  apply(writes: Write[]): Change[] {
    const changes = new Map<string, Change>();
    for (const { table, row } of writes) {
      if (table === "issues" || table === "issueJobs") this[table].set(row.id, { ...this[table].get(row.id), ...row });
      const jobId = table === "jobs" ? row.id : row.jobId;
      if (table !== "jobs" && table !== "events" && table !== "dependencies" && !MIRRORED.includes(table as never))
        continue;

      const change = changes.get(jobId) ?? this.open(jobId);
      changes.set(jobId, change);
      const { before, after } = change as { before: Row; after: Row };
      if (table === "jobs") after.job = { ...after.job, ...row };
      else if (table === "events" || table === "dependencies") {
        after[table].push(row);
        if (table === "events") change.events.push(row);
      } else {
        if (after[table] === before?.[table]) after[table] = [...after[table]];
        after[table][row.id - 1] = { ...after[table][row.id - 1], ...row };
      }
    }
    return [...changes.values()];
  }

  unfinished(): Book[] {
    return [...this.books.values()].filter(({ job }) => job.endedAt === null);
  }

  /** Equal for two runs only if they logged the same events at the same times. */
  digest(): string {
    const logs = [...this.books.values()].map(({ events }) => events);
    return createHash("sha256").update(JSON.stringify(logs)).digest("hex");
  }

  private open(jobId: string): Change {
    const before = this.books.get(jobId);
    const empty = () => Object.fromEntries([...MIRRORED, "dependencies", "events"].map((table) => [table, []]));
    const after = { ...(before ?? empty()) } as Book;
    this.books.set(jobId, after);
    return { before, after, events: [] };
  }
}
