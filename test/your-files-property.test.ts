import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { type Job, openMuster, Refusal } from "../src/index.js";
import { Random } from "./simulator/random.js";
import { cliProject } from "./support/cli.js";
import { putFiles } from "./support/folders.js";
import { assign, plan, setUp } from "./support/jobs.js";
import { bash, call, complete, never, write } from "./support/model.js";

const seeds = (count: number) => Array.from({ length: count * Number(process.env.FUZZ ?? 1) }, (_, at) => at + 1);
const ISOLATIONS = ["shared", "worktree"] as const;
const PATHS = ["a.txt", "b.txt", "src/c.txt", "src/d.txt", "new.txt", "secret.local", "data/rows.txt"];

/** Every file and link under `dir`, with its permissions. */
function treeOf(dir: string) {
  const entries = fs
    .readdirSync(dir, { recursive: true, encoding: "utf8" })
    .filter((path) => !/^\.git(\/|$)/.test(path));
  return Object.fromEntries(
    entries.flatMap((path) => {
      const stats = fs.lstatSync(join(dir, path));
      if (stats.isSymbolicLink()) return [[path, `-> ${fs.readlinkSync(join(dir, path))}`]];
      return stats.isFile() ? [[path, `${stats.mode.toString(8)}\n${fs.readFileSync(join(dir, path), "utf8")}`]] : [];
    }),
  );
}

const marksIn = (text = "") => text.match(/person-\d+-/g) ?? [];

/** Works on the files at random. Each thing that they write has a mark of its own. */
class Person {
  /** What they have written, and have not themselves removed. */
  readonly marks = new Set<string>();
  readonly touched = new Set<string>();
  private count = 0;

  constructor(private readonly random: Random) {}

  lines(count: number) {
    const marks = Array.from({ length: count }, () => `person-${++this.count}-`);
    for (const mark of marks) this.marks.add(mark);
    return marks.map((mark) => `${mark}\n`).join("");
  }

  work(dir: string) {
    for (let left = this.random.between(0, 2); left > 0; left--) this.act(dir);
  }

  private act(dir: string) {
    const [path, other] = [this.random.pick(PATHS), this.random.pick(PATHS)];
    const [at, tree] = [join(dir, path), treeOf(dir)];
    const remove = (name: string) => {
      for (const mark of marksIn(tree[name])) this.marks.delete(mark);
      fs.rmSync(join(dir, name), { force: true });
      fs.mkdirSync(dirname(join(dir, name)), { recursive: true });
    };
    const isFile = /^\d/.test(tree[path] ?? "");
    const kind = this.random.pick(
      isFile ? ["edit", "edit", "edit", "replace", "rename", "chmod", "delete"] : ["replace", "link"],
    );
    this.touched.add(path);
    if (kind === "edit") fs.writeFileSync(at, this.lines(1) + fs.readFileSync(at, "utf8"));
    else if (kind === "chmod") fs.chmodSync(at, this.random.pick([0o600, 0o755, 0o640]));
    else if (kind === "rename") {
      if (other === path) return;
      this.touched.add(other);
      remove(other);
      fs.renameSync(at, join(dir, other));
    } else {
      remove(path);
      if (kind === "replace") fs.writeFileSync(at, this.lines(6));
      if (kind === "link") fs.symlinkSync(this.lines(1).trim(), at);
    }
  }
}

/** A call at random, and the paths that it may change. */
function agentCall(random: Random, step: number) {
  const [path, other] = [random.pick(PATHS), random.pick(PATHS)];
  const command = (text: string, paths = [path]) => ({ reply: bash(`mkdir -p src data; ${text}`), paths });
  return random.pick([
    command(`test -L ${path} || echo agent-${step} >> ${path}`),
    command(`test -L ${path} || echo agent-${step} >> ${path}`),
    command(`rm -f ${path}; echo agent-${step} > ${path}`),
    command(`rm -f ${path}`),
    command(`mv -f ${path} ${other}`, [path, other]),
    command(`test -L ${path} || chmod ${random.pick(["755", "666"])} ${path}`),
    command(`ln -sf nowhere-${step} ${path}`),
    command("git clean -fdxq", PATHS),
    { reply: [call("read", { path }), write(path, `agent-${step}\n`)], paths: [path] },
    { reply: write(path, `agent-${step}\n`), paths: [path] },
  ]);
}

describe.each(ISOLATIONS)("with %s isolation", (isolation) => {
  test.each(seeds(5))("all that a person wrote is in place or can be had back (seed %i)", async (seed) => {
    const random = new Random(seed + (isolation === "shared" ? 0 : 1000));
    const person = new Person(random);
    const byAgent = new Set<string>();
    const [steps, crashAt] = [random.between(5, 9), random.between(1, 12)];
    let crash: (() => void) | undefined;
    const tracked = {
      ".gitignore": "*.local\ndata/\n",
      ...Object.fromEntries(PATHS.slice(0, 3).map((path) => [path, person.lines(6)])),
    };
    const project = await cliProject(
      {
        lead({ step, index }) {
          if (index === crashAt) return Promise.resolve(crash?.()).then(never);
          person.work(dir);
          if (step >= steps) return complete("Done.");
          const { reply, paths } = agentCall(random, step);
          for (const path of paths) byAgent.add(path);
          return reply;
        },
      },
      { files: tracked, git: true },
    );
    const { dir, env } = project;
    putFiles(dir, { "secret.local": person.lines(6), "data/rows.txt": person.lines(6), "src/d.txt": person.lines(6) });
    fs.chmodSync(join(dir, "secret.local"), 0o600);
    const original = treeOf(dir);
    // Files that have only just been written take another way into a snapshot.
    if (seed % 5 === 0) await sleep(2100);

    const first = project.start("run", "Work.", "--isolation", isolation, "--approve", "all");
    crash = () => first.child.kill("SIGKILL");
    if ((await first.ended).code === null) {
      person.work(dir);
      await project.exits(0, "resume", "--approve", "all");
    }
    await using muster = await openMuster({ dir, env });
    const job = await muster.job();
    const { status, tasks } = await job.status();
    expect(status).toBe("completed");
    // A write through a link changes the file that it leads to.
    const changed = tasks[0]?.deliveries.at(-1)?.changedPaths.filter((path) => !/(person|nowhere)-/.test(path));
    expect(changed?.filter((path) => !byAgent.has(path))).toEqual([]);

    async function attempt(act: (job: Job) => Promise<string[]>) {
      const before = treeOf(dir);
      const paths = await act(job).catch((error) => {
        if (!(error instanceof Refusal) || !/^(changed_since|not_shared)$/.test(error.code)) throw error;
        expect(treeOf(dir)).toEqual(before);
        return [];
      });
      const places = [
        treeOf(dir),
        ...[...new Set((await job.recover()).map((path) => /.*recovered\/\w+/.exec(path)?.[0] ?? ""))].map(treeOf),
      ];
      const kept = new Set(marksIn(JSON.stringify(places)));
      expect([...person.marks].filter((mark) => !kept.has(mark))).toEqual([]);
      return { before, paths };
    }

    await attempt(async () => (isolation === "worktree" ? job.apply() : []));
    const { before, paths } = await attempt(() => job.undo({ force: true }));
    const untouched = (tree: object) =>
      Object.entries(tree).filter(([path]) => path in original && !person.touched.has(path));
    expect(untouched(treeOf(dir)).sort()).toEqual(untouched(original).sort());
    if (paths.length > 0) await job.undo({ redo: true });
    expect(treeOf(dir)).toEqual(before);

    for (let left = 5; left > 0; left--) {
      person.work(dir);
      const options = { redo: random.chance(0.4), force: random.chance(0.5) };
      await attempt(() => (isolation === "worktree" && random.chance(0.3) ? job.apply() : job.undo(options)));
    }
  });

  test("whenever a job says checked, its checks pass on what the person gets", { timeout: 600_000 }, async () => {
    const FILES = ["a.txt", "b.txt", "out/c.txt"];
    const outcomes = new Set<string>();
    for (const seed of seeds(8)) {
      const random = new Random(seed);
      const check = () => {
        const [one, other] = [random.pick(FILES), random.pick(FILES)];
        return random.pick([
          `grep -q good ${one}`,
          `test -s ${one}`,
          `! grep -qs bad ${one}`,
          `! grep -qs tidy ${one} || grep -qs good ${other}`,
          `test ! -f ${one} || sed -i s/bad/tidy/ ${one}`,
          `test ! -f ${one} || sed -i s/good/tidy/ ${one}`,
        ]);
      };
      // The moves are drawn now, since members ask in no fixed order.
      const moves = () =>
        Array.from({ length: 6 }, () => [
          ...random
            .some(FILES, 0.6)
            .map((path) => bash(`mkdir -p out; echo ${random.pick(["good", "good", "bad"])} > ${path}`)),
          complete("Done.", [], { no_changes: true }),
        ]);
      const members = random.some(["one", "two"], 0.6).map((name) => assign(name, { roots: ["."], checks: [check()] }));
      const [checks, lead] = [[check(), check()], members.length === 0 || random.chance(0.5)];
      const files = { ".gitignore": "out/\n", "a.txt": "good\n" };
      const world = await setUp({ lead: moves(), one: moves(), two: moves() }, { files, git: true });
      const job = await world.start({ ...plan(members, { lead }), checks, isolation });
      const { status, checked, tasks } = await job.result();
      outcomes.add(checked ? "checked" : status);
      if (!checked) continue;

      if (isolation === "worktree") await job.apply();
      const passes = (command: string) =>
        spawnSync("bash", ["-c", command], { cwd: world.dir, env: world.env }).status === 0;
      const all = tasks.flatMap((task) => (task.deliveries.at(-1)?.checked ? task.checks : []));
      expect(
        all.filter((command) => !passes(command)),
        `seed ${seed}`,
      ).toEqual([]);
    }
    expect(outcomes).toContain("checked");
  });
});
