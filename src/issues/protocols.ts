import { originOf } from "../people/job-access.js";
import type { Protocol, StartJob } from "../protocols/protocol.js";
import { teamProtocol } from "../protocols/team/protocol.js";
import type { IssueJobRow } from "../store/squad-schema.js";
import type { Session } from "../store/store.js";
import { Refusal } from "../types/refusal.js";
import { paragraphs } from "../types/text.js";
import { checkMayReopen, checkOwnsBudget } from "./access.js";
import { briefingOf } from "./jobs/briefing.js";
import { endTurn } from "./jobs/ending.js";
import { RECORD_REMINDER } from "./jobs/prompts.js";
import { issueTools, type OpenTurn } from "./jobs/tools.js";
import { PROTOCOL } from "./launch.js";
import { find, lockIssues, openIssueTransaction, openView, type View } from "./transaction.js";

async function workspaceOf(session: Session, jobId: string): Promise<string> {
  const origin = await originOf(session, jobId);
  if (!origin) throw new Refusal("unknown_job", `Job ${jobId} has been pruned.`);
  return origin.workspaceId;
}

async function turnOf(view: View, jobId: string): Promise<IssueJobRow> {
  const job = await find(view, "issueJobs", jobId);
  if (!job) throw new Error(`Job ${jobId} follows a protocol for issues, and is on none.`);
  return job;
}

/** The protocols of jobs on issues, by the name that a job's request gives. */
export function squadProtocols(startJob: StartJob): Record<string, Protocol> {
  const open: OpenTurn = async (command, jobId) => {
    const tx = await openIssueTransaction(command, await workspaceOf(command.session, jobId), startJob);
    return { tx, job: await turnOf(tx, jobId) };
  };
  const { onIssue, quickCreate, record } = issueTools(open);

  const leader: Protocol = {
    tools: () => [...onIssue, ...record],
    reminder: () => RECORD_REMINDER,
    async briefing({ job, project }, session) {
      const view = openView(session, await workspaceOf(session, job.id));
      return briefingOf(view, await turnOf(view, job.id), project);
    },
    lock: async ({ session }, jobId) => lockIssues(session, await workspaceOf(session, jobId)),
    checkMayReopen,
    checkOwnsBudget,
    async ended(command, jobTx) {
      const { tx, job } = await open(command, jobTx.job.id);
      await endTurn(tx, job, jobTx);
    },
  };
  return {
    [PROTOCOL.leader]: leader,
    [PROTOCOL.quickCreate]: { ...leader, tools: () => [...quickCreate, ...record] },
    [PROTOCOL.worker]: {
      ...leader,
      tools: (context) => [...teamProtocol.tools(context), ...onIssue],
      reminder: teamProtocol.reminder,
      briefing: async (context, session) =>
        paragraphs(await teamProtocol.briefing(context, session), await leader.briefing(context, session)),
    },
  };
}
