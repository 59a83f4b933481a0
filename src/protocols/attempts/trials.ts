import { stripVTControlCharacters } from "node:util";
import { runCheck } from "../../acceptance/checks.js";
import { isTest } from "../../acceptance/risk.js";
import { recordCheck } from "../../kernel/commands/deliveries.js";
import type { TaskRow } from "../../store/schema.js";
import type { JobCall } from "../../tools/job-tool.js";
import type { Change } from "../../types/delivery.js";
import { isLockFile } from "../../workspace/worktree/lock-files.js";
import type { Candidate } from "./candidates.js";

/** The job's checks, run on one attempt's files with another's tests put in. */
export interface Trial {
  testsOf: string;
  on: string;
  outcome: "passed" | "failed" | "did not finish" | "not run, as its dependencies differ";
  /** Of the check that did not pass. */
  output: string;
}

/** The test files that an attempt has added or changed. */
export function testsIn({ changes }: Candidate): Change[] {
  return changes.filter(({ path, after }) => after && isTest(path));
}

/** Runs each attempt's tests against each other attempt, in the root task's worktree. */
export async function runTrials(root: TaskRow, candidates: Candidate[], call: JobCall): Promise<Trial[]> {
  const trials: Trial[] = [];
  for (const author of candidates) {
    const [tests, { checks }] = [testsIn(author), author.task.assignment];
    if (tests.length === 0 || checks.length === 0) continue;
    for (const other of candidates.filter((each) => each !== author)) {
      const pair = { testsOf: author.task.name, on: other.task.name };
      if (other.changes.some(({ path }) => isLockFile(path))) {
        trials.push({ ...pair, outcome: "not run, as its dependencies differ", output: "" });
        continue;
      }
      const files = new Map([...other.changes, ...tests].map((change) => [change.path, change]));
      const title = `the tests of ${pair.testsOf} on ${pair.on}`;
      await call.act(async (tx) => recordCheck(tx, root, title));
      const result = await call.workspace.tryOut([...files.values()], () => firstFailure(author.task, call));
      await call.act(async (tx) => recordCheck(tx, root, title, result.outcome === "passed"));
      trials.push({ ...pair, ...result });
    }
  }
  return trials;
}

async function firstFailure({ assignment }: TaskRow, call: JobCall): Promise<Pick<Trial, "outcome" | "output">> {
  for (const { command } of assignment.checks) {
    const context = { ...call, onOutput: call.outputStream() };
    const { exitCode, output } = await runCheck({ command, setBy: "person" }, await call.scope(), context);
    if (exitCode === 0) continue;
    return {
      outcome: exitCode === null ? "did not finish" : "failed",
      output: call.redact(stripVTControlCharacters(output)),
    };
  }
  return { outcome: "passed", output: "" };
}
