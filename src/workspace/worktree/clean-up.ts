import { existsSync } from "node:fs";
import { rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { withLock } from "../../types/lock.js";
import { diskView } from "../files.js";
import { isAncestor, moveRef, tipOf } from "../git/commits.js";
import { gitFields, runGit, tryGit, withIndex } from "../git/git.js";
import { isReady, type ReadyRecord, readRecord, type Site } from "./site.js";
import { saveWork } from "./work.js";

/** Removes a worktree once all that it holds is on a branch. False if it has to stay. */
export async function removeWorktree(site: Site): Promise<boolean> {
  const [top, trash] = [site.git.cwd, join(site.stateDir, "trash")];
  const record = await readRecord(site);
  if (!record && existsSync(top)) return false;
  if (isReady(site, record) && !(await isAllSaved(site, record, await saveWork(site, "")))) return false;

  // In one step, so that a half-removed worktree is never taken for work that deleted files.
  await rm(trash, { recursive: true, force: true });
  if (existsSync(top)) await rename(top, trash);
  const { checkout } = site;
  await withLock(checkout.commonDir, () => tryGit(checkout.git, ["worktree", "remove", "--force", "--force", top]));

  const [head, tip] = [await tipOf(checkout, site.branch), await tipOf(checkout, site.jobBranch)];
  if (head && tip && (await isAncestor(checkout.git, head, tip)) && !(await isCheckedOut(site))) {
    await moveRef(checkout, `refs/heads/${site.branch}`, head, null);
  }
  await rm(site.stateDir, { recursive: true, force: true });
  return true;
}

/** Deletes the branch that a removed worktree has left. False if that is still in use. */
export async function discardWork(site: Site): Promise<boolean> {
  if (existsSync(site.git.cwd) || (await isCheckedOut(site))) return false;
  const head = await tipOf(site.checkout, site.branch);
  return !head || moveRef(site.checkout, `refs/heads/${site.branch}`, head, null);
}

async function isAllSaved(site: Site, record: ReadyRecord, saved: string): Promise<boolean> {
  if (existsSync(join(record.gitDir, "locked"))) return false;

  // Someone may have committed there on a detached HEAD.
  const head = await runGit({ ...site.git, gitDir: record.gitDir }, ["rev-parse", "--verify", "HEAD"]);
  const named = ["refs/heads", "refs/tags", "refs/remotes"];
  if (!(await runGit(site.checkout.git, ["for-each-ref", "--count=1", "--contains", head, ...named]))) return false;

  // A nested repository has a history of its own, and an unreadable file is in no commit.
  const prepared = new Set(record.prepared.map(({ path }) => path));
  const look = diskView(site.git.cwd);
  const unsaved = await withIndex(site.git, site.index, async (git) => {
    const { stdout, stderr } = await tryGit(git, ["ls-files", "-z", "--others", "--exclude-standard"]);
    return (
      stderr !== "" ||
      stdout
        .toString()
        .split("\0")
        .some((path) => path && !prepared.has(path))
    );
  });
  const folders = await gitFields(site.git, ["ls-tree", "-r", "-d", "-z", "--name-only", saved]);
  return !unsaved && !folders.some((folder) => look(`${folder}/.git`));
}

async function isCheckedOut(site: Site): Promise<boolean> {
  const lines = await gitFields(site.checkout.git, ["worktree", "list", "--porcelain", "-z"]);
  return lines.includes(`branch refs/heads/${site.branch}`);
}
