import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { SqliteQueryCompiler } from "kysely";
import { expect, test } from "vitest";
import { type JobEvent, type JobStatus, openMuster, type StartOptions, type TaskFunction } from "../src/index.js";
import { openHost } from "../src/open.js";
import { musterOf } from "../src/runtime/muster.js";
import { compile } from "../src/store/statement.js";
import { answers, byModel, models, RIGHT } from "./support/attempts.js";
import { tempFolder } from "./support/folders.js";
import { assign, eventsOf, plan, setUp, subagent, taskOf, team, verdictsOf, WAIT, type World } from "./support/jobs.js";
import { bash, call, complete, send, write } from "./support/model.js";

const copy = (from: string, to: string) =>
  cpSync(from, to, { recursive: true, preserveTimestamps: true, filter: (path) => !path.endsWith("-shm") });

/**
 * Runs a job, and keeps the disk as a crash would leave it at each commit while `matters`: with all that led to the
 * commit done, and the commit itself lost.
 */
async function wrecksOf(w: World, options: StartOptions, matters = () => true) {
  const [folder, wrecks] = [tempFolder(), [] as string[]];
  const host = await openHost(w.options);
  // Whoever opens a copy takes this for an earlier process that had the same pid.
  host.node.started = "earlier";
  host.isGone = () => false;
  const job = await musterOf(host).start({ goal: "Reach the goal.", ...options });

  const { store } = host.kernel;
  const write = store.write.bind(store);
  store.write = (work) =>
    write(async (session) => {
      let writes = false;
      const result = await work({
        ...session,
        run(statement, params) {
          writes ||= !compile(statement.build(), new SqliteQueryCompiler()).sql.startsWith("select");
          return session.run(statement, params);
        },
      });
      if (writes && matters()) {
        const wreck = join(folder, String(wrecks.length));
        copy(w.top, wreck);
        wrecks.push(wreck);
      }
      return result;
    });
  expect((await job.result()).status).toBe("completed");
  await Promise.all([host.close(), w.muster.close()]);
  return wrecks;
}

/** Finishes the job from a wreck, and sees that no recorded reply is asked for again. */
async function finish(w: World, wreck: string): Promise<{ status: JobStatus; events: JobEvent[] }> {
  rmSync(w.top, { recursive: true });
  copy(wreck, w.top);
  w.model.requests.length = 0;
  const muster = await openMuster(w.options);
  try {
    const job = await muster.job();
    const recorded = (await eventsOf(job)).filter((event) => event.type === "step.reply");
    await job.resume();
    const status = await job.result();
    expect(status.status, wreck).toBe("completed");
    const repaid = w.model.requests.filter(
      ({ member, step }) => step < recorded.filter((event) => event.member === member).length,
    );
    expect(repaid, wreck).toEqual([]);
    return { status, events: await eventsOf(job) };
  } finally {
    await muster.close();
  }
}

test("a job that crashes at any commit finishes, and repeats nothing", async () => {
  const w = await setUp(
    {
      lead: ({ step, text }) =>
        step === 0
          ? team(assign("maker", { roots: ["out"], checks: ["test -d out"] }))
          : text.includes('"maker" completed')
            ? complete("Done.")
            : WAIT,
      maker: [
        [bash("echo once >> out/log"), send("lead", "PING"), subagent("scout")],
        complete("Done.", [], { no_changes: true }),
      ],
      scout: [complete("Done.")],
    },
    { files: { "out/log": "" } },
  );
  const wrecks = await wrecksOf(w, { concurrency: 1 });
  expect(wrecks.length).toBeGreaterThan(30);
  for (const wreck of wrecks) {
    const { status, events } = await finish(w, wreck);
    const wasCut = events.some((event) => event.type === "step.result" && event.text.includes("outcome unknown"));
    expect(wasCut ? ["", "once\n"] : ["once\n"], wreck).toContain(w.text("out/log"));
    expect(
      events.filter((event) => event.type === "step.input" && event.text.includes("PING")),
      wreck,
    ).toHaveLength(1);
    expect(
      status.tasks.map(({ name }) => verdictsOf(status, name)),
      wreck,
    ).toEqual([["accepted"], ["accepted"], ["accepted"]]);
  }
}, 300_000);

test("a crash in a chain of functions repeats only the one in hand", async () => {
  const called: string[] = [];
  const count: TaskFunction = ({ name, inputs }) => {
    called.push(name);
    return { summary: "Counted.", output: Number(Object.values(inputs)[0]?.output ?? 0) + 1 };
  };
  const w = await setUp({}, { runners: { count } });
  const names = ["a", "b", "c", "d"];
  const chain = names.map((name, n) => assign(name, { profile: "count", depends_on: names.slice(0, n).slice(-1) }));
  const calledBefore: number[] = [];
  const wrecks = await wrecksOf(w, plan(chain), () => called.length > 0 && calledBefore.push(called.length) > 0);
  const repeated = new Set<string>();
  for (const [index, wreck] of wrecks.entries()) {
    called.length = 0;
    const { status } = await finish(w, wreck);
    expect(taskOf(status, "d").deliveries, wreck).toMatchObject([{ verdict: "accepted", output: 4 }]);
    const done = calledBefore[index] as number;
    expect([names.slice(done - 1), names.slice(done)], wreck).toContainEqual(called);
    repeated.add(called.join(""));
  }
  expect([...repeated]).toEqual(["abcd", "bcd", "cd", "d", ""]);
});

test("a crash at any step of a merge ends in exactly one", async () => {
  let merging = false;
  const w: World = await setUp(
    {
      early: [() => w.asked("late").then(() => write("early")), complete("Done.")],
      late: [
        write("late"),
        async () => {
          if (!merging) await w.rested("early");
          merging = true;
          return complete("Done.");
        },
      ],
    },
    { git: true },
  );
  const members = [assign("early", { roots: ["."] }), assign("late", { roots: ["."], checks: ["test -f early"] })];
  const wrecks = await wrecksOf(w, { ...plan(members), isolation: "worktree" }, () => merging);
  expect(wrecks.length).toBeGreaterThan(8);
  for (const wreck of wrecks) {
    const { status } = await finish(w, wreck);
    const branch = status.branch ?? "";
    expect(verdictsOf(status, "late"), wreck).toEqual(["accepted"]);
    expect(w.git("diff", "--name-only", "main", branch), wreck).toBe("early\nlate");
    expect([w.git("rev-list", "--count", "--merges", branch), w.git("rev-list", "--count", branch)], wreck).toEqual([
      "1",
      "4",
    ]);
  }
}, 300_000);

test("a crash at any commit from the pick on lands the picked attempt, and only that", async () => {
  const w = await setUp(
    byModel(
      { one: answers("right", { "one.txt": "1\n" }), two: answers("right", { "two.txt": "2\n" }) },
      { "root.pick": [call("pick", { attempt: "attempt-2", reason: "Better." })] },
    ),
    { git: true },
  );
  const options: StartOptions = { attempts: models("one", "two"), pick: "review", checks: [RIGHT] };
  const wrecks = await wrecksOf(w, options, () => w.calls("root.pick") > 0);
  expect(wrecks.length).toBeGreaterThan(5);
  for (const wreck of wrecks) {
    const { status } = await finish(w, wreck);
    expect([verdictsOf(status, "root"), w.calls("attempt-1") + w.calls("attempt-2")], wreck).toEqual([["accepted"], 0]);
    expect(w.git("diff", "--name-only", "main", status.branch ?? ""), wreck).toBe("answer.txt\ntwo.txt");
  }
});
