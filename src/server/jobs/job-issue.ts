import { z } from "zod";
import { statement } from "../../store/statement.js";
import type { Session } from "../../store/store.js";

export const jobIssueSchema = z.object({
  number: z.number(),
  rootNumber: z.number().describe("The issue at the top of its family, which holds the budget."),
  agentName: z.string(),
});

type JobIssue = z.infer<typeof jobIssueSchema>;

const ofJob = statement<{ id: string }, JobIssue>((db, p) =>
  db
    .selectFrom("issueJobs")
    .innerJoin("issues", "issues.id", "issueJobs.issueId")
    .innerJoin("issues as root", "root.id", "issues.rootId")
    .innerJoin("agents", "agents.id", "issueJobs.agentId")
    .select(["issues.number", "root.number as rootNumber", "agents.name as agentName"])
    .where("issueJobs.id", "=", p.id),
);

export async function issueOfJob(session: Session, id: string): Promise<JobIssue | null> {
  return (await session.run(ofJob, { id }))[0] ?? null;
}
