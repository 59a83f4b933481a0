import { setTimeout as sleep } from "node:timers/promises";
import type { JobRequest } from "../protocols/protocol.js";
import type { Context } from "../runtime/context.js";
import type { Prepared } from "../runtime/pull-requests.js";
import { Refusal } from "../types/refusal.js";
import { head, paragraphs } from "../types/text.js";
import { askGit, type Git, runGit, tryGit } from "../workspace/git/git.js";
import { isPassing } from "../workspace/git/remote.js";
import { commitOf } from "../workspace/git/repository.js";
import { type Comment, type ForgeIssue, ForgeUnavailable } from "./api/forge.js";
import { personalGit, requireIdentity } from "./commit.js";
import { markerIn } from "./description.js";
import { standings } from "./feedback.js";
import { findOrigin, type Origin } from "./locate.js";
import { issueText } from "./prompts.js";
import { requireBase } from "./publish.js";

// What is settled with a forge before a model is called.

export async function prepareJob(context: Context, request: JobRequest, from: string | null): Promise<Prepared> {
  const { issue: given, watch = false } = request;
  const wanted = request.pullRequest === true || watch;
  const origin = await findOrigin(request.dir, context);
  const base = from || undefined;
  const notices = wanted ? await checkPublishing(context, origin, base, "HEAD") : [];
  if (given === undefined) return { goal: request.goal, notices, publication: { base, wanted, watch } };

  const number = issueNumber(origin, given);
  const text = await outlastLimits(context, async () => readIssue(origin, await origin.forge.issue(number)));
  return { goal: paragraphs(text, request.goal), notices, publication: { base, wanted, watch, closes: number } };
}

/**
 * Refuses what would keep a pull request from being opened. `start` is the commit that the work builds on. A forge that
 * is away is no reason to refuse, since it is waited for later. Resolves to what the person should know.
 */
export async function checkPublishing(
  context: Context,
  origin: Origin,
  named: string | undefined,
  start: string | undefined,
): Promise<string[]> {
  const { git } = origin.remote.checkout;
  await requireIdentity(personalGit(origin.remote.checkout, context));
  if (named && (await tryGit(git, ["check-ref-format", `refs/heads/${named}`])).code !== 0) {
    throw new Refusal("no_base", `${JSON.stringify(head(named, 80))} cannot be the name of a branch.`);
  }
  try {
    const { mayPush, defaultBranch } = await origin.forge.repository();
    if (!mayPush) {
      const advice = "Use the token of someone with write access.";
      throw new Refusal(
        "forge_refused",
        `The token in ${origin.tokenSource} may not push to ${origin.path}. ${advice}`,
      );
    }
    const base = named ?? defaultBranch;
    const tip = await requireBase(origin, base);
    if (start !== undefined) await requireKinship(git, start, tip, `${base} of ${origin.path}`);
    const ahead = start ? Number(await runGit(git, ["rev-list", "--count", `${tip}..${start}`, "--"])) : 0;
    const commits = ahead === 1 ? "1 commit" : `${ahead} commits`;
    return ahead > 0
      ? [`The work builds on ${commits} that ${base} lacks on the forge. The pull request will include that.`]
      : [];
  } catch (error) {
    if (error instanceof ForgeUnavailable || isPassing(error)) return [origin.mask(error.message)];
    throw error;
  }
}

/** A forge cannot compare two histories that have nothing in common. An empty `start` stands for no commit. */
async function requireKinship(git: Git, start: string, baseTip: string, base: string): Promise<void> {
  const commit = start && (await commitOf(git, start));
  if (commit && (await askGit(git, ["merge-base", commit, baseTip]))) return;
  const isShallow = (await runGit(git, ["rev-parse", "--is-shallow-repository"])) === "true";
  const advice = isShallow ? "This clone is shallow, so run: git fetch --unshallow" : "Work in a clone of it.";
  throw new Refusal("no_base", `The work in ${git.cwd} has no commit in common with ${base}. ${advice}`);
}

function issueNumber({ hosts, path }: Origin, given: number | string): number {
  const text = String(given).trim();
  const url = URL.parse(text);
  const [, named, digits] = /([^/]+\/[^/]+)\/issues\/(\d+)\/?$/.exec(url?.pathname ?? "") ?? [];
  const number = Number(url ? digits : /^#?(\d{1,9})$/.exec(text)?.[1]);
  if (!(number > 0)) {
    throw new Refusal("bad_issue", `${JSON.stringify(head(text, 80))} is neither an issue's number nor its URL.`);
  }
  if (!url || (hosts.includes(url.host) && named?.toLowerCase() === path.toLowerCase())) return number;
  throw new Refusal("bad_issue", `That issue is not one of ${path}, where this project's remote "origin" is.`);
}

/** An issue as a goal. Whoever chose it vouches for its text, but not for strangers' comments on it. */
export async function readIssue(origin: Origin, issue: ForgeIssue): Promise<string> {
  if (issue.isPull) throw new Refusal("bad_issue", `#${issue.number} is a pull request. Name an issue.`);
  const standingOf = standings(origin);
  const comments: Comment[] = [];
  for (const comment of await origin.forge.comments(issue.number, "issue")) {
    if (!markerIn(comment.body) && (await standingOf(comment.author)) !== "stranger") comments.push(comment);
  }
  return origin.mask(issueText(issue, comments));
}

/** A forge that says how long to wait is waited for. */
async function outlastLimits<T>({ closed, warn }: Context, work: () => Promise<T>): Promise<T> {
  for (;;) {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof ForgeUnavailable) || error.afterMs === undefined) throw error;
      warn(error);
      await sleep(Math.max(error.afterMs, 1000), undefined, { signal: closed });
    }
  }
}
