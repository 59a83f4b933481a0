import { dirname, join } from "node:path";
import { textOf } from "../files.js";
import type { Scope } from "../paths.js";
import { repositoryOf } from "../sandbox/survey.js";

/** What keeps the worktree at `dir` from finding other worktrees' branches. Their objects are in the one store. */
export function keptApart(dir: string, jobBranch: string): Scope["apart"] {
  const repository = repositoryOf(dir);
  if (!repository) return undefined;
  const { gitDir, commonDir } = repository;
  const ofJob = join(commonDir, "refs", "heads", jobBranch);
  const head = /^ref: (\S+)/.exec(textOf(join(gitDir, "HEAD")))?.[1];
  return {
    closed: [dirname(ofJob), join(commonDir, "logs"), join(commonDir, "worktrees")],
    own: [gitDir, ofJob, ...(head ? [join(commonDir, head)] : [])],
  };
}
