import { execFile } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { startServer } from "../../server/server.js";
import { Refusal } from "../../types/refusal.js";
import type { Cli } from "../cli.js";
import { projectDir } from "../open.js";
import { type Client, clientOf } from "../remote/client.js";
import { interruptible } from "../running/interrupt.js";
import { toned } from "../terminal/line.js";
import type { DemoFlags } from "./demo.js";
import { startModel } from "./model.js";
import { createWorkspace, type DemoWorkspace } from "./stage.js";
import { SETTINGS, webScript } from "./web-script.js";
import { seed, startWork } from "./web-seed.js";

/** Slow enough to open the job while it runs. */
const PACE_MS = 1800;
const POLL_MS = 300;

export async function runWebDemo(cli: Cli, { dir: parent }: DemoFlags): Promise<void> {
  const model = await startModel(PACE_MS, webScript);
  try {
    const workspace = createWorkspace(parent && projectDir({ dir: parent }), model.url, cli.env, SETTINGS);
    await commit(workspace);
    await interruptible((signal) => serve(cli, workspace, signal));
  } finally {
    model.close();
  }
}

/** In a git project, the three pieces of work get a worktree each and need not take turns. */
async function commit({ dir, env }: DemoWorkspace): Promise<void> {
  const author = ["-c", "user.name=Demo", "-c", "user.email=demo@example.com"];
  for (const args of [["init"], ["add", "."], [...author, "commit", "-m", "Start"]]) {
    await promisify(execFile)("git", args, { cwd: dir, env }).catch((error: Error) => {
      throw new Refusal("no_git", `The demo needs git, which failed: ${error.message}. Install git, and try again.`);
    });
  }
}

async function serve(cli: Cli, { dir, env }: DemoWorkspace, signal: AbortSignal): Promise<void> {
  const stopped = once(signal, "abort");
  const server = await startServer({ dirs: [dir], env });
  try {
    const authorization = `Bearer ${await server.token()}`;
    const api = clientOf((path, init) =>
      fetch(server.url + path, { ...init, headers: { ...init.headers, authorization } }),
    );
    const squadId = await seed(api);
    cli.out.lines([
      toned("strong", "The model in this demo is a script. The server, the files and the tests are real."),
      `The project is in ${dir}`,
      "",
      ["Open ", toned("strong", await server.loginUrl())],
      "",
      "A team starts on a job, and a squad on an issue, when you arrive. Ctrl-C ends the demo.",
    ]);
    while (!signal.aborted && !(await hasVisitor(api))) await sleep(POLL_MS);
    if (!signal.aborted) await startWork(api, squadId);
    await stopped;
  } finally {
    await server.close();
  }
}

async function hasVisitor(api: Client): Promise<boolean> {
  return (await api.list("GET /tokens", {})).some(({ kind }) => kind === "browser");
}
