import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import type { JobStatus } from "../../types/status.js";
import { type Cli, EXIT, interruptible } from "../cli.js";
import { projectDir, withJob } from "../open.js";
import { runInForeground } from "../running/foreground.js";
import { toned } from "../terminal/line.js";
import { count } from "../views/figures.js";
import { suggestions } from "../views/next.js";
import { type Request, startModel } from "./model.js";
import { CHECK, CRASH_AT, GOAL, SCRIPT } from "./script.js";
import { createWorkspace } from "./workspace.js";

export interface DemoFlags {
  /** Where to make the demo's folder. */
  dir?: string;
  crash?: boolean;
  web?: boolean;
  chat?: boolean;
}

/** Slow enough to follow on a terminal. */
const PACE_MS = { watched: 700, piped: 50 };
const SHOW_CURSOR = "\x1b[?25h";

export async function runDemo(outer: Cli, { dir: parent, crash }: DemoFlags): Promise<number> {
  let victim: ChildProcess | undefined;
  const model = await startModel(outer.out.isTerminal ? PACE_MS.watched : PACE_MS.piped, ({ member, step }) => {
    if (member === CRASH_AT.member && step === CRASH_AT.step) victim?.kill("SIGKILL");
    return SCRIPT[member]?.[step];
  });
  try {
    const { dir, env, program } = createWorkspace(parent && projectDir({ dir: parent }), model.url, outer.env);
    const cli: Cli = { out: outer.out, err: outer.err, env, canAsk: false, program: null };
    const flags = { dir, approve: "all" } as const;
    const status = (): Promise<JobStatus> => withJob(cli, flags, undefined, (job) => job.status());
    cli.out.lines([
      toned("strong", "The model in this demo is a script. The files, the store and the tests are real."),
      "A lead and three members add paging to a small API. One will claim success wrongly, and be sent back.",
      `The project is in ${dir}`,
      "",
    ]);

    let code: number;
    if (crash) {
      await cli.out.flush();
      const main = fileURLToPath(new URL("../main.js", import.meta.url));
      const args = [main, "run", GOAL, "--check", CHECK, "--approve", "all"];
      const [exitCode, signal] = await interruptible((interrupted) => {
        const child = spawn(process.execPath, args, { cwd: dir, env, stdio: ["ignore", "inherit", "inherit"] });
        interrupted.addEventListener("abort", () => child.kill("SIGTERM"));
        victim = child;
        return once(child, "exit");
      });
      if (cli.out.isTerminal) cli.out.raw(SHOW_CURSOR);
      if (signal !== "SIGKILL") return exitCode || EXIT.failed;

      const [before, asked] = [await status(), model.requests.length];
      cli.out.lines(["", toned("warn", `Killed process ${victim?.pid} with SIGKILL. Resuming from the store.`), ""]);
      code = await runInForeground(cli, flags, { kind: "resume", options: {} });
      if (code === EXIT.ok) cli.out.lines(["", repeatsLine(before, model.requests.slice(asked))]);
    } else {
      code = await runInForeground(cli, flags, { kind: "start", options: { goal: GOAL, checks: [CHECK] } });
    }

    const { id } = await status();
    cli.out.lines([
      ...suggestions(program, [
        [`why paging --job ${id}`, "why it was sent back"],
        [`diff ${id}`, "the changes"],
        [`logs ${id}`, "every step"],
      ]),
      "",
      'The scripted model ends with the demo. For real work: muster doctor, then muster run "GOAL".',
    ]);
    return code;
  } finally {
    model.close();
  }
}

/** Compares what the store held at the crash with what the model was asked afterwards. */
function repeatsLine(atCrash: JobStatus, later: readonly Request[]): string {
  const recorded = new Map<string, number>();
  for (const { member, steps } of atCrash.runs) recorded.set(member, (recorded.get(member) ?? 0) + steps);
  const total = [...recorded.values()].reduce((sum, steps) => sum + steps, 0);
  const repeated = later.filter(({ member, step }) => step < (recorded.get(member) ?? 0)).length;
  return `${count(total, "model call")} had been recorded before the crash; ${repeated} of them were made again.`;
}
