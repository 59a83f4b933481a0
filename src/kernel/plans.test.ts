import { join } from "node:path";
import Database from "better-sqlite3";
import { PostgresQueryCompiler, SqliteQueryCompiler } from "kysely";
import { expect, test } from "vitest";
import { assignment, delegate, hand, owner, pooled, startJob } from "../../test/support/kernel.js";
import { sqlOn } from "../../test/support/postgres.js";
import { describeStores, testStore } from "../../test/support/stores.js";
import type { StoreOptions } from "../store/open.js";
import { PLANNING } from "../store/postgres/pool.js";
import { compile, type Query } from "../store/statement.js";
import type { Session, Store } from "../store/store.js";
import { requestApproval } from "./commands/approvals.js";
import { childOfCall, startSubagent } from "./commands/children.js";
import { sendMessage } from "./commands/messages.js";
import { addSegment, changesPassedUnder, openSegments, segmentsOf } from "./commands/segments.js";
import { dueJobs, jobsHoldingDirectories } from "./queries/jobs.js";
import { transcriptOf } from "./queries/log.js";
import { liveRuns, liveRunsOfAllJobs, teamCanAdvance, teammateNames, waitingMembers } from "./queries/members.js";

/** These hold only rows that are current, so reading all of a job's is no walk through its history. */
const CURRENT_ONLY = /jobs_holding|runs_live|members_woken|members_waiting|segments_open/;

/** Runs what a working job runs over and over, and returns the queries that this took. */
async function hotQueries(store: Store, size: number) {
  const seen = new Set<{ build(): Query }>();
  const run =
    (session: Session): Session["run"] =>
    (statement, params) => {
      seen.add(statement);
      return session.run(statement, params);
    };
  const watched = (session: Session) =>
    new Proxy(session, { get: (target, key) => (key === "run" ? run(target) : Reflect.get(target, key)) });
  const watching = Object.create(store, {
    write: { value: (work: Parameters<Store["write"]>[0]) => store.write((session) => work(watched(session))) },
  });
  const rest = Array.from({ length: size }, (_, index) => pooled(`t${index}`));
  const job = await startJob(watching, [owner("a"), owner("b", ["a"]), hand("m"), ...rest]);
  await job.dispatch();
  await job.as("a", async (tx, { member }) => {
    const root = await tx.root();
    await sendMessage(tx, member, "m", "Hello.");
    await requestApproval(tx, member, { tool: "bash", args: "", reason: "", like: [] });
    await startSubagent(tx, root, undefined, { assignment: assignment(), delegate: delegate(), callKey: "1.0" });
    addSegment(tx, 2, {});
    for (const query of [openSegments, waitingMembers, liveRuns, teamCanAdvance]) await query(tx);
    await childOfCall(tx, root, "1.0");
    await segmentsOf(tx, 2);
    await changesPassedUnder(tx, 2);
    await transcriptOf(tx, member, 0);
    await teammateNames(tx, 10);
    await dueJobs(tx.session, 0);
    await jobsHoldingDirectories(tx.session);
    await liveRunsOfAllJobs(tx.session);
  });
  await job.read("m");
  await job.deliver("a");
  await job.dispatch();
  await job.fail("b");
  return [...seen].map((each) => each.build()).filter((query) => query.toOperationNode().kind !== "InsertQueryNode");
}

/** The steps of a query's plan that read more than they need. */
async function walksOf(query: Query, { database, home }: StoreOptions): Promise<string[]> {
  const { sql, bind } = compile(query, database ? new PostgresQueryCompiler() : new SqliteQueryCompiler());
  const nulls = bind({}).map(() => null);
  let steps: string[];
  if (database) {
    const explain = `explain (costs off) execute q${nulls.length > 0 ? `(${nulls.map(String)})` : ""}`;
    const plan = await sqlOn(database, `${PLANNING}; prepare q as ${sql}; ${explain}`);
    steps = plan
      .map((row) => row["QUERY PLAN"])
      .join(" ")
      .split("->")
      .filter((step) => /Scan/.test(step));
  } else {
    const db = new Database(join(home, "muster.db"));
    const plan = db.prepare<unknown[], { detail: string }>(`explain query plan ${sql}`).all(nulls);
    db.close();
    steps = plan.map(({ detail }) => detail).filter((step) => /SCAN|SEARCH/.test(step));
  }
  const isNarrow = (step: string) =>
    CURRENT_ONLY.test(step) || / AND |jobs_due|jobs_key|autoindex_jobs/.test(step.split("Filter:")[0] ?? "");
  return steps.filter((step) => !isNarrow(step)).map((step) => `${sql}: ${step}`);
}

describeStores((fresh) => {
  test.each([1, 1000])("no frequent query walks through a whole job of %i tasks", async (size) => {
    const options = await fresh();
    const queries = await hotQueries(await testStore(options), size);
    if (options.database && size > 1) await sqlOn(options.database, "analyze");
    expect(queries.length).toBeGreaterThan(30);
    const walks = [];
    for (const query of queries) walks.push(...(await walksOf(query, options)));
    expect(walks).toEqual([]);
  });
});
