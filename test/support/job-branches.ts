import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { openJobBranch } from "../../src/workspace/worktree/job-branch.js";
import type { Worktree } from "../../src/workspace/worktree/worktree.js";
import { freshProject, putFiles } from "./folders.js";

type Files = Record<string, string | Uint8Array>;

export const BRANCH = "muster/j";

export function textOf(dir: string, path: string) {
  return existsSync(join(dir, path)) ? readFileSync(join(dir, path), "utf8") : null;
}

/** A repository with a job branch at its first commit. */
export async function freshJob(files: Files = {}, under = ".") {
  const project = freshProject(files, { git: true });
  const options = {
    dir: join(project.dir, under),
    env: project.env,
    branch: BRANCH,
    folder: join(project.home, "w"),
    key: "k",
  };
  const job = openJobBranch(options);
  const base = await job.create(project.git("rev-parse", "HEAD"));

  async function start(name: string, written: Files = {}) {
    const worktree = job.worktree(name);
    await worktree.ensure({ copy: [] });
    putFiles(worktree.dir, written);
    return worktree;
  }

  async function merge(worktree: Worktree) {
    const synced = await worktree.sync();
    if ("conflicts" in synced) throw new Error(`Conflicts in ${synced.conflicts}`);
    expect(await job.advance(synced)).toBe(true);
    return synced;
  }

  /** The same job in a process that gets no further than its first `calls` calls of git. */
  function dying(calls: number) {
    const real = execFileSync("sh", ["-c", "command -v git"], { env: project.env, encoding: "utf8" }).trim();
    const bin = join(project.top, "bin");
    const script = `#!/bin/sh\necho >> "${bin}/count"\n[ $(wc -l < "${bin}/count") -gt ${calls} ] && exit 137\nexec ${real} "$@"\n`;
    putFiles(bin, { git: script, count: "" });
    chmodSync(join(bin, "git"), 0o755);
    return openJobBranch({ ...options, env: { ...project.env, PATH: `${bin}:${project.env.PATH}` } });
  }

  return { ...project, options, job, base, start, merge, dying };
}
