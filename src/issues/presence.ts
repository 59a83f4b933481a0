import { liveRuns } from "../kernel/queries/members.js";
import { whyUnserved } from "../kernel/queries/nodes.js";
import type { AgentRow, IssueJobRow } from "../store/squad-schema.js";
import type { View } from "./desk.js";
import { openJobsOfAgent } from "./queries.js";

/** Of an agent's jobs, the one that comes first here speaks for it. */
export const PRESENCES = ["archived", "working", "offline", "waiting", "idle"] as const;
type Presence = (typeof PRESENCES)[number];

/** What an agent is doing. It is derived, never stored. */
export async function presenceOf(view: View, agent: AgentRow): Promise<Presence> {
  const found = new Set<Presence>(agent.archived ? ["archived"] : []);
  for (const job of await openJobsOfAgent(view, agent.id)) found.add(await presenceIn(view, job));
  return PRESENCES.find((each) => found.has(each)) ?? "idle";
}

async function presenceIn(view: View, job: IssueJobRow): Promise<Presence> {
  if (job.status === "deferred") return "waiting";
  const tx = await view.job(job.id);
  if (tx.job.paused || tx.job.heldUpBy) return "waiting";
  const runs = await liveRuns(tx);
  if (runs.length > 0) return runs.some(({ leaseUntil }) => (leaseUntil ?? 0) > tx.now) ? "working" : "offline";
  return (await whyUnserved(tx))(await tx.lead()) ? "offline" : "waiting";
}
