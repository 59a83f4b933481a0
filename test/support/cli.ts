import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, vi } from "vitest";
import type { JobEvent } from "../../src/types/event.js";
import type { JobStatus } from "../../src/types/status.js";
import { freshProject, putFiles } from "./folders.js";
import { type Script, startModel } from "./model.js";

/** The built program: `npm test` builds first. */
export const PROGRAM = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));

export const until = <T>(check: () => T | Promise<T>) => vi.waitFor(check, { timeout: 90_000, interval: 50 });

export const eventsIn = (stdout: string): JobEvent[] =>
  stdout
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));

/** A member with a read-only assignment, unless `more` says otherwise. */
export const member = (name: string, more = {}) => ({
  name,
  goal: `Work on ${name}.`,
  roots: [],
  criteria: ["It works."],
  ...more,
});

interface Options {
  files?: Record<string, string>;
  settings?: object;
  git?: boolean;
  env?: Record<string, string>;
  /** Another build's `main.js`. */
  program?: string;
}

/** A project, a scripted model, and the built program to run in it with an environment built from nothing. */
export async function cliProject(
  script: Script = {},
  { files = {}, settings = {}, git = false, env: more, program = PROGRAM }: Options = {},
) {
  const project = freshProject(files, { git });
  const { top, dir, home } = project;
  const env: Record<string, string> = Object.assign(project.env, more);
  const model = await startModel(script);
  onTestFinished(() => model.close());
  const providers = { local: { api: "openai-chat", baseUrl: model.url } };
  putFiles(home, { "config.yaml": JSON.stringify({ model: "local/scripted", providers, ...settings }) });

  function start(...args: string[]) {
    const child = spawn(process.execPath, [program, ...args], { cwd: dir, env });
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"] as const) {
      child[name].setEncoding("utf8").on("data", (text) => {
        output[name] += text;
      });
    }
    const ended = new Promise<typeof output & { code: number | null }>((done) =>
      child.on("close", (code) => done({ code, ...output })),
    );
    onTestFinished(async () => {
      child.kill("SIGKILL");
      await ended;
    });
    return { child, output, ended };
  }

  /** Runs a command to its end, and expects its exit code. */
  async function exits(code: number, ...args: string[]) {
    const { child, ended } = start(...args);
    child.stdin.end();
    const result = await ended;
    expect(result.code, `muster ${args.join(" ")}\n${result.stderr}\n${result.stdout.slice(-2000)}`).toBe(code);
    return result;
  }

  const json = async (...args: string[]) => JSON.parse((await exits(0, ...args, "--json")).stdout);

  return {
    ...project,
    env,
    model,
    start,
    exits,
    json,
    status: (): Promise<JobStatus> => json("status"),
    read: (path: string) => readFileSync(resolve(dir, path), "utf8"),
    /** Saves a plan with no lead, and gives the flags that run it. */
    plan(plan: object) {
      putFiles(top, { "plan.json": JSON.stringify({ goal: "Do it all.", lead: false, ...plan }, null, 2) });
      return ["--plan", join(top, "plan.json")];
    },
  };
}
