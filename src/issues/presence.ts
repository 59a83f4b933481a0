import { liveRuns } from "../kernel/queries/members.js";
import { whyUnserved } from "../kernel/queries/nodes.js";
import type { AgentRow, IssueJobRow } from "../store/squad-schema.js";
import { openJobsOfAgent } from "./queries.js";
import type { View } from "./transaction.js";

/** Of an agent's jobs, the one that comes first here gives its status. */
export const AGENT_STATUSES = ["archived", "working", "offline", "waiting", "idle"] as const;
type AgentStatus = (typeof AGENT_STATUSES)[number];

/** What an agent is doing. It is derived, never stored. */
export async function agentStatusOf(view: View, agent: AgentRow): Promise<AgentStatus> {
  const found = new Set<AgentStatus>(agent.archived ? ["archived"] : []);
  for (const job of await openJobsOfAgent(view, agent.id)) found.add(await statusInJob(view, job));
  return AGENT_STATUSES.find((each) => found.has(each)) ?? "idle";
}

async function statusInJob(view: View, job: IssueJobRow): Promise<AgentStatus> {
  if (job.status === "deferred") return "waiting";
  const jobTx = await view.job(job.id);
  if (jobTx.job.paused || jobTx.job.heldUpBy) return "waiting";
  const runs = await liveRuns(jobTx);
  if (runs.length > 0) return runs.some(({ leaseUntil }) => (leaseUntil ?? 0) > jobTx.now) ? "working" : "offline";
  return (await whyUnserved(jobTx))(await jobTx.lead()) ? "offline" : "waiting";
}
