import { allMembers, freeMembers, wokenMembers } from "../../kernel/queries/members.js";
import { allNodes, nodesFor } from "../../kernel/queries/nodes.js";
import { poolOf } from "../../kernel/queries/pool.js";
import { isAt, isBound, lackOf } from "../../kernel/rules/placement.js";
import type { JobTransaction } from "../../kernel/transaction.js";
import type { Advert } from "../../store/cluster-schema.js";
import type { ProjectRow } from "../../store/people-schema.js";
import type { MemberRow } from "../../store/schema.js";
import { isFinished } from "../../types/task.js";
import type { Context } from "../context.js";
import { moveHere } from "./moving.js";

/** How long a new job is left for a node that suits it better. */
const COURTESY_MS = 5000;
/** A move that failed may have cost a fetch, so it is not tried at every sweep. */
const RETRY_MS = 5000;
const MEMBERS_WEIGHED = 64;

interface Offer {
  project: ProjectRow;
  /** This host's clone. */
  dir: string;
  advert: Advert;
  /** When this node last tried to move each job here, by job and stay. */
  tried: Map<string, number>;
}

/** `dispatch`: the job stays where it is, and this node dispatches it. */
type Verdict = "dispatch" | "move" | "leave";

/** Decides whether a node runs a due job, and brings the job to its host if so. */
export async function takeJob(context: Context, jobId: string, offer: Offer): Promise<boolean> {
  const { job, verdict } = await context.kernel.query(jobId, async (tx) => ({
    job: tx.job,
    verdict: await decide(context, tx, offer),
  }));
  if (verdict !== "move") return verdict === "dispatch";

  const [{ tried }, move] = [offer, `${jobId} ${job.place?.stay}`];
  for (const [key, at] of tried) if (at < Date.now() - RETRY_MS) tried.delete(key);
  if (tried.has(move)) return false;
  tried.set(move, Date.now());
  // With no remote, a branch is looked for in the project's registered directory, so it has to be made there.
  return moveHere(context, job, offer.dir, offer.dir === offer.project.dir);
}

async function decide(context: Context, tx: JobTransaction, { project, advert }: Offer): Promise<Verdict> {
  const { job, now } = tx;
  if (job.place && isAt(job, context.node)) return "dispatch";
  if (job.counts.liveRuns > 0) return "leave";
  const nodes = await allNodes(tx.session);
  const live = nodesFor(nodes, project.id, now, context.isGone);
  const atPlace = job.place ? live.filter(({ node }) => isAt(job, node)) : [];
  const has = (some: Advert) => (member: MemberRow) => lackOf(some, member.profile, nodes) === undefined;

  // A job that was stopped has to end even if its host never comes back.
  if (isFinished((await tx.root()).status)) return atPlace.length > 0 ? "leave" : "dispatch";
  if (isBound(job)) return "leave";

  const due = await dueMembers(tx);
  const canGoOn = (some: Advert): boolean => due.length === 0 || due.some(has(some));
  if (!canGoOn(advert) || atPlace.some((row) => canGoOn(row.advert))) return "leave";
  if (job.place || now - job.createdAt > COURTESY_MS) return "move";

  const members = await allMembers(tx);
  return members.every(has(advert)) || !live.some((row) => members.every(has(row.advert))) ? "move" : "leave";
}

/** The first of the members that a dispatch would start. */
async function dueMembers(tx: JobTransaction): Promise<MemberRow[]> {
  const due = [...(await wokenMembers(tx, 0, MEMBERS_WEIGHED))];
  const pool = await poolOf(tx);
  if (!(await pool.hasWork())) return due;
  for await (const member of freeMembers(tx)) {
    if (due.length >= MEMBERS_WEIGHED) break;
    if ((await pool.offeredTo(member)).length > 0) due.push(member);
  }
  return due;
}
