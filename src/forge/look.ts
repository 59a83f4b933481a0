import { redactor } from "../config/environment.js";
import { notice } from "../kernel/commands/messages.js";
import { openJob } from "../runtime/changes.js";
import { type Context, isPruned } from "../runtime/context.js";
import { messageOf, Refusal } from "../types/refusal.js";
import { isAncestor } from "../workspace/git/commits.js";
import { isPassing } from "../workspace/git/remote.js";
import { ForgeUnavailable, type Pull } from "./api/forge.js";
import { type Claim, ClaimLost } from "./claim.js";
import { hasChanges } from "./deliveries.js";
import type { Origin } from "./locate.js";
import { type Look, present, push, recordOf, requireBase, unpushed } from "./publish.js";
import { answerRound, dropInputs, leaveConflict, startRound } from "./rounds.js";

// One look at a pull request: it does whatever is due, and sets the timer for the next.

const PAUSE_MS = { first: 1000, longest: 300_000 };
/** What a person has to put right is tried again this often, if the forge's own pace is not known. */
const RETRY_MS = 30_000;

/** Finds a directory's forge. */
export type Connect = (dir: string) => Promise<Origin>;

export async function lookAt(context: Context, claim: Claim, connect: Connect): Promise<void> {
  let origin: Origin | undefined;
  try {
    const nextMs = await advance(context, claim, async (dir) => {
      origin = await connect(dir);
      return origin;
    });
    await claim.release(nextMs, { waiting: undefined, stopped: undefined });
  } catch (error) {
    await settle(context, claim, error, origin).catch((fault) => {
      if (!(fault instanceof ClaimLost || isPruned(fault))) throw fault;
    });
  }
}

/** A fault loses nothing: what was wanted stays wanted, and the reason is told once. */
async function settle(context: Context, claim: Claim, error: unknown, origin: Origin | undefined): Promise<void> {
  const { waiting, stopped } = claim.body;
  const isBusy = error instanceof Refusal && error.code === "job_unfinished";
  if (isBusy || context.closed.aborted || error instanceof ClaimLost) return claim.release(0, {});

  const message = redactor(context.env, context.settings)(messageOf(error));
  const reason = origin?.mask(message) ?? message;
  if (error instanceof ForgeUnavailable || isPassing(error)) {
    const tries = (waiting?.tries ?? 0) + 1;
    const backoff = Math.min(PAUSE_MS.first * 2 ** (tries - 1), PAUSE_MS.longest);
    const afterMs = Math.max(backoff, (error instanceof ForgeUnavailable && error.afterMs) || 0);
    const change = { action: waiting?.reason === reason ? undefined : "waiting", reason } as const;
    return claim.release(afterMs, { waiting: { reason, tries }, stopped: undefined }, change);
  }
  const change = { action: stopped === reason ? undefined : "stopped", reason } as const;
  return claim.release(origin?.pollMs ?? RETRY_MS, { waiting: undefined, stopped: reason }, change);
}

/** Resolves to how long it is until the next look, if there is one. */
async function advance(context: Context, claim: Claim, connect: Connect): Promise<number | null> {
  const work = await claim.owner.work(claim.row);
  const isReady = work.state === "completed";
  if (!isReady && !(claim.body.watch && claim.body.pull?.state === "open")) return null;

  const opened = await openJob(context, claim.row.jobId);
  const origin = await connect(opened.job.dir);
  const hide = redactor(context.env, context.settings);
  const known = { context, claim, origin, opened, work, redact: (text: string) => origin.mask(hide(text)) };
  let pull = claim.body.pull ? await origin.forge.pull(claim.body.pull.number) : null;
  if (pull && pull.state !== "open") {
    if (!(await conclude(known, pull))) return null;
    pull = null;
  } else if (pull && JSON.stringify(recordOf(pull)) !== JSON.stringify(claim.body.pull)) {
    await claim.save({ pull: recordOf(pull) }, { action: claim.body.pull?.state === "open" ? undefined : "opened" });
  }
  if (work.state === "busy") return origin.pollMs;

  const base = pull?.base ?? claim.body.base ?? (await origin.forge.repository()).defaultBranch;
  const look = { ...known, base, baseTip: await requireBase(origin, base) };
  const isDue = isReady && (claim.body.wanted || !pull || unpushed(look).length > 0);
  const conflict = isDue ? await push(look) : null;
  if (conflict && !(pull && claim.body.watch)) await leaveConflict(look, conflict);
  if (isDue && !conflict) await dropInputs(look);

  pull = await present(look, pull);
  if (!pull) {
    const text = `The work adds nothing to ${base}, so there is no pull request to open.`;
    const over = { wanted: false, watch: false, branch: undefined };
    await claim.save(over, { also: async (command, { jobId }) => notice(await command.job(jobId), text) });
    return null;
  }
  if (pull.state !== "open") return 0;
  if (!conflict) await answerRound(look, pull);
  if (claim.body.wanted) await claim.save({ wanted: false });
  if (!claim.body.watch) return null;
  await startRound(look, pull, conflict);
  return origin.pollMs;
}

/** Notes that a pull request has ended. True if newer work is to get another. */
async function conclude(look: Omit<Look, "base" | "baseTip">, pull: Pull): Promise<boolean> {
  const { claim, origin, opened, work } = look;
  const { wanted, synced, pushed } = claim.body;
  const hasMore = wanted === true && work.state === "completed" && unpushed(look).length > 0;
  const over = hasMore ? {} : { wanted: false, watch: false };
  if (claim.body.pull?.state === pull.state) await claim.save(over);
  else {
    await dropInputs(look);
    const reason = pull.state === "merged" && !hasMore ? await leftOut(look, pull) : undefined;
    await claim.save(
      { ...over, pull: recordOf(pull) },
      { action: pull.state === "merged" ? "merged" : "closed", reason },
    );
    await claim.save({ round: undefined });
  }
  if (!hasMore) return false;
  if (pull.state === "closed") {
    throw new Refusal(
      "pull_closed",
      `Pull request #${pull.number} was closed. Reopen it, so that the new work can be added.`,
    );
  }

  const fresh = { pull: undefined, branch: undefined, head: undefined, synced: undefined, closes: undefined };
  const rounds = { handled: undefined, quietRounds: 0, round: undefined };
  // The base has the earlier work now. A branch is merged with it, and a directory's changes are laid over it.
  const from = opened.job.setup.branch ? { merged: synced } : { start: await requireBase(origin, pull.base) };
  await claim.save({ ...fresh, ...rounds, ...from, earlier: pushed, base: pull.base });
  return true;
}

/** What a merge has come too early for. */
async function leftOut(look: Omit<Look, "base" | "baseTip">, pull: Pull): Promise<string | undefined> {
  const { claim, origin, work } = look;
  const { head = pull.head, branch, round } = claim.body;
  // A round's turn is cancelled, but one that a person has begun goes on.
  const isInTurn = work.state === "busy" && !round && claim.row.id === claim.row.jobId;
  if (isInTurn || unpushed(look).some(hasChanges)) {
    return "The newest work is not in it, and needs a pull request of its own.";
  }
  // A merge can come between Muster's look at the pull request and its push.
  const wasLate =
    head !== pull.head && (await isAncestor(origin.remote.checkout.git, pull.head, head).catch(() => false));
  return wasLate ? `Its last commit came too late, and is on the branch ${branch}.` : undefined;
}
