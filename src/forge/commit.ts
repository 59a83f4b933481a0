import { existsSync } from "node:fs";
import { rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Commit } from "../api.js";
import { personEnvironment } from "../config/environment.js";
import { notice } from "../kernel/commands/messages.js";
import { openJob } from "../runtime/changes.js";
import type { Context } from "../runtime/context.js";
import { apply } from "../runtime/undo.js";
import { messageOf, Refusal } from "../types/refusal.js";
import { tail } from "../types/text.js";
import { withScratch } from "../workspace/files.js";
import { mergeFrom, readCommit, treeOf } from "../workspace/git/commits.js";
import { diffTrees, type Git, putEntries, runGit, tryGit } from "../workspace/git/git.js";
import { type Checkout, commitOf, findCheckout } from "../workspace/git/repository.js";
import { jobFolder } from "../workspace/paths.js";
import { commitMessage, subjectOf } from "./commit-message.js";
import { deliveriesOf } from "./deliveries.js";
import { overlayJob } from "./overlay.js";
import { requireCompleted } from "./work.js";

/** While one of these exists, a commit would conclude what the person has begun. */
const UNDER_WAY = { MERGE_HEAD: "merge", CHERRY_PICK_HEAD: "cherry-pick", REVERT_HEAD: "revert" };

/** Git as the person runs it: with their identity, hooks and signing. */
export function personalGit({ git }: Checkout, { env, settings }: Pick<Context, "env" | "settings">): Git {
  return { cwd: git.cwd, env: personEnvironment(env, settings), isPersonal: true };
}

export async function requireIdentity(git: Git): Promise<void> {
  if ((await tryGit(git, ["var", "GIT_AUTHOR_IDENT"])).code === 0) return;
  const advice = 'Run: git config user.name "NAME" && git config user.email ADDRESS';
  throw new Refusal("no_identity", `Git does not know whose commits those in ${git.cwd} are. ${advice}`);
}

/** Commits a job's changes in the person's checkout, and nothing else. `null` if they are all committed already. */
export async function commitJob(context: Context, jobId: string): Promise<Commit | null> {
  const opened = await openJob(context, jobId);
  const { job, query } = opened;
  await query(requireCompleted);
  const checkout = await findCheckout(job.dir, context.env);
  if (!checkout) throw new Refusal("not_a_repository", `${job.dir} is in no git repository. Run "git init" there.`);
  const { git, prefix } = checkout;
  const person = personalGit(checkout, context);
  await requireIdentity(person);
  // Git moves the branch, and only then can the person's index follow. This file tells of a commit that is between the two.
  const pending = join(jobFolder(context.home, jobId), "committing");
  if (existsSync(pending)) await finishCommit(git, jobId);
  await rm(pending, { force: true });
  const staged = await stagedTree(git);
  if (job.setup.branch && job.files !== "applied") await apply(context, jobId);

  const before = await treeOf(git, await commitOf(git, "HEAD"));
  const { tree, turn } = await overlayJob(opened, checkout, before);
  if (tree === before) return null;
  const all = await query(deliveriesOf);
  const since = job.setup.branch ? await committedTurns(git, jobId, all) : turn - 1;
  const deliveries = all.filter((each) => (job.setup.branch ? each.version : (each.turn ?? each.version)) > since);

  // With an index of its own, what the person has staged is in no danger, whatever a hook does.
  await withScratch(join(jobFolder(context.home, jobId), "temp"), async (scratch) => {
    const index = join(scratch, "index");
    await runGit({ ...git, index }, ["read-tree", tree]);
    await tryGit({ ...git, index }, ["update-index", "-q", "--refresh"]);
    const args = ["commit", "--quiet", "--cleanup=whitespace", "--file=-"];
    await writeFile(pending, "");
    const { code, stdout, stderr } = await tryGit({ ...person, index }, args, commitMessage(deliveries, jobId));
    if (code === 0) return;
    // A signal may have ended git in a hook that runs after the commit.
    if (code !== null) await rm(pending, { force: true });
    const output = tail(`${stdout}${stderr}`.trim(), 4000);
    throw new Refusal("commit_failed", `git commit failed. The changes are still in your files. It said:\n${output}`);
  });

  const commit = (await commitOf(git, "HEAD")) ?? "";
  const after = (await readCommit(git, commit)).tree;
  await updateIndex(git, before, await stagedTree(git).catch(() => staged), after).catch((error) => {
    const what = `The work is committed as ${commit.slice(0, 12)}, but your index could not be brought up to date.`;
    throw new Refusal(
      "git_busy",
      `${what} Before you commit anything, run: muster commit ${jobId}\n${messageOf(error)}`,
    );
  });
  await rm(pending, { force: true });
  const subject = subjectOf(deliveries);
  await context.kernel.command(jobId, async (tx) => notice(tx, `Committed as ${commit.slice(0, 12)}: ${subject}`));
  return { commit, subject, paths: (await diffTrees(git, before, after, prefix)).map(({ path }) => path) };
}

/** Without this, the index would hold the reverse of the job's last commit, and the person's next one would undo it. */
async function finishCommit(git: Git, jobId: string): Promise<void> {
  const head = await commitOf(git, "HEAD");
  const last = head ? await readCommit(git, head) : undefined;
  if (!last?.text.includes(`Muster-Job: ${jobId}`)) return;
  await updateIndex(git, await treeOf(git, last.parents[0] ?? null), await stagedTree(git), last.tree);
}

/** An apply does not tell turns apart, so those that ended before the job's last commit count as committed. */
async function committedTurns(git: Git, jobId: string, deliveries: { version: number; at: number }[]): Promise<number> {
  const { stdout } = await tryGit(git, ["log", "-1", "-F", `--grep=Muster-Job: ${jobId}`, "--format=%at"]);
  const until = (Number(stdout.toString()) + 1) * 1000;
  return deliveries.slice(0, -1).findLast(({ at }) => at < until)?.version ?? 0;
}

async function stagedTree(git: Git): Promise<string> {
  const [, operation] = Object.entries(UNDER_WAY).find(([name]) => existsSync(join(git.gitDir ?? "", name))) ?? [];
  if (operation) throw new Refusal("git_busy", `A ${operation} is under way in ${git.cwd}. Finish it first.`);
  const { code, stdout, stderr } = await tryGit(git, ["write-tree"]);
  if (code === 0) return stdout.toString().trim();
  throw new Refusal("git_busy", `The index in ${git.cwd} has conflicts, or is in use. Git said: ${stderr}`);
}

/** Brings the new commit into the person's index, and keeps what they have staged. */
async function updateIndex(git: Git, before: string, staged: string, after: string): Promise<void> {
  const { tree, conflicts } = await mergeFrom(git, before, staged, after);
  const changes = (await diffTrees(git, staged, tree)).filter(({ path }) => !conflicts.includes(path));
  await putEntries(
    git,
    changes.map(({ path, after }) => [path, after] as const),
  );
  await tryGit(git, ["update-index", "-q", "--refresh"]);
}
