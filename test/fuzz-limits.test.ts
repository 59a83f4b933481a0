import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { freshProject, putFiles } from "./support/folders.js";

const FEEDER = fileURLToPath(new URL("support/oversized.mjs", import.meta.url));

/** The cap is on processor time, which a busy machine hardly changes, and on the heap. */
async function underCaps(group: string) {
  const { dir, home, env } = freshProject();
  putFiles(home, {});
  const args = ["-c", 'ulimit -t 30 && exec "$@"', "sh", process.execPath, "--max-old-space-size=384", FEEDER, group];
  const { stdout } = await promisify(execFile)("/bin/sh", args, { cwd: dir, env });
  return Object.fromEntries(JSON.parse(`[${stdout.trim().split("\n")}]`));
}

test("input just past each limit is refused", async () => {
  expect(await underCaps("limits")).toEqual({
    tasks: "over_limit",
    members: "over_limit",
    goal: "goal_too_long",
    message: "over_limit",
    summary: "failed",
    "plan file": "file_too_large",
    "settings file": "file_too_large",
  });
});

test("a plan that is built to take all time or memory is refused", async () => {
  expect(await underCaps("plans")).toEqual({
    cycle: "cycle",
    aliases: "bad_syntax",
    "nested YAML": "bad_syntax",
    "nested JSON": "bad_syntax",
    "many faults": "bad_plan",
  });
});

test("a comment or a command that is built to be slow is still read", async () => {
  expect(await underCaps("texts")).toEqual({
    ...{ brackets: 1, emphasis: 1, quotations: 1, lists: 1 },
    ...{ substitutions: true, evals: true, pipes: 20_001 },
  });
});
