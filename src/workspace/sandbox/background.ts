import { drain, type StartedProcess, startProcess } from "../process.js";
import type { Call, Reach } from "./confinement.js";
import { explainLength, prepareShell } from "./sandbox.js";

/**
 * Leaves a reader of Muster's pipe in the group, and becomes the command. However Muster dies, the pipe closes and the
 * reader kills its own group. It is a grandchild, so that the command never waits for it.
 */
const GUARD = 'exec 3<&0 </dev/null 2>&1; ({ read -r _ <&3; kill -s KILL 0; } >/dev/null 2>&1 &); exec "$@" 3<&-';

export interface BackgroundShell {
  reach: Reach;
  /** Reads its output, and resolves to its exit code once nothing of it is left. Call it once. */
  follow(onOutput: (text: string) => void): Promise<number | null>;
  end: StartedProcess["end"];
}

/** Starts a shell command that outlives its call, confined like any other. `record` is given its process group first. */
export async function startShell(
  call: Call & { command: string; network?: boolean },
  record: Call["processes"]["started"],
): Promise<BackgroundShell> {
  const { program, args, env, reach, finish } = await prepareShell({ ...call, isBackground: true });
  const { child, exited, end } = await startProcess({
    program: "/bin/sh",
    args: ["-c", GUARD, "sh", program, ...args],
    cwd: call.scope.dir,
    env,
    processes: { started: record, ended: async () => {} },
  }).catch(async (error) => {
    await finish();
    throw explainLength(error);
  });
  const closed = new Promise((done) => child.once("close", done));
  return {
    reach,
    end,
    async follow(onOutput) {
      child.stdout.setEncoding("utf8").on("data", onOutput);
      child.stderr.resume();
      const { code } = await exited;
      await end();
      await drain(child, closed);
      await finish();
      return code;
    },
  };
}
