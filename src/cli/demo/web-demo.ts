import { execFile } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { startServer } from "../../server/server.js";
import type { Body, Input } from "../../server/wire.js";
import { Refusal } from "../../types/refusal.js";
import { type Cli, interruptible } from "../cli.js";
import { projectDir } from "../open.js";
import { type Client, clientOf } from "../remote/client.js";
import { toned } from "../terminal/line.js";
import type { DemoFlags } from "./demo.js";
import { startModel } from "./model.js";
import { CHECK, GOAL } from "./script.js";
import { ISSUE, RELEASE_PLAN, SETTINGS, webScript } from "./web-script.js";
import { createWorkspace, type DemoWorkspace } from "./workspace.js";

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

async function make<Name extends `POST /${"jobs" | "agents" | "squads" | "issues" | "autopilots"}`>(
  api: Client,
  name: Name,
  body: Body<Name>,
): Promise<string> {
  return (await api.call(name, { body } as Input<Name>)).id;
}

/** What a visitor finds on arriving: a squad, a backlog, and a job that comes to ask for approval. Gives the squad's id. */
async function seed(api: Client): Promise<string> {
  await make(api, "POST /jobs", { plan: RELEASE_PLAN, isolation: "worktree" });
  const leaderId = await make(api, "POST /agents", { name: "Triage", description: "Decides who takes each issue." });
  const coder = await make(api, "POST /agents", { name: "Coder", description: "Changes the code." });
  const writer = await make(api, "POST /agents", { name: "Writer", description: "Keeps the docs true." });
  const squadId = await make(api, "POST /squads", {
    name: "Notes API",
    description: "Looks after the notes service.",
    instructions: "Give code to Coder and docs to Writer. Put finished work in review.",
    leaderId,
    members: [
      { type: "agent", id: coder, role: "code" },
      { type: "agent", id: writer, role: "docs" },
    ],
  });
  await make(api, "POST /issues", { title: "Search notes by text", status: "backlog" });
  await make(api, "POST /issues", { title: "Decide the largest page size" });
  await make(api, "POST /autopilots", {
    name: "Weekly docs check",
    cron: "0 9 * * 1",
    assignee: { type: "squad", id: squadId },
  });
  return squadId;
}

/** The work that is worth watching from its start. */
async function startWork(api: Client, squadId: string): Promise<void> {
  await make(api, "POST /jobs", { goal: GOAL, checks: [CHECK] });
  await make(api, "POST /issues", { ...ISSUE, assignee: { type: "squad", id: squadId } });
}
