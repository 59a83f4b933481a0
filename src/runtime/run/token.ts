import { isOutsider } from "../../kernel/rules/sites.js";
import { originOf } from "../../people/job-access.js";
import { issueRunToken } from "../../people/tokens.js";
import type { Environment } from "../../types/json.js";
import type { Context } from "../context.js";
import type { Lease } from "./lease.js";

/** What lets an outside agent in a server's job use `muster issue` and its like, as itself and for this run only. */
export async function serverAccess({ serverUrl, env }: Context, lease: Lease): Promise<Environment> {
  const server = serverUrl ?? env.MUSTER_SERVER;
  if (!server || !isOutsider(lease.started.member.profile)) return {};
  return lease.act(async ({ session }) => {
    if (!(await originOf(session, lease.jobId))) return {};
    return { MUSTER_SERVER: server, MUSTER_RUN_TOKEN: await issueRunToken(session, lease.jobId, lease.runId) };
  });
}
