import { basename } from "node:path";
import type { Machine } from "../../protocols/news.js";
import type { JobRow } from "../../store/schema.js";
import type { Environment } from "../../types/json.js";
import { currentBranch } from "../../workspace/git/repository.js";
import { sandboxStatus, shellIn } from "../../workspace/sandbox/sandbox.js";

/** What stays the same about a job's surroundings while one process runs it. */
export async function surveyMachine(
  { dir, setup }: Readonly<JobRow>,
  env: Environment,
): Promise<Omit<Machine, "date">> {
  const [branch, sandbox] = await Promise.all([setup.branch?.name ?? currentBranch(dir, env), sandboxStatus(env)]);
  return {
    system: `${process.platform === "darwin" ? "macOS" : "Linux"} ${process.arch}`,
    shell: basename(shellIn(env)),
    git: branch === null ? "not a repository" : branch ? `branch ${branch}` : "detached HEAD",
    hasSandbox: sandbox.available,
  };
}

export function today(): string {
  const now = new Date();
  return new Date(now.getTime() - now.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}
