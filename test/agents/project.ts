import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, vi } from "vitest";
import { liveRunsOfAllJobs } from "../../src/kernel/queries/members.js";
import { openStore } from "../../src/store/open.js";
import type { JobStatus } from "../../src/types/status.js";
import { freshProject, putFiles } from "../support/folders.js";
import { type Script, startModel as startBuiltInModel } from "../support/model.js";
import { AGENTS, pinnedPath } from "./agents.js";
import { type Line, startModel } from "./model.js";

const { TEST_AGENTS = "", TEST_MUSTER = "" } = process.env;
if (!TEST_AGENTS || !TEST_MUSTER || Object.keys(networkInterfaces()).some((name) => name !== "lo")) {
  throw new Error("The real agents run only with no network. Use: npm run test:agents");
}

/** A git project whose user has all four agents, signed in to the scripted model, with a profile for each. */
export async function setUp(scripts: Record<string, Line[]>, builtIn: Script = {}, { signedIn = true } = {}) {
  const project = freshProject({ "README.md": "# Sample\n" }, { git: true });
  const { top, dir, home } = project;
  const [model, builtInModel] = await Promise.all([startModel(scripts), startBuiltInModel(builtIn)]);
  const env = { ...project.env, PATH: `${pinnedPath(TEST_AGENTS)}:${project.env.PATH}` };
  const userFiles: Record<string, string> = {};
  for (const { name, login, quiet, model: chosen } of Object.values(AGENTS)) {
    Object.assign(env, quiet, signedIn && login(model.url).env);
    Object.assign(userFiles, signedIn && login(model.url).files);
    const fields = { name: `by-${name}`, description: name, runner: name, model: chosen };
    putFiles(home, { [`agents/by-${name}.md`]: `---\n${JSON.stringify(fields)}\n---\nMind the paint.\n` });
  }
  const providers = { local: { api: "openai-chat", baseUrl: builtInModel.url } };
  putFiles(env.HOME, userFiles);
  putFiles(home, {
    "config.yaml": JSON.stringify({ model: "local/scripted", providers }),
    "agents/built-in.md": "---\nname: built-in\ndescription: d\nrunner: model\nmodel: local/scripted\n---\n",
  });

  /** Everything that these tests start has its working directory in the test's folder. */
  const processes = () =>
    readdirSync("/proc").flatMap((pid) => {
      try {
        if (!readlinkSync(`/proc/${pid}/cwd`).startsWith(`${top}/`)) return [];
        const command = readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ").trim();
        const [, , group] = readFileSync(`/proc/${pid}/stat`, "latin1").replace(/.*\) /s, "").split(" ");
        return { pid: Number(pid), group: Number(group), command };
      } catch {
        return [];
      }
    });
  onTestFinished(async () => {
    for (const { pid } of processes()) {
      try {
        process.kill(pid, "SIGKILL");
      } catch {
        // It went with its parent.
      }
    }
    model.close();
    await builtInModel.close();
  });

  function start(...args: string[]) {
    const child: ChildProcess = spawn(process.execPath, [TEST_MUSTER, ...args], { cwd: dir, env, stdio: "pipe" });
    const printed = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"] as const) child[name]?.on("data", (text) => (printed[name] += text));
    const closed = once(child, "close");
    const output = () => printed.stdout + printed.stderr;
    return {
      child,
      output,
      async exitsWith(code: number | null) {
        expect((await closed)[0], output()).toBe(code);
        return printed.stdout;
      },
      /** Waits for something that this run is to bring about. */
      async until(look: () => unknown) {
        await vi.waitUntil(async () => (await look()) || child.exitCode !== null, { timeout: 240_000, interval: 100 });
        expect(await look(), output()).toBeTruthy();
      },
    };
  }

  const muster = (...args: string[]) => start(...args).exitsWith(0);
  const status = async (): Promise<JobStatus> => JSON.parse(await muster("status", "--json"));
  return {
    ...project,
    env,
    model,
    builtInModel,
    processes,
    /** The process groups that live runs have on record. */
    async recordedGroups() {
      const store = await openStore({ home, clock: Date.now });
      const runs = await store.read(liveRunsOfAllJobs).finally(() => store.close());
      return runs.flatMap((run) => run.processes.map(({ pid }) => pid));
    },
    start,
    muster,
    status,
    /** Starts a team with no lead model. */
    runPlan(...members: object[]) {
      putFiles(top, { "plan.json": JSON.stringify({ goal: "Paint it all.", lead: false, members }) });
      return start("run", "--plan", join(top, "plan.json"), "--approve", "all");
    },
    changedUserFiles: () =>
      Object.keys(userFiles).filter((path) => readFileSync(join(env.HOME, path), "utf8") !== userFiles[path]),
  };
}

/** A promise that the test settles. */
export function gate() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { open, opened };
}
