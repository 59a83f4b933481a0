import { type AddressInfo, connect, createServer } from "node:net";
import { text } from "node:stream/consumers";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { startJob } from "../../../test/support/kernel.js";
import { hasPostgres, sqlOn, usePostgres } from "../../../test/support/postgres.js";
import { storeOptions, testStore } from "../../../test/support/stores.js";
import { updateRow } from "../statement.js";
import type { Session } from "../store.js";

const PATIENT = { timeout: 60_000 };

async function increment(session: Session, id: string) {
  const row = { id, concurrency: ((await session.lockJob(id))?.concurrency ?? 0) + 1 };
  await updateRow(session, "jobs", row, ["concurrency"]);
  return row.concurrency;
}

function gate() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { open, opened };
}

/**
 * Stands before the server, and cuts the connection of the next commit: before it arrives, before its answer does,
 * or with the commit held back until `deliver`, which gives the server's answer.
 */
async function relay(database: string) {
  const url = new URL(database);
  const port = Number(url.port);
  const control = { url: "", cut: null as "request" | "answer" | "late" | null, deliver: async () => "" };
  const server = createServer((client) => {
    const upstream = connect(port, "127.0.0.1");
    const hangUp = () => [client.destroy(), upstream.destroy()];
    for (const socket of [client, upstream]) socket.on("error", () => {}).on("close", hangUp);
    const pass = (to: typeof client, side: string, mark: string) => (data: Buffer) => {
      if (control.cut !== side || !data.includes(mark)) return void to.write(data);
      control.cut = null;
      client.destroy();
    };
    // The commit travels in one packet with the update before it.
    client.on("data", (data: Buffer) => {
      if (control.cut !== "late" || !data.includes('update "jobs"'))
        return pass(upstream, "request", 'update "jobs"')(data);
      control.cut = null;
      client.off("close", hangUp).destroy();
      control.deliver = async () => {
        upstream.removeAllListeners("data").end(data);
        return text(upstream);
      };
    });
    upstream.on("data", pass(client, "answer", "COMMIT\0"));
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close());
  url.port = String((server.address() as AddressInfo).port);
  control.url = url.href;
  return control;
}

describe.skipIf(!hasPostgres)("PostgreSQL", () => {
  const server = usePostgres();
  async function opened(leaseMs = 30_000) {
    const url = await server.freshDatabase();
    const options = { ...storeOptions(url), leaseMs };
    const store = await testStore(options);
    return { url, options, store, job: await startJob(store, [], { concurrency: 0 }) };
  }

  test("says why it cannot start, and never shows the password", async () => {
    const url = (await server.freshDatabase()).replace("postgres@", "postgres:s3cret@");
    const refusalOf = (database: string) => testStore(storeOptions(database)).catch((error) => error);
    const refusals = [await refusalOf(`${url}_absent`), await refusalOf(url.replace("s3cret", "s3cret#/"))];
    await server.crash();
    refusals.push(await refusalOf(url));
    await server.start();
    expect(refusals).toMatchObject(
      ["does not exist", "percent-encoded", "ECONNREFUSED"].map((why) => ({
        code: "store_unavailable",
        message: expect.stringContaining(why),
      })),
    );
    expect(refusals.map(({ stack }) => stack).join()).not.toContain("s3cret");
  });

  test.each(["request", "answer"] as const)("a commit whose %s is lost takes effect once", async (side) => {
    const { url, job } = await opened();
    const between = await relay(url);
    const store = await testStore(storeOptions(between.url));
    between.cut = side;
    const work = vi.fn((session: Session) => increment(session, job.id));
    const result = await store.write(work);
    expect([between.cut, result, (await job.row()).concurrency]).toEqual([null, 1, 1]);
    expect(work).toHaveBeenCalledTimes(side === "request" ? 2 : 1);
  });

  test("a commit that arrives after it was given up for lost takes no effect", async () => {
    const { url, job } = await opened();
    const between = await relay(url);
    const store = await testStore(storeOptions(between.url));
    between.cut = "late";
    const row = { id: job.id, concurrency: 1 };
    // It takes no lock before its commit, so only its receipt can stop it.
    await store.write((session) => updateRow(session, "jobs", row, ["concurrency"]));
    await store.write((session) => increment(session, job.id));
    expect(await between.deliver()).toContain("commit_receipts");
    expect((await job.row()).concurrency).toBe(2);
  });

  test("a crash of the server pauses commands, hints and the queue, and loses nothing", async () => {
    const { options, store, job } = await opened();
    const [heard, taken] = [vi.fn(), vi.fn(async () => {})];
    const other = await testStore(options);
    other.listen(heard);
    await other.serveDue?.(taken);
    await expect.poll(() => [heard.mock.calls, taken.mock.calls], PATIENT).toEqual([[[undefined]], [[job.id]]]);

    let crashed = false;
    const counting = (async () => {
      let count = 0;
      while (!crashed) count = await store.write((session) => increment(session, job.id));
      return count;
    })();
    await server.crash();
    crashed = true;
    await server.start();
    expect(await counting).toBe((await job.row()).concurrency);

    await expect.poll(() => heard.mock.calls, PATIENT).toEqual([[undefined], [undefined]]);
    await store.write((session) => session.announce("next", session.now));
    await expect.poll(() => [heard.mock.lastCall, taken.mock.lastCall], PATIENT).toEqual([["next"], ["next"]]);
  });

  test("closing ends the wait for a server that is down", async () => {
    const { store, job } = await opened();
    await store.serveDue?.(async () => {});
    await server.crash();
    const waiting = job.row().catch((error) => error);
    await store.close();
    await server.start();
    expect(await waiting).toMatchObject({ code: "closed" });
  });

  test("queues one hint for a job, at its time, and none for a command that failed", async () => {
    const { url, store, job } = await opened();
    await store.write((session) => session.announce(job.id, 4e12));
    const failed = store.write(async (session) => {
      await session.announce("failed", 0);
      throw new Error("No.");
    });
    await expect(failed).rejects.toThrow("No.");
    expect(await sqlOn(url, "select key, run_at from graphile_worker.jobs")).toEqual([
      { key: job.id, run_at: new Date(4e12) },
    ]);
  });

  test("a frozen node loses its lock, and what it had read is not written", async () => {
    const { options, store, job } = await opened(1000);
    const [locked, thawed] = [gate(), gate()];
    const frozen = store.write(async (session) => {
      await increment(session, job.id);
      locked.open();
      await thawed.opened;
    });
    await locked.opened;
    expect(await (await testStore(options)).write((session) => increment(session, job.id))).toBe(1);
    thawed.open();
    await frozen;
    expect((await job.row()).concurrency).toBe(2);
  });

  test("the clock is read after the wait for a lock", async () => {
    const { url, store, job } = await opened();
    const { waiter, releasedAt } = await store.write(async (session) => {
      await session.lockJob(job.id);
      const waiter = job.command(async (tx) => tx.now);
      await expect.poll(() => sqlOn(url, "select 1 from pg_locks where not granted"), PATIENT).toHaveLength(1);
      await session.lock("name");
      return { waiter, releasedAt: session.now };
    });
    expect(await waiter).toBeGreaterThanOrEqual(releasedAt);
  });

  test("the loser of a deadlock is run again", async () => {
    const { store, job } = await opened();
    const jobs = [job, await startJob(store, [], { concurrency: 0 })];
    const gates = [gate(), gate()];
    const cross = (first: number) =>
      store.write(async (session) => {
        await increment(session, jobs[first]?.id ?? "");
        gates[first]?.open();
        await gates[1 - first]?.opened;
        await increment(session, jobs[1 - first]?.id ?? "");
      });
    await Promise.all([cross(0), cross(1)]);
    for (const each of jobs) expect((await each.row()).concurrency).toBe(2);
  });

  test("goes on after another node has added a column", async () => {
    const { url, job } = await opened();
    await job.row();
    await sqlOn(url, "alter table jobs add column added text");
    expect(await job.row()).toMatchObject({ id: job.id, added: null });
  });
});
