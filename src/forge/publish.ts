import { setBranch } from "../kernel/commands/job.js";
import type { OpenedJob } from "../runtime/changes.js";
import type { Context } from "../runtime/context.js";
import { Refusal } from "../types/refusal.js";
import type { PullRequest } from "../types/status.js";
import { isAncestor } from "../workspace/git/commits.js";
import { fetchTip } from "../workspace/git/remote.js";
import type { Pull } from "./api/forge.js";
import { draftCommit, nameBranch, personalCommit, pushCommit, sourceOf, startOf } from "./branch.js";
import type { Claim } from "./claim.js";
import { personalGit } from "./commit.js";
import { commitMessage, subjectOf } from "./commit-message.js";
import { type Delivered, keyOf } from "./deliveries.js";
import { describe, redescribe } from "./description.js";
import type { Origin } from "./locate.js";
import type { Work } from "./work.js";

// Pushing work and opening its pull request. Each step can be done again, so a crash may come between any two.

/** All that one look at a pull request works with. */
export interface Look {
  context: Context;
  claim: Claim;
  origin: Origin;
  opened: OpenedJob;
  work: Work;
  /** The branch to merge into, and where the forge has it. */
  base: string;
  baseTip: string;
  /** For all that goes to a model or to the forge. */
  redact(text: string): string;
}

export interface Conflict {
  conflicts: string[];
  /** The commit to merge. */
  incoming: string;
}

export function recordOf({ number, url, state, draft }: Pull): PullRequest {
  return { number, url, state, draft };
}

export function unpushed({ claim, work }: Pick<Look, "claim" | "work">): Delivered[] {
  return work.deliveries.filter((each) => !claim.body.pushed?.includes(keyOf(each)));
}

export async function requireBase({ remote, path }: Origin, base: string): Promise<string> {
  const tip = await fetchTip(remote, base);
  if (tip) return tip;
  throw new Refusal("no_base", `${path} has no branch ${base} to merge into. Push it, or use one that it has.`);
}

/** The commit that holds the work. What a turn has merged of the forge's branch counts from here on. */
export async function currentSource({
  claim,
  opened,
  origin,
  baseTip,
}: Look): Promise<{ start: string; source: string }> {
  const { checkout } = origin.remote;
  const { start = await startOf(opened, checkout, baseTip), taking } = claim.body;
  const source = await sourceOf(opened, checkout, start);
  if (start !== claim.body.start) await claim.save({ start });
  if (taking && (await isAncestor(checkout.git, taking, source)))
    await claim.save({ synced: taking, taking: undefined });
  return { start, source };
}

/** Puts all accepted work on the forge's branch, in one commit on top of whatever is there. */
export async function push(look: Look): Promise<Conflict | null> {
  const { context, claim, origin, opened, work, baseTip } = look;
  const { remote } = origin;
  const { git } = remote.checkout;
  const jobId = opened.job.id;
  if (!claim.body.branch) {
    const title = work.title ?? subjectOf(unpushed(look));
    await claim.save({ branch: await nameBranch(git, look.redact(title), jobId, claim.body.pushed !== undefined) });
  }
  const { branch = "" } = claim.body;
  if (branch === look.base) throw new Refusal("no_base", `${branch} cannot be merged into itself. Name another base.`);

  for (;;) {
    const theirs = await fetchTip(remote, branch);
    const { pushing } = claim.body;
    if (pushing && theirs && (await isAncestor(git, pushing.commit, theirs))) await notePushed(look, pushing);
    const { start, source } = await currentSource(look);
    // A turn that began during this look may have put work there that is not accepted, or has no delivery here.
    const now = await claim.owner.work(claim.row);
    if (now.state !== "completed" || now.deliveries.length !== work.deliveries.length) {
      throw new Refusal("job_unfinished", "Another turn has begun.");
    }
    const deliveries = unpushed(look);
    const draft = await draftCommit(git, { ...claim.body, start }, { source, theirs, baseTip });
    if (draft && "conflicts" in draft) return draft;
    if (!draft) {
      const pushed = work.deliveries.map(keyOf);
      if (theirs) await claim.save({ pushed, synced: source, head: claim.body.head ?? theirs, pushing: undefined });
      return null;
    }

    const message = look.redact(commitMessage(deliveries, jobId));
    const commit = await personalCommit(personalGit(remote.checkout, context), draft, message);
    const intent = { commit, source, deliveries: deliveries.map(keyOf) };
    await claim.proceed({ pushing: intent });
    if (!(await pushCommit(remote, branch, theirs, commit))) continue;
    await notePushed(look, intent, draft.parents[1]);
    return null;
  }
}

/** `mergedBase` is a newer commit of the base that the work has taken in. */
async function notePushed(
  { claim }: Look,
  { commit, source, deliveries }: NonNullable<Claim["body"]["pushing"]>,
  mergedBase?: string,
): Promise<void> {
  const pushed = [...(claim.body.pushed ?? []), ...deliveries];
  await claim.save(
    { pushed, head: commit, synced: source, pushing: undefined, taking: undefined },
    {
      action: claim.body.pull && "pushed",
      reason: commit.slice(0, 12),
      // Otherwise the job's diff would show what the base has gained.
      also: async (command, { jobId }) =>
        void (mergedBase && setBranch(await command.job(jobId), { base: mergedBase })),
    },
  );
}

/** Opens the pull request for what has been pushed, or brings its description up to date. */
export async function present(look: Look, known: Pull | null): Promise<Pull | null> {
  const { claim, origin, work, base, redact } = look;
  const { forge } = origin;
  const { branch, head, pushed = [], described, earlier = [], closes, round } = claim.body;
  if (!branch || !head || (known && described === pushed.length)) return known;
  const deliveries = work.deliveries.filter((each) => pushed.includes(keyOf(each)) && !earlier.includes(keyOf(each)));
  const answers = [...(claim.body.answers ?? []), ...work.deliveries.slice(round?.deliveries ?? Infinity).map(keyOf)];
  const description = redact(describe(claim.row.id, work, deliveries, { closes, answers }));

  await claim.proceed();
  const found = known ?? (await forge.findPull(branch, base));
  const title = redact(work.title ?? subjectOf(deliveries));
  const pull = found ?? (await forge.openPull({ title, body: description, head: branch, base, draft: !work.checked }));
  const body = redescribe(claim.row.id, pull.body, description);
  if (found && body !== found.body) await forge.editPull(found, { body, draft: found.draft });
  // If it has ended before Muster could note it, the next step finds that out.
  const record = { ...recordOf(pull), state: "open" } as const;
  await claim.save({ pull: record, described: pushed.length, answers }, { action: known ? undefined : "opened" });
  return pull;
}
